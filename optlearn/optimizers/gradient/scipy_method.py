"""The methods of scipy.optimize.minimize, held to the objective's budget and box."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy.optimize

from optlearn.core.arrays import Array
from optlearn.core.errors import refuse_large_state
from optlearn.core.objective import Objective
from optlearn.core.settings import NonNegative
from optlearn.optimizers.gradient.box import Box
from optlearn.optimizers.gradient.local import CONVERGED, NOT_FINITE, STALLED, LocalMethod

# What each method takes; the options that would end it before the run's own limits do; and
# roughly how many matrices of dim x dim it keeps.
_METHODS = {
    "Nelder-Mead": ({"bounds"}, ["maxiter", "maxfev"], 2),
    "Powell": ({"bounds"}, ["maxiter", "maxfev"], 1),
    "CG": ({"jac"}, ["maxiter"], 0),
    "BFGS": ({"jac"}, ["maxiter"], 6),
    "Newton-CG": ({"jac", "hessp"}, ["maxiter"], 0),
    "L-BFGS-B": ({"jac", "bounds"}, ["maxiter", "maxfun"], 0),
    "TNC": ({"jac", "bounds"}, ["maxfun"], 0),
    "COBYLA": ({"bounds"}, ["maxiter"], 10),
    "COBYQA": ({"bounds"}, ["maxiter", "maxfev"], 30),
    "SLSQP": ({"jac", "bounds"}, ["maxiter"], 10),
    "trust-constr": ({"jac", "bounds"}, ["maxiter"], 6),
    "dogleg": ({"jac", "hess"}, ["maxiter"], 6),
    "trust-ncg": ({"jac", "hessp"}, ["maxiter"], 0),
    "trust-exact": ({"jac", "hess"}, ["maxiter"], 6),
    "trust-krylov": ({"jac", "hessp"}, ["maxiter"], 2),
}
_NO_LIMIT = 10**9
_DIFFERENCE_STEP = math.sqrt(np.finfo(float).eps)


@dataclass(frozen=True, kw_only=True)
class ScipyMethod(LocalMethod):
    """Any method of scipy.optimize.minimize. Hessians are differenced, and charged, gradients."""

    method: Literal[tuple(_METHODS)] = "L-BFGS-B"  # type: ignore[valid-type]
    tol: NonNegative | None = None

    def descend(self, objective: Objective, point: Array) -> str:
        takes, limits, matrices = _METHODS[self.method]
        what = f"scipy's {self.method} on {objective.dim:,} parameters"
        refuse_large_state(matrices * objective.dim**2, what, "Use lbfgs.")
        box = Box(objective)
        chart = Mirror(box.low, box.high) if box.walled and "bounds" not in takes else Identity()
        function = _Function(objective, box, chart)
        offered: dict[str, Any] = {
            "jac": True,
            "hess": function.hessian,
            "hessp": function.hessian_product,
            "bounds": scipy.optimize.Bounds(box.low, box.high) if box.walled else None,
        }
        try:
            with warnings.catch_warnings(action="ignore"):
                result = scipy.optimize.minimize(
                    function.value_and_gradient if "jac" in takes else function.value,
                    chart.locate(box.project(point)),
                    method=self.method,
                    tol=self.tol,
                    callback=function.end_iteration,
                    options=dict.fromkeys(limits, _NO_LIMIT),
                    **{name: offered[name] for name in takes},
                )
        except _NotFinite:
            return NOT_FINITE
        return CONVERGED if result.success else STALLED


class Identity:
    def point(self, z: Array) -> tuple[Array, Array | float]:
        """The point that scipy's variables stand for, and each coordinate's derivative."""
        return z, 1.0

    def locate(self, point: Array) -> Array:
        return point


class Mirror(Identity):
    """All of space mapped smoothly onto the box, for methods that take no bounds.

    It is the identity except in a thin margin, where a parabola turns back at the wall. So a
    minimum on a wall becomes an ordinary one, where clipping would leave a plateau beyond it.
    """

    def __init__(self, low: Array, high: Array) -> None:
        self._middle, self._half = (low + high) / 2, (high - low) / 2
        self._margin = 0.02 * self._half

    def point(self, z: Array) -> tuple[Array, Array]:
        turn = self._half + self._margin
        phase = (z - self._middle + turn) % (4 * turn) - 2 * turn
        offset = turn - np.abs(phase)  # a triangle wave between -turn and turn
        depth = np.maximum(0.0, np.abs(offset) - self._half + self._margin)
        point = self._middle + offset - np.sign(offset) * depth**2 / (4 * self._margin)
        inner = np.abs(z - self._middle) < self._half - self._margin
        return np.where(inner, z, point), -np.sign(phase) * (1 - depth / (2 * self._margin))

    def locate(self, point: Array) -> Array:
        offset = point - self._middle
        room = (self._half - np.abs(offset)).clip(0, self._margin)
        return point + np.sign(offset) * (np.sqrt(self._margin) - np.sqrt(room)) ** 2


class _NotFinite(Exception):
    """There is nothing for scipy to work with: its start, or its own next point, is NaN."""


class _Function:
    """The objective as scipy calls it. Few of its methods cope with infinity, so they get none."""

    def __init__(self, objective: Objective, box: Box, chart: Identity) -> None:
        self._objective, self._box, self._chart = objective, box, chart
        self._highest = -math.inf
        self._latest: tuple[Array, Array] | None = None  # z, and the gradient with respect to it
        self._at_best: tuple[float, Array, Array] | None = None

    def value(self, z: Array) -> float:
        return self._finite(self._objective.value(self._point(z)[0]).item())

    def value_and_gradient(self, z: Array) -> tuple[float, Array]:
        value, gradient = self._evaluate(z)
        self._latest = z.copy(), gradient
        return value, gradient.copy()

    def hessian_product(self, z: Array, vector: Array) -> Array:
        if not vector.any():
            return np.zeros_like(z)
        if self._latest is None or not np.array_equal(z, self._latest[0]):
            self._latest = z.copy(), self._evaluate(z)[1]
        step = _DIFFERENCE_STEP * (1 + np.abs(z).max()) / np.abs(vector).max()
        return (self._evaluate(z + step * vector)[1] - self._latest[1]) / step

    def hessian(self, z: Array) -> Array:
        columns = np.array([self.hessian_product(z, axis) for axis in np.eye(len(z))])
        return (columns + columns.T) / 2

    def end_iteration(self, *_: object) -> None:
        norm = math.nan
        if self._at_best:
            _value, point, gradient = self._at_best
            norm = float(np.linalg.norm(self._box.free_gradient(point, gradient)))
        self._objective.end_iteration(norm)

    def _evaluate(self, z: Array) -> tuple[float, Array]:
        point, stretch = self._point(z)
        values, gradients = self._objective.value_and_gradient(point)
        value, gradient = values.item(), gradients[0]
        if not math.isfinite(value + gradient.sum()):
            return self._finite(math.inf), np.zeros_like(z)
        if self._at_best is None or value < self._at_best[0]:
            self._at_best = value, self._box.project(point.copy()), gradient
        return self._finite(value), gradient * stretch

    def _point(self, z: Array) -> tuple[Array, Array | float]:
        if not math.isfinite(z.sum()):
            raise _NotFinite
        return self._chart.point(z)

    def _finite(self, value: float) -> float:
        """The value itself, or in place of infinity one above all that have been seen."""
        if math.isfinite(value):
            self._highest = max(self._highest, value)
            return value
        if self._highest == -math.inf:
            raise _NotFinite
        return self._highest + abs(self._highest) + 1
