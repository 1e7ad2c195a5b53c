"""The scores of the CEC competitions since 2022, on one problem. Each has a figure for each run."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.report.analysis.statistics import ranks_of


def u_ranks(finals: Array, solved_at: Array) -> Array:
    """CEC 2022's report, section 2.3. The best of n runs gets n, and equal runs share a rank.

    Solved runs come first, by their cost; the others, whose `solved_at` is infinite, by error.
    """
    is_solved = np.isfinite(solved_at)
    places = np.empty(len(finals))
    places[is_solved] = ranks_of(solved_at[is_solved])
    places[~is_solved] = is_solved.sum() + ranks_of(finals[~is_solved])
    return len(finals) + 1 - places


def u_score(ranks: Array) -> float:
    """Of one optimizer's ranks. It equals the pairs that its runs win against others' runs."""
    return float(ranks.sum() - len(ranks) * (len(ranks) + 1) / 2)


def accuracy_points(finals: Array) -> Array:
    """CEC 2026: a point for each other run with a higher final error, and half for an equal one."""
    return len(finals) - ranks_of(finals)


def speed_points(costs: Array) -> Array:
    """CEC 2026. `costs[i, j]` is when run i first reached the higher final error of i and j."""
    return (costs < costs.T).sum(axis=1) + ((costs == costs.T).sum(axis=1) - 1) / 2
