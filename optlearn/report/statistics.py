"""Rank tests, and the rounding that keeps noise from deciding them. Lower is better throughout."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from optlearn.core.arrays import Array

TestName = Literal["rank-sum", "signed-rank"]

ALPHA = 0.05
RESOLUTION = 1e-8
_DECIMALS = 8
_MAX_EXACT_RUNS = 8
_MAX_EXACT_PAIRS = 50


class Finding(NamedTuple):
    p_value: float
    first_is_lower: bool


def rounded(values: ArrayLike) -> Array:
    """To the resolution. Large values are coarser already, and rounding them can overflow."""
    values = np.asarray(values, dtype=float)
    with np.errstate(over="ignore"):
        return np.where(np.abs(values) < 1 / RESOLUTION, values.round(_DECIMALS), values)


def rank_sum(first: Array, second: Array) -> Finding:
    """Two-sided Wilcoxon rank-sum (Mann-Whitney). Exact for small samples, with ties too."""
    ranks = stats.rankdata(np.concatenate([first, second]))
    mine, theirs = ranks[: len(first)], ranks[len(first) :]
    if np.ptp(ranks) == 0:
        return Finding(1.0, False)
    if max(len(mine), len(theirs)) <= _MAX_EXACT_RUNS:
        p_value = _two_sided(_subset_sums(ranks)[len(mine)], mine.sum())
    else:
        p_value = stats.mannwhitneyu(mine, theirs, method="asymptotic").pvalue
    return Finding(float(p_value), bool(mine.mean() < theirs.mean()))


def signed_rank(first: Array, second: Array) -> Finding:
    """Two-sided Wilcoxon signed-rank. Equal pairs, two failures among them, are dropped."""
    differ = first != second
    differences = rounded(first[differ] - second[differ])
    if not len(differences):
        return Finding(1.0, False)
    ranks = stats.rankdata(np.abs(differences))
    higher = ranks[differences > 0].sum()
    if len(ranks) <= _MAX_EXACT_PAIRS:
        p_value = _two_sided(_subset_sums(ranks).sum(axis=0), higher)
    else:
        p_value = stats.wilcoxon(ranks * np.sign(differences)).pvalue
    return Finding(float(p_value), bool(higher < ranks.sum() / 2))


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


def friedman(ranks: Array) -> float:
    """The p-value for a row of ranks a problem and three or more columns."""
    if np.ptp(ranks) == 0:
        return 1.0
    return float(stats.friedmanchisquare(*ranks.T).pvalue)


def mark(finding: Finding, adjusted: float) -> str:
    if adjusted > ALPHA:
        return "="
    return "+" if finding.first_is_lower else "-"
