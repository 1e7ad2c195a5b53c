"""The methods of scipy.optimize.minimize, held to the objective's budget and box."""

import math
import warnings
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy.optimize

from optlearn.base.arrays import Array
from optlearn.base.settings import NonNegative
from optlearn.core.objective import Objective
from optlearn.optimizers.gradient.convergence import CONVERGED, NOT_FINITE, STALLED
from optlearn.optimizers.gradient.local import LocalMethod
from optlearn.optimizers.gradient.scipy_function import (
    ConstrainedFunction,
    NotFiniteError,
    Scaling,
    ScipyFunction,
)


class _Method(NamedTuple):
    takes: set[str]
    limits: list[str]  # the options that would end it before the run's own limits do
    matrices: int  # about how many of dim x dim it keeps
    tolerance: float = 1e-13  # on a rescaled problem


METHODS = {
    "Nelder-Mead": _Method({"bounds"}, ["maxiter", "maxfev"], 2, 1e-9),
    "Powell": _Method({"bounds"}, ["maxiter", "maxfev"], 1, 1e-9),
    "CG": _Method({"jac"}, ["maxiter"], 0),
    "BFGS": _Method({"jac"}, ["maxiter"], 6),
    "Newton-CG": _Method({"jac", "hessp"}, ["maxiter"], 0),
    "L-BFGS-B": _Method({"jac", "bounds"}, ["maxiter", "maxfun"], 0),
    "TNC": _Method({"jac", "bounds"}, ["maxfun"], 0),
    "COBYLA": _Method({"bounds", "constraints"}, ["maxiter"], 10, 1e-8),
    "COBYQA": _Method({"bounds", "constraints"}, ["maxiter", "maxfev"], 30, 1e-8),
    "SLSQP": _Method({"jac", "bounds", "constraints"}, ["maxiter"], 10, 1e-11),
    "trust-constr": _Method({"jac", "bounds", "constraints"}, ["maxiter"], 6, 1e-10),
    "dogleg": _Method({"jac", "hess"}, ["maxiter"], 6),
    "trust-ncg": _Method({"jac", "hessp"}, ["maxiter"], 0),
    "trust-exact": _Method({"jac", "hess"}, ["maxiter"], 6),
    "trust-krylov": _Method({"jac", "hessp"}, ["maxiter"], 2),
}
_DIFFERENCE_STEPS = {"eps", "finite_diff_rel_step"}
_NO_LIMIT = 10**9
_CONSTRAINED_ROUNDS = 5
_CONSTRAINED_ITERATIONS_PER_DIM = 200  # SLSQP can circle for ever at a tight tolerance
_SETTLED = 1e-7  # of the box: the most that a further round moves a solution


@dataclass(frozen=True, kw_only=True)
class ScipyMethod(LocalMethod):
    """Any method of scipy.optimize.minimize. Four of them get the constraints themselves.

    The problem is rescaled and solved to full precision. With `tol` or `options`, or to train a
    model, scipy gets it as it is and ends by its own rules.
    """

    method: Literal[tuple(METHODS)] = "L-BFGS-B"  # type: ignore[valid-type]
    tol: NonNegative | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def _state_size(self, dim: int) -> int:
        return METHODS[self.method].matrices * dim * dim

    def descend(self, objective: Objective, point: Array) -> str | None:
        takes = METHODS[self.method].takes
        try:
            if objective.is_constrained and "constraints" in takes:
                return self._descend_within_constraints(objective, point)
            return self._descend_freely(objective, point)
        except NotFiniteError:
            return NOT_FINITE if objective.best.value == math.inf else None

    def _descend_freely(self, objective: Objective, point: Array) -> str | None:
        takes = METHODS[self.method].takes
        rescales = self.tol is None and not self.options and not objective.space.natural_units
        scaling = Scaling(objective.space, rescales, mirrors="bounds" not in takes)
        function = ScipyFunction(objective, scaling, rescales)
        offered = {"jac": True, "hess": function.hessian, "hessp": function.hessian_product}
        if self.options.keys() & _DIFFERENCE_STEPS and not objective.has_gradient:
            takes = takes - {"jac"}  # scipy then takes the differences, with the user's step
        options: dict[str, Any] = {}
        if rescales and self.method == "Nelder-Mead":
            options = {"fatol": math.inf, "initial_simplex": _simplex(scaling, point)}
        succeeded = self._call_scipy(
            function.value_and_gradient if "jac" in takes else function.value,
            scaling,
            point,
            options,
            tol=METHODS[self.method].tolerance if rescales else self.tol,
            callback=function.end_iteration,
            **{name: offered[name] for name in takes & offered.keys()},
        )
        return None if rescales else CONVERGED if succeeded else STALLED

    def _descend_within_constraints(self, objective: Objective, point: Array) -> str:
        """Rounds, each scaled afresh, until one stays where the last ended. The first holds the
        equalities exactly, and the others use their tolerance."""
        scaling, method = (Scaling(objective.space, True, mirrors=False), METHODS[self.method])
        most = {"maxiter": _CONSTRAINED_ITERATIONS_PER_DIM * objective.dim}
        has_succeeded = False
        for round_ in range(_CONSTRAINED_ROUNDS):
            function = ConstrainedFunction(objective, scaling, scaling.locate(point))
            has_succeeded |= self._call_scipy(
                lambda z, function=function: function.row(z)[0],
                scaling,
                point,
                most if "jac" in method.takes else {},
                tol=method.tolerance if self.tol is None else self.tol,
                callback=lambda *_: objective.end_iteration(),
                **_constraint_arguments(function, round_ > 0, "jac" in method.takes),
            )
            moved = np.abs(objective.best.point - point) / objective.space.lengths_at(point)
            if round_ and moved.max() <= _SETTLED:
                is_feasible = not objective.best.standing.violation
                return CONVERGED if has_succeeded and is_feasible else STALLED
            point = objective.best.point
        return STALLED

    def _call_scipy(
        self,
        function: Any,
        scaling: Scaling,
        point: Array,
        options: dict[str, Any],
        **arguments: Any,
    ) -> bool:
        method = METHODS[self.method]
        if "bounds" in method.takes and np.isfinite([scaling.low, scaling.high]).any():
            arguments["bounds"] = scipy.optimize.Bounds(scaling.low, scaling.high)
        options = dict.fromkeys(method.limits, _NO_LIMIT) | options | self.options
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("default", "Unknown solver options")
            return scipy.optimize.minimize(
                function, scaling.locate(point), method=self.method, options=options, **arguments
            ).success


def _simplex(scaling: Scaling, point: Array) -> Array:
    """scipy's own has edges of 5% of each coordinate, so it would depend on the origin."""
    z = scaling.locate(point)
    return np.vstack([z, z + np.diag(np.where(z + 1 <= scaling.high, 1.0, -1.0))])


def _constraint_arguments(
    function: ConstrainedFunction, uses_tolerance: bool, takes_slopes: bool
) -> dict[str, Any]:
    slopes = {"jac": lambda z: function.slopes(z)[1:]} if takes_slopes else {}
    constraint = scipy.optimize.NonlinearConstraint(
        lambda z: function.row(z)[1:], *function.limits(uses_tolerance), **slopes
    )
    gradient = {"jac": lambda z: function.slopes(z)[0]} if takes_slopes else {}
    return {"constraints": [constraint], **gradient}
