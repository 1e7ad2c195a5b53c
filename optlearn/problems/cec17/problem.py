"""A function of the suite as a problem."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.problem import Kernel, Problem
from optlearn.core.suite import Suite
from optlearn.problems.cec17.components import Component, assemble
from optlearn.problems.cec17.data import official_frames, redraw
from optlearn.problems.cec17.suite import FUNCTIONS, parts, title

if TYPE_CHECKING:
    from optlearn.problems.cec17.compiled import CompiledForm

_DIMS = (10, 30, 50, 100)
_BOX = (-100.0, 100.0)

# One run and no gap, unlike the competition: other defaults would make stored runs due.
SUITE = Suite(
    title="CEC 2017",
    key="cec",
    checkpoints=(0.01, 0.02, 0.03, 0.05, *(tenths / 10 for tenths in range(1, 11))),
    resolution=1e-8,
    timed_function=18,
    published=Path(__file__).with_name("published.csv"),
)


def _function_number(given: object) -> int:
    typed = given.strip().lower().removeprefix("f").lstrip("0") if isinstance(given, str) else given
    for number in FUNCTIONS:
        if typed in (number, str(number)):
            return number
    cause = "F2 was withdrawn from CEC 2017" if typed in (2, "2") else "CEC 2017 has no such one"
    raise InputError(f"{cause}. Choose 1, or 3 to 30")


def _official_dim(dim: int) -> int:
    if dim not in _DIMS:
        raise InputError("CEC 2017 is defined only in 10, 30, 50 and 100 dimensions")
    return dim


class CecFunction(Problem):
    """It holds only what it is called, so it can be pickled; the data stay in each process."""

    optimum: float
    is_pure = True

    def __init__(self, function: int, dim: int, seed: int | None = None) -> None:
        self.function = _function_number(function)
        super().__init__([_BOX] * _official_dim(dim))
        self.optimum = 100.0 * self.function
        self.suite = SUITE if seed is None else replace(SUITE, published=None)
        self._instance = (self.function, dim, seed)

    @property
    def components(self) -> tuple[Component, ...]:
        return _components(*self._instance)

    def _value(self, points: Array) -> Array:
        return _compiled(*self._instance, self.optimum).value(points)

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        return _compiled(*self._instance, self.optimum).value_and_gradient(points)

    def kernel(self) -> Kernel:
        return _compiled(*self._instance, self.optimum).kernel

    def tensorflow_form(self) -> Callable[[Any], Any]:
        from optlearn.problems.cec17.tensorflow_form import tensorflow_form

        return tensorflow_form(self.components, self.optimum)

    def describe(self) -> Mapping[str, Any]:
        name = title(self.function)
        return {"function": self.function, "dim": self.dim, "title": name, "optimum": self.optimum}


@lru_cache(maxsize=128)
def _components(function: int, dim: int, seed: int | None) -> tuple[Component, ...]:
    frames = official_frames(function, dim)
    if seed is not None:
        rng = np.random.default_rng([function, dim, seed])
        frames = [redraw(frame, rng) for frame in frames]
    return tuple(map(assemble, parts(function), frames))


@lru_cache(maxsize=128)
def _compiled(function: int, dim: int, seed: int | None, optimum: float) -> "CompiledForm":
    from optlearn.problems.cec17.compiled import CompiledForm  # checking settings needs no numba

    return CompiledForm(_components(function, dim, seed), optimum)


def cec17(
    function: Annotated[int, BeforeValidator(_function_number)],
    dim: Annotated[int, AfterValidator(_official_dim)] = 30,
) -> CecFunction:
    """The CEC 2017 suite on its official data: F1 and F3 to F30, in 10, 30, 50 or 100 variables."""
    return CecFunction(function, dim)


cec17.axes = {"function": list(FUNCTIONS)}  # type: ignore[attr-defined]


def fresh_instance(function: int, dim: int, seed: int) -> CecFunction:
    """The same formula on random shifts, rotations and shuffles, for tuning off the test set."""
    return CecFunction(function, dim, seed)
