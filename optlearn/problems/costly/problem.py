"""A problem around a caller. Optimizers see no difference."""

import copy
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array
from optlearn.core.constraints import ConstrainedValues
from optlearn.core.journal import Journal
from optlearn.core.problem import Problem
from optlearn.problems.costly.evaluator import Caller, Design, Evaluator, Terms

_SHARED = ("bounds", "dim", "variables", "start", "optimum", "maximize", "suite", "equality_units")


class CostlyProblem(Problem):
    """`shape` gives its variables, its start and its sign, and is never evaluated."""

    costly = True

    def __init__(
        self, shape: Problem, caller: Caller, terms: Terms, journal: Journal, is_constrained: bool
    ) -> None:
        super().__init__(shape.bounds)
        self.caller, self.terms, self.journal = caller, terms, journal
        self.is_constrained, self.noisy = is_constrained, terms.noisy
        self.parallel = self.rows_at_once = terms.parallel
        self._evaluator: Evaluator | None = None
        self._take_shape(shape)

    def with_shape(self, shape: Problem) -> "CostlyProblem":
        twin = copy.copy(self)
        twin._take_shape(shape)
        return twin

    def _take_shape(self, shape: Problem) -> None:
        self.shape = shape
        for name in _SHARED:
            setattr(self, name, getattr(shape, name))

    def prepare(self) -> None:
        self._evaluator = Evaluator(self.caller, self.terms, self.journal, self.maximize)
        self._evaluator.equality_units = self.equality_units

    def finish(self) -> None:
        self.journal.finish()

    def require_success(self) -> None:
        """If every call of the run failed, raise the cause."""
        if self._evaluator:
            self._evaluator.require_success()

    def value(self, points: ArrayLike) -> Array:
        """It also takes a result's `x`, unless the variables have names."""
        rows = np.array(points, dtype=float, ndmin=2)
        if not self.variables and rows.shape[1] != self.dim:
            rows = np.array([self.encode(row, "x") for row in rows])
        return super().value(rows)

    def _value(self, points: Array) -> Array:
        return self._value_and_constraints(points).values

    def _value_and_constraints(self, points: Array) -> ConstrainedValues:
        # Adding zero turns -0.0 into 0.0, which is the same design.
        return self._prepared().evaluate([self._design(x) for x in self.decode(points) + 0.0])

    def measuring_again(self) -> AbstractContextManager[None]:
        return self._prepared().measuring_again()

    def _prepared(self) -> Evaluator:
        if self._evaluator is None:
            self.prepare()
        assert self._evaluator
        return self._evaluator

    def _design(self, x: Array) -> Design:
        if self.variables:
            return self.variables.design(x)
        return {f"x{index}": value for index, value in enumerate(x.tolist(), start=1)}

    @property
    def walls(self) -> Array:
        return self.shape.walls

    @property
    def is_open(self) -> bool:
        return self.shape.is_open

    def decode(self, point: Array) -> Array:
        return self.shape.decode(point)

    def encode(self, x: Any, role: str = "x0") -> Array:
        return self.shape.encode(x, role)

    def describe(self) -> Mapping[str, Any]:
        return self.shape.describe()
