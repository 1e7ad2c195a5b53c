"""Values as shares of a whole: a roulette wheel's slices, or the masses of bodies."""

import math

import numpy as np

from optlearn.base.arrays import Array


def shares(values: Array) -> Array:
    """Thesis Algorithms 9 and 17: linear in the value, 0 for the worst, and summing to 1.

    Equal values, for which those divide 0 by 0, share evenly. An infinite value gets nothing.
    """
    worst = values.max()
    if worst == math.inf and (finite := values < math.inf).any():
        result = np.zeros(len(values))
        result[finite] = shares(values[finite])
        return result
    best = values.min()
    if not math.isfinite(best) or best == worst:
        lead = (values == best).astype(float)
    else:
        lead = (worst - values) / (worst - best)
    return lead / lead.sum()
