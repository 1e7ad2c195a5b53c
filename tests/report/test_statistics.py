import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from optlearn.report.analysis import statistics
from optlearn.report.analysis.ties import rounded
from optlearn.report.figures.ranks import cliques

tied = st.lists(st.integers(0, 3), min_size=2, max_size=5).map(np.array)


@pytest.mark.parametrize("sizes", [(4, 4), (5, 8), (15, 15), (51, 30)])
def test_rank_sum_is_scipys(sizes):
    rng = np.random.default_rng(1)
    first, second = rng.normal(0, 1, sizes[0]), rng.normal(1, 1, sizes[1])
    expected = stats.mannwhitneyu(first, second)
    finding = statistics.rank_sum(first, second)
    assert finding.p_value == pytest.approx(expected.pvalue)
    assert finding.first_is_lower == (expected.statistic < sizes[0] * sizes[1] / 2)


@given(tied, tied)
def test_rank_sum_of_many_tied_runs_is_scipys(first, second):
    first, second = np.tile(first, 5), np.append(np.tile(second, 5), 9)
    expected = stats.mannwhitneyu(first, second).pvalue
    assert statistics.rank_sum(first, second).p_value == pytest.approx(expected)


@given(tied, tied)
def test_rank_sum_with_ties_is_the_permutation_test(first, second):
    expected = stats.mannwhitneyu(first, second, method=stats.PermutationMethod()).pvalue
    assert statistics.rank_sum(first, second).p_value == pytest.approx(expected)


@pytest.mark.parametrize("size", [6, 15, 50, 73])
def test_signed_rank_is_scipys(size):
    first, second = np.random.default_rng(2).normal([[0], [0.8]], 1, (2, size))
    finding = statistics.signed_rank(first, second)
    assert finding.p_value == pytest.approx(stats.wilcoxon(first, second).pvalue)
    assert finding.first_is_lower
    assert not statistics.signed_rank(second, first).first_is_lower


def test_signed_rank_with_ties_zeros_and_failures():
    first = np.array([1, 2, 2, 5, 0, np.inf, np.inf, 3])
    second = np.array([0, 1, 3, 2, 0, np.inf, 0, 1])
    expected = stats.wilcoxon([1, 1, -1, 3, 99, 2], method=stats.PermutationMethod()).pvalue
    assert statistics.signed_rank(first, second).p_value == pytest.approx(expected)


@pytest.mark.parametrize("test", [statistics.rank_sum, statistics.signed_rank])
def test_equal_samples_are_a_tie(test):
    assert test(np.zeros(20), np.zeros(20)).p_value == 1


def test_the_least_p_value_is_that_of_a_clean_sweep():
    low, high = np.arange(6.0), 10 + 2 * np.arange(6.0)
    assert statistics.least_p_value("rank-sum", 6, 6) == stats.mannwhitneyu(low, high).pvalue
    assert statistics.least_p_value("signed-rank", 6, 6) == stats.wilcoxon(low, high).pvalue


def test_holm_on_a_worked_example():
    # Sorted: 0.005 x 4, 0.01 x 3, 0.03 x 2, and 0.04 x 1 raised to the one before it.
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert list(statistics.holm([0.6, 0.7])) == [1, 1]


def test_friedman_on_a_worked_example():
    # Four problems that all rank three optimizers alike give chi-squared 8 on 2 degrees.
    assert statistics.friedman(np.tile([1.0, 2, 3], (4, 1))) == pytest.approx(np.exp(-4))
    assert statistics.friedman(np.full((4, 3), 2.0)) == 1


def test_rounding_removes_noise_and_keeps_huge_values():
    values = rounded([100 + 1e-13, 3e-13, 1e305, np.inf, 2e-8], 1e-8)
    assert list(values) == [100, 0, 1e305, np.inf, 2e-8]


def test_cliques_are_the_longest_stretches_without_a_difference():
    differ = {("a", "c"), ("a", "d"), ("a", "e"), ("b", "e"), ("c", "e"), ("d", "e")}
    assert cliques("abcde", differ) == [(0, 1), (1, 3)]
    assert cliques("abc", set()) == [(0, 2)]


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 30, 401])
def test_the_tails_are_scipys(freedom):
    for x in (0.0, 0.01, 1.0, 2.5, 12.0, 450.0):
        assert statistics.chi_squared_tail(x, freedom) == pytest.approx(
            stats.chi2.sf(x, freedom), rel=1e-9, abs=0
        )
        assert statistics.student_tails(-x, freedom) == pytest.approx(2 * stats.t.sf(x, freedom))
