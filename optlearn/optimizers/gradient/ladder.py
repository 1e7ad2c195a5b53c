"""Values along each axis at ever shorter distances from a point, and what they show of it."""

import itertools

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.differences import rounding_of
from optlearn.core.objective import Objective

_RUNGS = 10.0 ** -np.arange(1, 12)  # distances, as shares of the box
_AXES_AT_ONCE = 256
# From one rung to the next, a parabola's bend falls 100 times and a kink's 10 times.
_SMOOTH_FALL, _KINK_FALLS = 30, (8, 12.5)
_CLEAR = 100  # a bend of this many rounding errors is not one of them


class Ladder:
    """A bend is f(x + h) + f(x - h) - 2 f(x). It is NaN where a wall is in the way."""

    def __init__(self, objective: Objective) -> None:
        point, value = objective.best.point, objective.best.value
        self._lengths = _RUNGS[:, None] * objective.space.lengths_at(point)
        rises = np.full((len(_RUNGS), 2, objective.dim), np.nan)
        axes = np.arange(objective.dim)
        self._rises_anywhere = False
        for rung, lengths in enumerate(self._lengths):
            wanted = np.stack([point + lengths, point - lengths])
            ends = wanted.clip(*objective.space.walls)
            found = _along_axes(objective, point, axes, ends) - value
            self._rises_anywhere |= bool((found > 0).any())
            is_whole = (ends == wanted)[:, axes] & (found < np.inf)
            rises[rung][:, axes] = np.where(is_whole, found, np.nan)
            axes = axes[(found != 0).any(axis=0)]  # on the others, nothing finer can be seen
            if not len(axes):
                break
        self.rounding = rounding_of(np.append(rises[np.isfinite(rises)] + value, value))
        self._noise = self.rounding * abs(value)
        self._bends = rises.sum(axis=1)
        self._slopes = (rises[:, 0] - rises[:, 1]) / (2 * self._lengths)

    @property
    def is_flat(self) -> bool:
        return not self._rises_anywhere

    @property
    def is_smooth(self) -> bool:
        """False at a kink, and on a step of a staircase."""
        return all(map(self._is_smooth_along, self._bends.T))

    def difference_steps(self, usual: Array) -> Array:
        """For each axis, the length at which central differences agree best with the next."""
        # A probe is rounded by its own size, which near a minimum of 0 is far above the point's.
        blurs = (self._noise + self.rounding * np.abs(self._bends)) / self._lengths
        errors = np.abs(np.diff(self._slopes, axis=0)) + np.maximum(blurs[:-1], blurs[1:])
        errors[~(self._bends[1:] > 0) | np.isnan(errors)] = np.inf
        best = self._lengths[errors.argmin(axis=0), np.arange(len(usual))] / 3
        coarsest = np.where(self._bends[0] > 0, self._lengths[0] / 3, usual)
        return np.where(errors.min(axis=0) < np.inf, best, coarsest)

    def _is_smooth_along(self, bends: Array) -> bool:
        clear = bends[bends > _CLEAR * self._noise]
        falls = clear[:-1] / clear[1:]
        smooth = np.flatnonzero(falls >= _SMOOTH_FALL)
        if not len(smooth):  # then rounding must be what hides the parabola
            return len(clear) < 2 and bool((clear < _CLEAR**2 * self._noise).all())
        is_kink = (_KINK_FALLS[0] < falls) & (falls < _KINK_FALLS[1])
        return not any(a and b for a, b in itertools.pairwise(is_kink[smooth[-1] :]))


def _along_axes(objective: Objective, point: Array, axes: IntArray, ends: Array) -> Array:
    """The values with one coordinate at a time moved to each of its two ends."""
    values = np.full((2, len(axes)), objective.best.value)
    sides, columns = np.nonzero(ends[:, axes] != point[axes])
    for first in range(0, len(sides), _AXES_AT_ONCE):
        side, column = (each[first : first + _AXES_AT_ONCE] for each in (sides, columns))
        probes = np.tile(point, (len(side), 1))
        probes[np.arange(len(side)), axes[column]] = ends[side, axes[column]]
        values[side, column] = objective.value(probes)
    return values
