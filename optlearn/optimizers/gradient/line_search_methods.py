"""Steepest descent, BFGS and L-BFGS: the settings of the one descent, and the thesis's labels."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.settings import Count, NonNegative, Positive, show
from optlearn.core.objective import Objective
from optlearn.core.shortcuts import Rehearsals, Shortcuts
from optlearn.core.space import Space
from optlearn.optimizers.bowl import bowl
from optlearn.optimizers.gradient.descent_settings import FIRST_TRIALS, FIXED, SEARCHES, Settings
from optlearn.optimizers.gradient.local import FIRST_MOVE, LocalMethod, Progress

_Fraction = Annotated[float, Field(gt=0, lt=1)]
_InitialStep = Literal["increment", "first_order", "quadratic", "constant"]

_WOLFE_C1, _BACKTRACKING_C1, _WOLFE_INCREMENT = 1e-4, 0.5, 1.05
_LONGEST_TURN = 0.15  # of a whole turn: beyond it, a longer step in an angle is no longer move
_MOST_FOR_BFGS = 500


@dataclass(frozen=True, kw_only=True)
class _CompiledMethod(LocalMethod):
    @abstractmethod
    def _settings(self, space: Space) -> Settings: ...

    def rehearsals(self, problem: Shortcuts) -> Rehearsals:
        return [lambda: LBFGS().descend(bowl(), np.zeros(1)), problem.kernel, problem.metric_kernel]

    def descend(self, objective: Objective, point: Array) -> None:
        self._abandonable(objective)(point, None)

    def _abandonable(self, objective: Objective) -> Callable[[Array, Progress | None], None]:
        from optlearn.optimizers.gradient.watched import WatchedDescent  # numba is slow to import

        return WatchedDescent(objective, self._settings(objective.space))


@dataclass(frozen=True, kw_only=True)
class _LineSearchMethod(_CompiledMethod):
    line_search: Literal["wolfe", "backtracking", "fixed", "decreasing"] = "wolfe"
    initial_step: _InitialStep | None = None
    step: Positive = 1.0
    c1: _Fraction | None = None
    c2: _Fraction = 0.9
    growth: Annotated[float, Field(gt=1)] = 1.5
    shrink: _Fraction = 0.5
    increment: Positive | None = None
    decay: NonNegative = 0.01

    labelled: ClassVar = ("line_search", "initial_step", "step")
    _short_name: ClassVar[str]
    _usual_rule: ClassVar[_InitialStep]

    def __post_init__(self) -> None:
        if self.line_search == "wolfe" and (c1 := self.c1 or _WOLFE_C1) >= self.c2:
            raise InputError(f"Wolfe's search needs c1 < c2, not {show(c1)} and {show(self.c2)}")

    @property
    def label(self) -> str:
        parts = ["decreasing"] if self.line_search == "decreasing" else []
        if self.line_search in SEARCHES:
            parts.append(f"{self.line_search[0]}({self._rule[0]})".upper())
        if self.step != 1 or not parts:
            parts.append(f"step={show(self.step)}")
        return f"{self._short_name}({', '.join(parts)})"

    @property
    def _rule(self) -> _InitialStep:
        usual = "increment" if self.line_search == "backtracking" else self._usual_rule
        return self.initial_step or usual

    def _settings(self, space: Space) -> Settings:
        if self.line_search not in SEARCHES:
            decay = float(self.decay) if self.line_search == "decreasing" else 0.0
            return Settings(search=FIXED, step=float(self.step), decay=decay, natural=True)
        backtracks = self.line_search == "backtracking"
        # After one shrinking, eq. 2.7's step for backtracking is still longer than the last.
        increment = self.increment or (2 / self.shrink - 1 if backtracks else _WOLFE_INCREMENT)
        diagonal = float(np.linalg.norm(np.ptp(space.bounds, axis=1)))
        return Settings(
            search=SEARCHES.index(self.line_search),
            c1=self.c1 or (_BACKTRACKING_C1 if backtracks else _WOLFE_C1),
            c2=self.c2,
            growth=float(self.growth),
            shrink=self.shrink,
            first_trial=FIRST_TRIALS.index(self._rule),
            step=float(self.step),
            increment=float(increment),
            natural=space.natural_units,
            first_move=FIRST_MOVE * (diagonal if space.natural_units else 1.0),
            longest_move=_LONGEST_TURN if space.periodic else math.inf,
        )


@dataclass(frozen=True, kw_only=True)
class SteepestDescent(_LineSearchMethod):
    """Steps straight down the gradient. Simple, and slow in a narrow valley."""

    _short_name = "SD"
    _usual_rule = "first_order"


@dataclass(frozen=True, kw_only=True)
class BFGS(_LineSearchMethod):
    """Learns the function's curvature from its gradients, in a matrix of dim x dim."""

    reset: Count = 100

    _short_name = "BFGS"
    _usual_rule = "increment"

    def _state_size(self, dim: int) -> int:
        return dim * dim

    def _settings(self, space: Space) -> Settings:
        return super()._settings(space)._replace(reset=self.reset)


@dataclass(frozen=True, kw_only=True)
class LBFGS(_LineSearchMethod):
    """BFGS from the last few steps alone, so it takes any number of variables."""

    memory: Count = 5

    _short_name = "L-BFGS"
    _usual_rule = "constant"

    def _state_size(self, dim: int) -> int:
        return 2 * self.memory * dim

    def _settings(self, space: Space) -> Settings:
        return super()._settings(space)._replace(memory=self.memory)


@dataclass(frozen=True, kw_only=True)
class Auto(_CompiledMethod):
    """BFGS up to 500 variables, and L-BFGS above."""

    def _settings(self, space: Space) -> Settings:
        method = BFGS if space.dim <= _MOST_FOR_BFGS else LBFGS  # thesis section 5.3.2
        return method(initial_step="increment")._settings(space)
