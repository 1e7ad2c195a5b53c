"""Descents by scipy's trust-region least squares, from the start and from all over the box."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import scipy.optimize

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.fitting.covariance import is_nearly_singular, leave_errors
from optlearn.optimizers.fitting.jacobian import Jacobian

_TOLERANCE = 2e-11  # scipy's 1e-8 leaves fewer than four digits of a weakly determined parameter
_MOST_STEPS, _STEPS_OF_A_TRY = 5000, 15  # for each parameter
_DRAWS = 10  # for each parameter, of which the best is a try's start
_PATIENCE = 15  # tries without a gain, and three more for each parameter
_GAIN = 1e-6  # relative
_EXACT = 1e-26  # of the start's sum of squares
_DECADES = 2  # a range that spans more is also drawn from by its logarithm


class _Iterate(NamedTuple):
    point: Array
    residuals: Array
    jacobian: Array = np.empty(0)  # until it is asked for

    @property
    def value(self) -> float:
        return float(self.residuals @ self.residuals)


def fit(
    objective: Objective, rng: np.random.Generator, search: Callable[[Objective], object]
) -> str:
    """`search` minimises the sum where descents cannot: under constraints, or among integers."""
    fitter, space = _Fitter(objective), objective.space
    objective.notes["method"] = "Least squares from the start."
    try:
        if objective.is_constrained or (space.variables and space.variables.is_discrete.any()):
            with objective.share(objective.remaining - 3 * objective.dim - 2) as share:
                search(share)
            objective.notes["method"] = "The sum of squares was searched as any function is."
            fitter.examine(objective.best.point)
            return "finished"
        has_converged = fitter.descend(objective.start, _MOST_STEPS)
        if not space.is_open:
            objective.notes["method"] = "Least squares from the start, and from all over the box."
            has_converged = fitter.search_box(rng, has_converged)
        if fitter.best and is_nearly_singular(fitter.best.jacobian):
            fitter.examine(fitter.best.point)
        return "converged" if has_converged else "stalled"
    finally:
        if best := fitter.best:
            leave_errors(objective, *best)


class _Fitter:
    def __init__(self, objective: Objective) -> None:
        self._objective, self._jacobian = objective, Jacobian(objective)
        self.best: _Iterate | None = None  # of those with a Jacobian
        self._latest: _Iterate | None = None
        self._first_value = math.nan

    def descend(self, start: Array, steps_per_parameter: int) -> bool:
        """Whether it converged."""
        if not np.isfinite(self._residuals(start)).all():
            return False
        # In these, scipy's test of a step's length depends on no unit. Powers of 2 lose no digit.
        units = 2.0 ** np.frexp(self._jacobian.sizes(start))[1]
        with suppress(np.linalg.LinAlgError):
            return scipy.optimize.least_squares(
                lambda z: self._residuals(z * units),
                start / units,
                lambda z: self._slopes(z * units) * units,
                bounds=self._objective.space.walls / units,
                x_scale="jac",
                ftol=_TOLERANCE,
                xtol=_TOLERANCE,
                gtol=None,  # it would depend on the residuals' units
                max_nfev=steps_per_parameter * len(start),
            ).success
        return False

    def search_box(self, rng: np.random.Generator, has_converged: bool) -> bool:
        """Until a limit or, without one, until tries have stopped finding a better basin."""
        objective, idle = self._objective, 0
        is_limited = objective.budget or objective.account.stop.seconds
        while is_limited or idle < _PATIENCE + 3 * objective.dim:
            if objective.best.value <= _EXACT * self._first_value:
                return True
            record, points = objective.best.value, self._draws(rng)
            # The best of several is often on a plateau, where the model is nearly zero.
            start = points[objective.value(points).argmin()] if idle % 2 == 0 else points[0]
            is_done = self.descend(start, _STEPS_OF_A_TRY)
            idle += 1
            if objective.best.value < (1 - _GAIN) * record:
                idle, has_converged = 0, is_done or self.descend(objective.best.point, _MOST_STEPS)
        return has_converged

    def examine(self, point: Array) -> None:
        """Central differences, which show whether a small slope is really none."""
        residuals = self._residuals(point)
        self.best = _Iterate(point, residuals, self._jacobian.at(point, residuals, central=True))

    def _draws(self, rng: np.random.Generator) -> Array:
        low, high = self._objective.bounds.T
        points = rng.uniform(low, high, (_DRAWS * len(low), len(low)))
        # A rate between 0 and 1,000 is as likely to be 0.1 as 100.
        is_wide = (low >= 0) & (low * 10**_DECADES < high)
        least = np.maximum(low, 1e-6 * high)
        by_logarithm = least * (high / least) ** rng.random(points.shape)
        return np.where(is_wide & (rng.random(points.shape) < 0.5), by_logarithm, points)

    def _residuals(self, point: Array) -> Array:
        if not (self._latest and np.array_equal(point, self._latest.point)):
            self._latest = _Iterate(point.copy(), self._jacobian.residuals(point[None])[0])
            if not math.isfinite(self._first_value):
                self._first_value = self._latest.value
        return self._latest.residuals.copy()

    def _slopes(self, point: Array) -> Array:
        residuals = self._residuals(point)
        iterate = _Iterate(point.copy(), residuals, self._jacobian.at(point, residuals))
        if self.best is None or iterate.value < self.best.value:
            self.best = iterate
        self._objective.end_iteration()
        if residuals.any() and not iterate.jacobian.any():
            raise np.linalg.LinAlgError  # a plateau, on which scipy would spend all its steps
        return iterate.jacobian.copy()
