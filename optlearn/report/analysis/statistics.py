"""Tests of significance and sizes of effects. Lower is better throughout.

Importing scipy takes much of a small report's time, so it is left to the rare cases.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.report.analysis import ties
from optlearn.store.report_options import TestName

ALPHA = 0.05
_MAX_EXACT_RUNS = 8
_MAX_EXACT_PAIRS = 50
_MAX_IMAGINED_RUNS = 10_000


class Finding(NamedTuple):
    p_value: float
    first_is_lower: bool


class Moments(NamedTuple):
    mean: float
    std: float
    runs: float


def ranks_of(values: Array) -> Array:
    """From 1 for the lowest. Equal values share the mean of their ranks."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, side="right") + 1) / 2


def rank_sum(first: Array, second: Array) -> Finding:
    """Two-sided Wilcoxon rank-sum (Mann-Whitney). Exact for small samples, with ties too."""
    ranks = ranks_of(np.concatenate([first, second]))
    mine, theirs = ranks[: len(first)], ranks[len(first) :]
    if np.ptp(ranks) == 0:
        return Finding(1.0, False)
    if max(len(mine), len(theirs)) <= _MAX_EXACT_RUNS:
        p_value = _two_sided(_subset_sums(ranks)[len(mine)], mine.sum())
    else:
        # The normal approximation, with a correction for continuity. Ties lower the variance.
        variance = len(mine) * len(theirs) * ranks.var(ddof=1) / len(ranks)
        excess = abs(mine.sum() - len(mine) * ranks.mean()) - 0.5
        p_value = min(1.0, math.erfc(excess / math.sqrt(2 * variance)))
    return Finding(float(p_value), bool(mine.mean() < theirs.mean()))


def signed_ranks(first: Array, second: Array, resolution: float | None = None) -> Array:
    """The rank of each difference, negative where the first is lower. Equal pairs are dropped."""
    differ = first != second
    differences = first[differ] - second[differ]
    return ranks_of(ties.Ties(resolution).levelled(np.abs(differences))) * np.sign(differences)


def signed_rank(first: Array, second: Array, resolution: float | None = None) -> Finding:
    """Two-sided Wilcoxon signed-rank."""
    signed = signed_ranks(first, second, resolution)
    if not len(signed):
        return Finding(1.0, False)
    if len(signed) <= _MAX_EXACT_PAIRS:
        p_value = _two_sided(_subset_sums(np.abs(signed)).sum(axis=0), signed[signed > 0].sum())
    else:
        from scipy.stats import wilcoxon

        p_value = wilcoxon(signed).pvalue
    return Finding(float(p_value), bool(signed.sum() < 0))


def welch(first: Moments, second: Moments) -> Finding:
    """Two-sided, for results of which only the mean and the sample's deviation are known."""
    from scipy.stats import ttest_ind_from_stats

    unit = max(first.std, second.std)  # squares of tiny deviations would underflow
    if first.mean == second.mean or not unit or math.isinf(first.mean - second.mean):
        return Finding(float(first.mean == second.mean), first.mean < second.mean)
    scaled = [
        (first.mean - second.mean) / unit, first.std / unit, first.runs,
        0.0, second.std / unit, second.runs,
    ]  # fmt: skip
    p_value = ttest_ind_from_stats(*scaled, equal_var=False).pvalue
    return Finding(float(p_value), first.mean < second.mean)


def extreme_samples(moments: Moments) -> tuple[Array, Array]:
    """Bounds on each of the sorted runs, below and above.

    Of n values, the k-th largest lies at most sqrt((n - k) / k) deviations above their mean, by
    Cantelli's inequality, and the k-th smallest as far below.
    """
    count = int(min(moments.runs, _MAX_IMAGINED_RUNS))
    k = np.arange(1, count + 1)
    reach = moments.std * np.sqrt((count - k) / k)
    return moments.mean - reach, moments.mean + reach[::-1]


