"""The competitions' scores and the running times, against counts by hand."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from optlearn.report.analysis import scores, statistics
from optlearn.report.analysis.selection import select
from optlearn.report.tables import make_tables
from optlearn.store.results.facts import OptimizerFacts
from tests.report.made_up_results import made_up, traced
from tests.report.samples import cec_problem, on_cec, own_problem, tables

# A run's final error, and when it solved the problem if that error is 0.
runs = st.tuples(st.sampled_from([0, 0, 1, 2, np.inf]), st.integers(1, 3))


def test_the_u_score_of_the_reports_example():
    ranks = {"P": [12, 7, 5, 2], "Q": [10, 9, 6, 3], "R": [11, 8, 4, 1]}
    # The best six runs solve the problem, and the others end ever further from it.
    paths = {
        label: [[(1, 99), (100 * (13 - r), 0)] if r > 6 else [(1, 99), (900, 7 - r)] for r in own]
        for label, own in ranks.items()
    }
    data = tables(traced(cec_problem(5, 10), paths))["u_score"].data
    assert dict(zip(data["optimizer"], data["u_score"], strict=True)) == {"P": 16, "Q": 18, "R": 14}


@settings(max_examples=60)
@given(st.lists(st.tuples(runs, runs, runs), min_size=2, max_size=4))
def test_the_u_score_counts_the_pairs_won(optimizers):
    keys = [[(error, 0 if error else cost) for error, cost in own] for own in optimizers]
    finals, costs = np.array(optimizers, dtype=float).reshape(-1, 2).T
    ranks = scores.u_ranks(finals, np.where(finals == 0, costs, np.inf)).reshape(-1, 3)
    for at, own in enumerate(keys):
        others = [key for place, theirs in enumerate(keys) if place != at for key in theirs]
        wins = sum((a < b) + (a == b) / 2 for a in own for b in others)
        assert scores.u_score(ranks[at]) == wins


def test_more_runs_win_no_more_pairs():
    table = tables(on_cec({"few": [1, 4], "many": [2, 3, 0.5, 0.5]}))["u_score"]
    assert list(table.data["u_score"]) == [2, 2]
    assert "Only the first 2 runs" in table.panels[0].caption


@pytest.mark.parametrize("seed", range(3))
def test_the_score_of_2026_compares_every_pair_twice(seed):
    rng = np.random.default_rng(seed)
    costs = 300 * np.arange(1, 9)
    errors = {label: -np.sort(-rng.integers(1, 6, (3, 8))) for label in "abc"}
    paths = {label: [np.c_[costs, run] for run in own] for label, own in errors.items()}
    every = [(label, run) for label, own in errors.items() for run in own]
    expected = {label: [0, 0] for label in errors}
    for (label, mine), (_, theirs) in itertools.permutations(every, 2):
        own, other = (np.argmax(run <= max(mine[-1], theirs[-1])) for run in (mine, theirs))
        expected[label][0] += (mine[-1] < theirs[-1]) + (mine[-1] == theirs[-1]) / 2
        expected[label][1] += (own < other) + (own == other) / 2
    data = tables(traced(cec_problem(5, 30), paths))["u_score"].data.set_index("optimizer")
    assert {label: [row.accuracy, row.speed] for label, row in data.iterrows()} == expected
    assert data["score_2026"].sum() == 9 * 8


def test_runs_without_the_samples_get_no_score_of_2026():
    table = tables(on_cec({"a": [1, 2], "b": [3, 4]}))["u_score"]
    assert "speed" not in table.data
    assert "needs two optimizers with 1,000 samples" in table.panels[0].caption


def test_the_expected_running_time_pays_for_the_runs_that_miss():
    reference = {"source": "2009", "targets": [1, 1e-8], "evaluations": [10, None]}
    paths = {
        "a": [[(1, 9), (20, 0.5), (100, 0)], [(1, 9), (40, 0.5), (1000, 0.1)], [(1, 9), (500, 2)]],
        "never": [[(1, 9), (1000, 9)]] * 3,
    }
    table = tables(traced(cec_problem(5, 10) | {"reference_ert": reference}, paths))["ert"]
    assert list(table.data["ert"]) == [(20 + 40 + 500) / 2, 100 + 1000 + 500, np.inf, np.inf]
    assert list(table.data["success_rate"]) == [2 / 3, 1 / 3, 0, 0]
    assert table.data["ratio"].iloc[0] == 28
    assert [cell.text for cell in table.panels[-1].rows[0][1:]] == ["∞", "1,600 (1/3)", "∞ (0/3)"]


def test_the_evaluation_that_met_the_target_counts_and_not_the_next_record():
    results = traced(cec_problem(5, 10), {"a": [[(1, 9), (100, 0), (1000, 0)]]})
    results.runs["solved_at"] = 93
    assert tables(results)["ert"].data["ert"].item() == 93


def test_problems_of_different_scales_are_each_held_to_their_own_target():
    coarse, fine = (cec_problem(function, 10) for function in (4, 5))
    coarse["suite"] = coarse["suite"] | {"resolution": 1e-3}
    samples = {(problem, "a"): [1e-5, 0] for problem in ("coarse", "fine")}
    for facts in (coarse, fine):
        facts["optimum"] = 0
    table = tables(made_up({"coarse": coarse, "fine": fine}, samples))["ert"]
    assert list(table.data["target"]) == [1e-3, 1e-8]
    assert list(table.data["successes"]) == [2, 1]
    [panel] = table.panels
    assert [row[1].text for row in panel.groups[0]] == ["0.001", "1e-8"]


def test_tests_against_the_baseline_equal_scipys():
    problems = {f"p{at}": own_problem() for at in range(12)}
    values = np.random.default_rng(3).normal([0.6, 0, 9], 1, (12, 3))
    samples = {(p, o): [values[i, j]] for i, p in enumerate(problems) for j, o in enumerate("abc")}
    row = tables(made_up(problems, samples))["friedman"].data.set_index("optimizer").loc["b"]
    assert row["friedman_statistic"] == pytest.approx(stats.friedmanchisquare(*values.T).statistic)
    a, b, _ = values.T
    assert row["r_plus"] == stats.wilcoxon(a, b, alternative="greater").statistic
    assert row["r_plus"] + row["r_minus"] == 12 * 13 / 2
    assert row["signed_rank_p_value"] == pytest.approx(stats.wilcoxon(a, b).pvalue)
    ranks = stats.rankdata(values, axis=1).mean(axis=0)
    z = (ranks[1] - ranks[0]) / np.sqrt(3 * 4 / (6 * 12))
    assert (row["z"], row["p_value"]) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))


@given(st.lists(st.lists(st.integers(0, 3), min_size=3, max_size=3), min_size=2, max_size=6))
def test_friedmans_statistic_with_ties_is_scipys(rows):
    ranks = stats.rankdata(rows, axis=1)
    expected = stats.friedmanchisquare(*ranks.T).statistic if np.ptp(ranks) else 0
    assert statistics.friedman_statistic(ranks) == pytest.approx(expected)


def test_the_effect_size_is_the_share_of_pairs_won():
    data = tables(on_cec({"base": [2, 3, 4], "new": [1, 3, 5, np.nan]}))["effect_sizes"].data
    assert data["vargha_delaney_a"].item() == (3 + 1.5) / 12


def test_complexity_scales_each_time_to_the_competitions_evaluations():
    results = on_cec({"a": [1, 2]}, functions=(5, 18))
    assert "without T0 and T1" in str(make_tables(select(results))[1])
    results.runs["seconds"] = [9, 9, 3, 6]
    results.artifacts = lambda run: {"timing": {"pass": 5e-8, "evaluation": 5e-6}}
    row = tables(results)["complexity"].data.iloc[0]
    assert list(row[["t0", "t1", "t2", "complexity"]]) == pytest.approx([0.05, 1, 3, 40])


def test_a_grid_of_settings_has_its_main_effects():
    grid = {f"de {f} {cr}": {"f": f, "cr": cr, "np": 5} for f in (0.9, 0.1) for cr in (1, 2, 3)}
    gaps = {label: [10 * each["cr"] + each["f"]] for label, each in grid.items()}
    results = on_cec(gaps | {"rival": [15]}, functions=(1, 3))
    for label, own in grid.items():
        results.optimizers[label] = OptimizerFacts(name="de", settings=own)
    data = tables(results)["sensitivity"].data
    assert data[["setting", "value", "mean_rank", "effect"]].to_numpy().tolist() == [
        ["f", "0.1", 3, -0.5], ["f", "0.9", 4, 0.5],
        ["cr", "1", 1.5, -2], ["cr", "2", 3.5, 0], ["cr", "3", 5.5, 2],
    ]  # fmt: skip
