"""The compiled steps of a generation of L-SHADE or jSO.

Random numbers arrive as arrays, drawn in bulk. Where the authors redraw until a condition holds,
one draw is mapped onto the same distribution.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optlearn.base.arrays import Array, IntArray
from optlearn.machine.jit import jit

Coins = NDArray[np.uint32]

# The columns of `draws`: what each of an individual's uniform numbers decides.
_SLOT, _F, _ELITE, _FIRST, _SECOND, _FORCED, _EVICTED = range(7)
DRAWS = 7
_SPREAD = 0.1  # of F and CR around their memory


class Rules(NamedTuple):
    """What jSO changes as the budget is spent."""

    least_cr: float
    most_f: float
    elite_pull: float  # Fw / F
    elite_is_other: bool


@jit
def draw_controls(
    memory: Array, draws: Array, normals: Array, least_cr: float, most_f: float
) -> Array:
    """A row of (F, CR) for each individual: a positive Cauchy and a clipped normal."""
    angle_of_zero = np.empty(len(memory))
    for slot in range(len(memory)):
        angle_of_zero[slot] = math.atan(-memory[slot, 0] / _SPREAD)
    controls = np.empty((len(draws), 2))
    for i in range(len(draws)):
        slot = int(draws[i, _SLOT] * len(memory))
        angle = math.pi / 2 - draws[i, _F] * (math.pi / 2 - angle_of_zero[slot])
        controls[i, 0] = min(memory[slot, 0] + _SPREAD * math.tan(angle), most_f)
        cr = 0.0 if memory[slot, 1] < 0 else memory[slot, 1] + _SPREAD * normals[i]
        controls[i, 1] = min(max(cr, least_cr), 1.0)
    return controls


@jit
def build_trials(
    points: Array,
    archive: Array,
    elite: IntArray,
    controls: Array,
    draws: Array,
    coins: Coins,
    walls: Array,
    elite_pull: float,
    elite_is_other: bool,
) -> Array:
    """Mutation (current-to-pbest/1), binomial crossover, and repair halfway to a crossed wall."""
    size, dim = points.shape
    trials = np.empty((size, dim))
    own_rank = np.full(size, len(elite))
    if elite_is_other:
        for rank in range(len(elite)):
            own_rank[elite[rank]] = rank
    for i in range(size):
        leader = elite[_other_index(draws[i, _ELITE], len(elite), own_rank[i])]
        first = _other_index(draws[i, _FIRST], size, i)
        second = _other_index(draws[i, _SECOND], size + len(archive) - 1, min(i, first))
        second += second >= max(i, first)
        away = points[second] if second < size else archive[second - size]
        f, threshold = controls[i, 0], int(controls[i, 1] * 2.0**32)
        forced = int(draws[i, _FORCED] * dim)
        for j in range(dim):
            x, low, high = points[i, j], walls[0, j], walls[1, j]
            v = x + elite_pull * f * (points[leader, j] - x) + f * (points[first, j] - away[j])
            v = (low + x) / 2 if v < low else v
            v = (high + x) / 2 if v > high else v
            trials[i, j] = v if (coins[i, j] < threshold) | (j == forced) else x
    return trials


@jit
def _other_index(uniform: float, count: int, excluded: int) -> int:
    """Uniform on the indices below `count`, without `excluded` if it is among them."""
    index = int(uniform * (count - (excluded < count)))
    return index + (index >= excluded)


@jit
def successful_means(controls: Array, old: Array, new: Array) -> tuple[float, float]:
    """Lehmer means of the F and CR that succeeded, weighted by the gain. F is NaN if none did.

    An infinite gain has no weight that compares with others, and is left out.
    """
    largest = 0.0
    for i in range(len(old)):
        if largest < old[i] - new[i] < np.inf:
            largest = old[i] - new[i]
    f_sum = f_squares = cr_sum = cr_squares = 0.0
    for i in range(len(old)):
        if 0 < old[i] - new[i] < np.inf:
            weight, f, cr = (old[i] - new[i]) / largest, controls[i, 0], controls[i, 1]
            f_sum += weight * f
            f_squares += weight * f * f
            cr_sum += weight * cr
            cr_squares += weight * cr * cr
    return f_squares / f_sum, cr_squares / cr_sum if cr_sum else -1.0


@jit
def select(
    points: Array,
    values: Array,
    trials: Array,
    trial_values: Array,
    archive: Array,
    archived: int,
    draws: Array,
) -> int:
    """A trial that is no worse replaces its parent, and a beaten parent goes to the archive.

    Returns how many rows of the archive are now in use.
    """
    size, dim = points.shape
    for i in range(size):
        if trial_values[i] < values[i] and len(archive):
            row = archived if archived < len(archive) else int(draws[i, _EVICTED] * archived)
            archived = min(archived + 1, len(archive))
            for j in range(dim):
                archive[row, j] = points[i, j]
        if trial_values[i] <= values[i]:
            values[i] = trial_values[i]
            for j in range(dim):
                points[i, j] = trials[i, j]
    return archived
