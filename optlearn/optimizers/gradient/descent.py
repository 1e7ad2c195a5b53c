"""Steepest descent, BFGS and L-BFGS: a direction, a first trial and a line search."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

from scipy.linalg.blas import ddot, dnrm2

from optlearn.core.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.settings import Count, Positive, show
from optlearn.optimizers.gradient.box import Box
from optlearn.optimizers.gradient.directions import InverseHessian, Steepest, TwoLoop
from optlearn.optimizers.gradient.initial_step import InitialStep, first_order, increment, quadratic
from optlearn.optimizers.gradient.line_search import Trial, backtracking, fixed, wolfe
from optlearn.optimizers.gradient.local import CONVERGED, NOT_FINITE, STALLED, LocalMethod
from optlearn.optimizers.gradient.ray import Ray

_SEARCHES = {"wolfe": wolfe, "backtracking": backtracking, "fixed": fixed}
_MOST_FOR_BFGS = 500


@dataclass(frozen=True, kw_only=True)
class _LineSearchMethod(LocalMethod):
    line_search: Literal["wolfe", "backtracking", "fixed"] = "wolfe"
    initial_step: InitialStep | None = None
    step: Positive = 1.0

    labelled: ClassVar = ("line_search", "initial_step", "step")
    _short_name: ClassVar[str]
    _usual_rule: ClassVar[InitialStep]
    _quasi_newton: ClassVar[bool] = True

    @abstractmethod
    def _directions(self, reach: float, dim: int) -> Steepest: ...

    @property
    def label(self) -> str:
        parts = []
        if self.line_search != "fixed":
            parts.append(f"{self.line_search[0]}({self._rule[0]})".upper())
        if self.step != 1 or not parts:
            parts.append(f"step={show(self.step)}")
        return f"{self._short_name}({', '.join(parts)})"

    @property
    def _rule(self) -> InitialStep:
        if self.line_search == "fixed":
            return "constant"
        usual = "increment" if self.line_search == "backtracking" else self._usual_rule
        return self.initial_step or usual

    def descend(self, objective: Objective, point: Array) -> str:
        box, search = Box(objective), _SEARCHES[self.line_search]
        directions = self._directions(math.inf if search is fixed else box.reach, objective.dim)
        eager = search is not backtracking and objective.row_cost <= 2

        point = box.project(point)
        values, gradients = objective.value_and_gradient(point)
        value, gradient = values.item(), gradients[0]
        free = box.free_gradient(point, gradient)
        norm, step = dnrm2(free), 0.0
        before: Trial | None = None  # the origin of the last search, if that found a step
        while math.isfinite(value + norm):
            if norm == 0:
                return CONVERGED
            direction = directions.at(free, norm)
            if box.walled:
                direction[free != gradient] = 0.0
                direction = box.feasible(point, direction)
            ray = Ray(objective, box, point, direction, eager)
            origin = Trial(0.0, value, ddot(gradient, direction))
            step = search(ray, origin, self._first_trial(step, before, origin)).step
            if step:
                moved, value, changed = ray.at(step)
                if self._quasi_newton:
                    s, y = moved - point, changed - gradient
                    if box.walled:
                        y[s == 0] = 0.0  # learn the curvature along the wall, not across it
                    directions.learn(s, y)
                point, gradient, before = moved, changed, origin
                free = box.free_gradient(point, gradient)
                norm = dnrm2(free)
            elif before:
                directions.forget()
                before = None
            else:
                return STALLED
            objective.end_iteration(norm)
        return NOT_FINITE

    def _first_trial(self, step: float, before: Trial | None, now: Trial) -> float:
        rule = self._rule
        if before is None or rule == "constant" or not now.slope < 0:
            return self.step
        if rule == "increment":
            return increment(step, self.line_search == "backtracking", self._quasi_newton)
        return quadratic(before, now) if rule == "quadratic" else first_order(step, before, now)


@dataclass(frozen=True, kw_only=True)
class SteepestDescent(_LineSearchMethod):
    """Steps straight down the gradient (thesis Algorithm 1)."""

    _short_name = "SD"
    _usual_rule = "first_order"
    _quasi_newton = False

    def _directions(self, reach: float, dim: int) -> Steepest:
        return Steepest(reach)


@dataclass(frozen=True, kw_only=True)
class BFGS(_LineSearchMethod):
    """Quasi-Newton with a dense inverse Hessian, reset every so many iterations (Algorithm 2)."""

    reset: Count = 100

    _short_name = "BFGS"
    _usual_rule = "increment"

    def _directions(self, reach: float, dim: int) -> Steepest:
        return InverseHessian(reach, dim, self.reset)


@dataclass(frozen=True, kw_only=True)
class LBFGS(_LineSearchMethod):
    """Quasi-Newton from the last few steps alone, for many parameters (Algorithm 4)."""

    memory: Count = 5

    _short_name = "L-BFGS"
    _usual_rule = "constant"

    def _directions(self, reach: float, dim: int) -> Steepest:
        return TwoLoop(reach, dim, self.memory)


@dataclass(frozen=True, kw_only=True)
class Auto(LocalMethod):
    """BFGS up to 500 parameters and L-BFGS above, set as in the thesis's section 5.3.2."""

    def descend(self, objective: Objective, point: Array) -> str:
        method = BFGS if objective.dim <= _MOST_FOR_BFGS else LBFGS
        return method(initial_step="increment").descend(objective, point)
