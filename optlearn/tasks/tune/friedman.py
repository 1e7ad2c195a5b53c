"""Which contestants of a race are already known to be worse than the best."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, stdtrit

from optlearn.base.arrays import Array, Mask

Score = tuple[float, ...]  # lower is better, and a later number only breaks a tie

_LEVEL = 0.05


def ranks_of(scores: Sequence[Score]) -> Array:
    """From 1, with ties sharing the mean of their places."""
    _, places, counts = np.unique(scores, axis=0, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[places.ravel()]


def friedman_p(ranks: Array) -> float:
    """`ranks` has a row for each instance. The statistic is corrected for ties."""
    count = ranks.shape[1]
    centred = ranks - (count + 1) / 2
    if not centred.any():
        return 1.0
    statistic = (count - 1) * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2)
    return float(chdtrc(count - 1, statistic))


def beaten(ranks: Array) -> Mask:
    """Friedman's test, then Conover's comparison of each rank sum with the best, as in F-race."""
    instances, count = ranks.shape
    if instances < 2 or friedman_p(ranks) >= _LEVEL:
        return np.zeros(count, dtype=bool)
    sums, freedom = ranks.sum(axis=0), (instances - 1) * (count - 1)
    error = np.sqrt(2 * (instances * np.sum(ranks**2) - np.sum(sums**2)) / freedom)
    return sums - sums.min() > stdtrit(freedom, 1 - _LEVEL / 2) * error