def middle(findings: Sequence[Finding]) -> Finding:
    """The median, in the order from surely lower to surely higher."""

    def place(finding: Finding) -> tuple[bool, float]:
        return not finding.first_is_lower, finding.p_value * (1 if finding.first_is_lower else -1)

    return sorted(findings, key=place)[len(findings) // 2]


def superiority(first: Array, second: Array) -> float:
    """Vargha and Delaney's A: the chance that a run of the first is lower, ties counting half."""
    higher = ranks_of(np.concatenate([second, first]))[: len(second)].sum()
    return float((higher - len(second) * (len(second) + 1) / 2) / (len(first) * len(second)))


def _subset_sums(ranks: Array) -> Array:
    """[k, s] counts the subsets of k ranks that sum to s / 2.

    With ties scipy either approximates, which finds three runs against three significant, or
    visits every permutation, which is too slow for a table of them.
    """
    doubled = np.rint(2 * ranks).astype(int)
    counts = np.zeros((len(ranks) + 1, doubled.sum() + 1))
    counts[0, 0] = 1
    for rank in doubled:
        counts[1:, rank:] += counts[:-1, :-rank].copy()
    return counts


def _two_sided(counts: Array, observed: float) -> float:
    at = round(2 * observed)
    return min(1.0, 2 * min(counts[: at + 1].sum(), counts[at:].sum()) / counts.sum())


def least_p_value(test: TestName, first: int, second: int) -> float:
    """What the clearest possible result would give with samples of these sizes."""
    return 2 / (math.comb(first + second, first) if test == "rank-sum" else 2 ** min(first, second))


def holm(p_values: Sequence[float]) -> Array:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    return np.minimum(1.0, np.maximum.accumulate(scaled))[np.argsort(order)]


def friedman_statistic(ranks: Array) -> float:
    """Chi-squared, corrected for ties, for a row of ranks a problem."""
    if np.ptp(ranks) == 0:
        return 0.0
    rows, columns = ranks.shape
    sizes = np.concatenate([np.unique(row, return_counts=True)[1] for row in ranks])
    correction = 1 - (sizes * (sizes**2 - 1)).sum() / (columns * (columns**2 - 1) * rows)
    squares = (ranks.sum(axis=0) ** 2).sum()
    uncorrected = 12 / (columns * rows * (columns + 1)) * squares - 3 * rows * (columns + 1)
    return max(0.0, float(uncorrected / correction))


def friedman(ranks: Array) -> float:
    """The p-value for a row of ranks a problem and three or more columns."""
    return chi_squared_tail(friedman_statistic(ranks), ranks.shape[1] - 1)


def chi_squared_tail(statistic: float, freedom: int) -> float:
    """The incomplete gamma function's recurrence, from 0 or 1 degrees of freedom."""
    if (half := statistic / 2) == 0:
        return 1.0
    powers = np.arange(freedom % 2 / 2, freedom / 2)
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(1.0, freedom % 2 * math.erfc(math.sqrt(half)) + sum(terms))


def student_tails(statistic: float, freedom: int) -> float:
    """Both tails of Student's t, by the finite series in the cosine of its angle."""
    angle = math.atan(abs(statistic) / math.sqrt(freedom))
    total, term = 0.0, math.cos(angle) ** (freedom % 2)
    for power in range(freedom % 2, freedom - 1, 2):
        total += term
        term *= (power + 1) / (power + 2) * math.cos(angle) ** 2
    within = math.sin(angle) * total
    return max(0.0, 1 - (2 / math.pi * (angle + within) if freedom % 2 else within))


def rank_difference(difference: float, optimizers: int, problems: int) -> tuple[float, float]:
    """z and the two-sided p-value for a difference of two mean ranks (Demsar 2006, 3.2.2)."""
    z = difference / math.sqrt(optimizers * (optimizers + 1) / (6 * problems))
    return z, math.erfc(abs(z) / math.sqrt(2))


def mark(finding: Finding, adjusted: float) -> str:
    if adjusted > ALPHA:
        return "="
    return "+" if finding.first_is_lower else "-"
