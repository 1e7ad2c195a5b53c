"""The textbook functions as a registered problem."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.seeds import derive_seed
from optlearn.core.suite import Suite
from optlearn.core.traits import declare
from optlearn.problems.classic.catalog import FUNCTIONS
from optlearn.problems.compiled.problem import KernelPair, KernelProblem

_Name: TypeAlias = Literal[tuple(FUNCTIONS)]  # type: ignore[valid-type]
_MARGIN = 0.1  # of the box, between a randomly shifted minimum and each wall


class ClassicFunction(KernelProblem):
    suite = Suite(title="Classic functions", key="classic")

    def __init__(self, function: str, dim: int, shift: bool | float = False) -> None:
        self.function, textbook = function, FUNCTIONS[function]
        if dim not in textbook.dims:
            first, last = textbook.dims[0], textbook.dims[-1]
            allowed = f"{first} to {last:,}" if first < last else f"only {first}"
            raise InputError(f"'dim' cannot be {dim:,}: {function} takes {allowed} variables")
        super().__init__(np.broadcast_to(textbook.box, (dim, 2)))
        self.optimum = textbook.minimum + dim * textbook.minimum_per_dim
        unshifted = np.broadcast_to(textbook.minimizer, dim)
        self.minimizer = self._drawn() if shift is True else unshifted + shift
        if ((self.minimizer < self.bounds[:, 0]) | (self.minimizer > self.bounds[:, 1])).any():
            room = self.bounds - unshifted[:, None]
            raise InputError(
                f"'shift' cannot be {shift:g}: the minimum of {function} would leave the box. "
                f"Choose true, or {room[:, 0].max():g} to {room[:, 1].min():g}"
            )
        self._origin = self.minimizer - unshifted + textbook.origin
        self._title = f"Shifted {textbook.title}" if shift else textbook.title

    def _drawn(self) -> Array:
        rng = np.random.default_rng(derive_seed("shift", self.function, self.dim))
        low, high = self.bounds.T
        return low + (high - low) * rng.uniform(_MARGIN, 1 - _MARGIN, self.dim)

    def _compile(self) -> KernelPair:
        from optlearn.problems.classic.formulas import kernels_of

        return kernels_of(self.function, self._origin)

    def describe(self) -> Mapping[str, Any]:
        return {"function": self.function, "dim": self.dim, "title": self._title}


@declare(axes={"function": [name for name, each in FUNCTIONS.items() if not each.is_planar]})
def classic(
    function: _Name,
    dim: int | None = None,
    shift: bool | float = False,
    start: list[float] | None = None,
) -> ClassicFunction:
    """Textbook functions such as Rosenbrock's and Rastrigin's, with gradients.

    `dim` is 2, or the length of `start`. One number in `start` stands for every variable. `shift`
    moves the minimum off its usual place: at random if true, or by a number in every variable.
    """
    if dim is None:
        dim = max(2, len(start or ()))
    problem = ClassicFunction(function, dim, shift)
    if start is not None:
        problem.space = problem.space.started_at(start * dim if len(start) == 1 else start, "start")
    return problem
