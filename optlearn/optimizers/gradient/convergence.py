"""Whether the point where a descent ended is a minimum. No threshold here has a unit.

A failed line search or a small gradient does not tell: both also happen at a kink, on a plateau,
with a wrong gradient, and with differences that are too short or too long for the function.
So the curvature is measured, and Newton's step from the point is tried.
"""

import itertools
import math

import numpy as np

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.core.differences import DOUBLE, rounding_of
from optlearn.core.objective import Objective

CONVERGED, STALLED, NOT_FINITE = "converged", "stalled", "not_finite"

_MOST_PRODUCTS = 50  # of the Hessian with a vector, each of which costs a gradient
_MOST_PROBED_DIMENSIONS = 1000
_RESIDUAL = 1e-6  # of the gradient, at which Newton's equations count as solved
# A gain below these shares of the value is rounding, for 64 and for 32 bits.
_DOUBLE_NOISE, _SINGLE_NOISE = 1e-12, 2e-7
# As shares of the box: a step that is lost in rounding, and one that cancellation may hide.
_DOUBLE_STEPS, _SINGLE_STEPS = (1e-12, 1e-6), (2e-7, 1e-4)
_ESCAPES = 10.0 ** -np.arange(1, 7)  # moves along a direction that curves downward

_DISTANCES = 10.0 ** -np.arange(1, 12)  # as shares of the box
_AXES_AT_ONCE = 256
# From one distance to the next, a parabola's bend falls 100 times and a kink's 10 times.
_SMOOTH_FALL, _KINK_FALLS = 30, (8, 12.5)
_CLEAR = 100  # a bend of this many rounding errors is not one of them


def examine(objective: Objective) -> str | None:
    """The reason to end at the best point, or None if a clearly better one was found near it."""
    if objective.is_constrained and objective.best.standing.violation:  # it is not feasible
        return STALLED
    if objective.has_gradient:
        return _by_gradient(objective)
    return _by_values(objective)


def _by_gradient(objective: Objective) -> str | None:
    gradient = objective.best.gradient
    if gradient is None:
        gradient = objective.value_and_gradient(objective.best.point)[1][0]
    if not np.isfinite(gradient).all():
        return NOT_FINITE
    lengths = objective.space.lengths_at(objective.best.point)
    rounding = rounding_of(np.append(gradient, objective.best.value)) if gradient.any() else DOUBLE
    here = _Neighbourhood(objective, gradient, math.sqrt(rounding) * lengths, rounding)
    # Symmetry can hold a descent on a ridge, with a slope of exactly 0 across it.
    level = here.free & (gradient == 0)
    if level.any() and not here.curves_upward(level):
        if here.is_improved:
            return None
        if not here.gradient.any() and objective.dim <= _MOST_PROBED_DIMENSIONS:
            is_flat = AxisProbes(objective).is_flat
            return None if here.is_improved else STALLED if is_flat else CONVERGED
    return here.try_newton()


def _by_values(objective: Objective) -> str | None:
    value, differences = objective.best.value, objective.differences
    probes = AxisProbes(objective)
    steps = differences.steps = probes.difference_steps(differences.steps_at(objective.best.point))
    if _is_gain(value, objective.best.value, probes.rounding):
        return None
    if probes.is_flat:
        return STALLED
    if objective.dim == 1:  # the probes have looked everywhere nearby
        return CONVERGED
    if not probes.is_smooth:
        return STALLED
    point, value = objective.best.point, objective.best.value
    gradient = objective.gradient(point)[0]
    if not np.isfinite(gradient).all():
        return STALLED
    return _Neighbourhood(objective, gradient, steps, probes.rounding, (point, value)).try_newton()


def _is_gain(before: float, after: float, rounding: float) -> bool:
    return before - after > _noise(before, rounding)


def _noise(value: float, rounding: float) -> float:
    return abs(value) * (_DOUBLE_NOISE if rounding == DOUBLE else _SINGLE_NOISE)


