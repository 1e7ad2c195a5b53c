"""Formulas that machine code evaluates: with a gradient, or with constraints."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache, cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.shortcuts import Kernel
from optlearn.core.space import Space


class KernelPair(NamedTuple):
    with_gradient: Kernel
    value_only: Kernel  # it never writes to its second argument


class _CompiledProblem(Problem):
    """Nothing is compiled, and numba is not loaded, until a point is evaluated."""

    is_pure = True

    @abstractmethod
    def _compile(self) -> Any: ...

    @cached_property
    def _compiled(self) -> Any:
        return self._compile()

    def __getstate__(self) -> dict[str, Any]:
        """An address means nothing in another process."""
        return {name: value for name, value in vars(self).items() if name != "_compiled"}

    def prepare(self) -> None:
        self.evaluate(np.empty((0, self.dim)))


class KernelProblem(_CompiledProblem):
    """Its `_compile` gives a `KernelPair`."""

    has_gradient = True

    def kernel(self) -> Kernel:
        return self._compiled.with_gradient

    def value_kernel(self) -> Kernel:
        return self._compiled.value_only

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        values = np.empty(len(points))
        if not gradient:
            _row_loop()(*self._compiled.value_only, points, values, points)
            return Evaluations(points, values)
        gradients = np.empty(points.shape)
        _row_loop()(*self._compiled.with_gradient, points, values, gradients)
        return Evaluations(points, values, gradients=gradients)


@cache
def _row_loop() -> Callable[..., None]:
    from optlearn.problems.compiled.kernels import evaluate_rows

    return evaluate_rows


class Formula(NamedTuple):
    """A function (x, g, h) that returns a value, and writes inequalities and equalities."""

    name: str
    inequalities: int = 0
    equalities: int = 0


class DesignProblem(_CompiledProblem):
    """Any named variables are reals and integers, on a linear scale."""

    # The module of the formula. It is imported at the first evaluation, as numba is.
    formulas: str

    def __init__(self, formula: Formula, space: Space | ArrayLike) -> None:
        super().__init__(space)
        self.formula = formula
        self.is_constrained = formula.inequalities + formula.equalities > 0

    def _compile(self) -> Kernel:
        from optlearn.problems.compiled.kernels import kernel_of

        function = getattr(import_module(self.formulas), self.formula.name)
        variables = self.space.variables
        is_integer = variables.is_discrete if variables else np.zeros(self.dim, bool)
        return kernel_of(function, self.formula.inequalities, is_integer, self.bounds)

    def constraint_kernel(self) -> Kernel:
        return self._compiled

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        _, inequalities, equalities = self.formula
        values, rows = np.empty(len(points)), np.empty((len(points), inequalities + equalities))
        _row_loop()(*self._compiled, points, values, rows)
        return Evaluations(points, values, rows[:, :inequalities], rows[:, inequalities:])
