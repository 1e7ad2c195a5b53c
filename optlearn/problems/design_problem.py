"""A small formula with constraints, which is evaluated by machine code."""

from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.shortcuts import Kernel
from optlearn.core.space import Space
from optlearn.problems.kernel_problem import row_loop


class Formula(NamedTuple):
    """A function (x, g, h) that returns a value, and writes inequalities and equalities."""

    name: str
    inequalities: int = 0
    equalities: int = 0


class DesignProblem(Problem):
    """Any named variables are reals and integers, on a linear scale."""

    is_pure = True
    # The module of the formula. It is imported at the first evaluation, as numba is.
    formulas: str

    def __init__(self, formula: Formula, space: Space | ArrayLike) -> None:
        super().__init__(space)
        self.formula = formula
        self.is_constrained = formula.inequalities + formula.equalities > 0

    @cached_property
    def _kernel(self) -> Kernel:
        from optlearn.problems.design_kernel import kernel_of

        function = getattr(import_module(self.formulas), self.formula.name)
        variables = self.space.variables
        is_integer = variables.is_discrete if variables else np.zeros(self.dim, bool)
        return kernel_of(function, self.formula.inequalities, is_integer, self.bounds)

    def __getstate__(self) -> dict[str, Any]:
        """An address means nothing in another process."""
        return {name: value for name, value in vars(self).items() if name != "_kernel"}

    def prepare(self) -> None:
        self.evaluate(np.empty((0, self.dim)))

    def constraint_kernel(self) -> Kernel:
        return self._kernel

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        _, inequalities, equalities = self.formula
        values, rows = np.empty(len(points)), np.empty((len(points), inequalities + equalities))
        row_loop()(*self._kernel, points, values, rows)
        return Evaluations(points, values, rows[:, :inequalities], rows[:, inequalities:])