class _Neighbourhood:
    """The quadratic model at a point. Its vectors are in units of `probe`, the length over which
    a difference of gradients is taken."""

    def __init__(
        self,
        objective: Objective,
        gradient: Array,
        probe: Array,
        rounding: float,
        centre: tuple[Array, float] | None = None,
    ) -> None:
        self._objective, self._space = objective, objective.space
        self._point, self._value = centre or (objective.best.point, objective.best.value)
        self._probe = np.maximum(probe, 64 * np.spacing(np.abs(self._point)))
        self._lengths = objective.space.lengths_at(self._point)
        self._rounding = rounding
        self.free = self._space.free_gradient(self._point, gradient) == gradient
        self.gradient = gradient * self._probe * self.free

    @property
    def is_improved(self) -> bool:
        return _is_gain(self._value, self._objective.best.value, self._rounding)

    def try_newton(self) -> str | None:
        if not self.gradient.any():
            return None if self.is_improved else CONVERGED
        step, downward = self._solve(-self.gradient)
        if downward is not None:
            self._escape(downward)
        if not step.any():
            is_level = np.abs(self.gradient / self._probe) @ self._lengths <= self._noise
            return None if self.is_improved else CONVERGED if is_level else STALLED
        length = np.abs(step * self._probe / self._lengths).max()
        no_step, short_step = _DOUBLE_STEPS if self._rounding == DOUBLE else _SINGLE_STEPS
        if length <= no_step:
            return CONVERGED
        gradient_there = self._gradient_at(step)
        if self.is_improved:
            return None
        if -0.5 * self.gradient @ step <= 4 * self._noise:
            return CONVERGED
        # The value may be a small difference of large terms, and noisier than its digits show.
        is_borne_out = np.abs(gradient_there).max() <= 0.1 * np.abs(self.gradient).max()
        is_smooth = is_borne_out or not self._objective.has_gradient  # by the probes
        return CONVERGED if length <= short_step and is_smooth else STALLED

    def curves_upward(self, axes: Mask) -> bool:
        uneven = 1.5 + np.sin(np.arange(len(axes)))  # so that no symmetry hides a direction
        downward = self._solve(uneven * axes)[1]
        if downward is not None:
            self._escape(downward)
        return downward is None

    @property
    def _noise(self) -> float:
        return _noise(self._value, self._rounding)

    def _solve(self, target: Array) -> tuple[Array, Array | None]:
        """H step = target by conjugate gradients, up to any direction that does not curve up."""
        size = np.abs(target).max()
        step, residual = np.zeros_like(target), target / size
        direction, squares = residual, residual @ residual
        for _ in range(min(2 * len(target), _MOST_PRODUCTS)):
            image = self._hessian_times(direction)
            if not (bend := direction @ image) > 0:
                return size * step, direction
            step = step + squares / bend * direction
            residual = residual - squares / bend * image
            before, squares = squares, residual @ residual
            if not squares > _RESIDUAL**2:
                break
            direction = residual + squares / before * direction
        return size * step, None

    def _hessian_times(self, vector: Array) -> Array:
        size = np.abs(vector).max()
        ahead = self._point + vector / size * self._probe
        if not np.array_equal(self._space.clip(ahead), ahead):
            size = -size
        return (self._gradient_at(vector / size) - self.gradient) * size

    def _gradient_at(self, step: Array) -> Array:
        point = self._space.clip(self._point + step * self._probe)
        return self._objective.value_and_gradient(point)[1][0] * self._probe * self.free

    def _escape(self, direction: Array) -> None:
        move = direction * self._probe
        move /= np.abs(move / self._lengths).max()
        if not np.isfinite(move).all():
            return
        # Only downhill by the gradient: a gain uphill means that the gradient is wrong.
        slope = self.gradient @ direction
        shares = -np.sign(slope) * _ESCAPES if slope else [*_ESCAPES, *-_ESCAPES]
        self._objective.value(self._point + np.outer(shares, move))


class AxisProbes:
    """Values along each axis at ever shorter distances from the best point.

    A bend is f(x + h) + f(x - h) - 2 f(x). It is NaN where a wall is in the way.
    """

    def __init__(self, objective: Objective) -> None:
        point, value = objective.best.point, objective.best.value
        self._lengths = _DISTANCES[:, None] * objective.space.lengths_at(point)
        rises = np.full((len(_DISTANCES), 2, objective.dim), np.nan)
        axes = np.arange(objective.dim)
        self._rises_anywhere = False
        for level, lengths in enumerate(self._lengths):
            wanted = np.stack([point + lengths, point - lengths])
            ends = wanted.clip(*objective.space.walls)
            found = _along_axes(objective, point, axes, ends) - value
            self._rises_anywhere |= bool((found > 0).any())
            is_whole = (ends == wanted)[:, axes] & (found < np.inf)
            rises[level][:, axes] = np.where(is_whole, found, np.nan)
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
