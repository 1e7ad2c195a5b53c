"""IOHprofiler's pseudo-Boolean suite (Doerr et al. 2020), computed by the package ioh."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.space import Space
from optlearn.core.suite import Suite
from optlearn.core.traits import declare
from optlearn.core.variables import MAX_SIZE, Variables
from optlearn.problems.numbering import Numbering

_NUMBERING = Numbering("PBO", range(1, 26))
_ONE_MAX, _TRAP, _TRAP_BLOCK = 1, 24, 5
_ON_A_SQUARE = (20, 21, 23)

# Each instance scales and shifts the values, so instances are no repeats of one problem.
_SUITE = Suite(title="PBO", key="pbo", pooled=(), budget_per_dim=100, gap=1e-8, resolution=1e-8)


class PboFunction(Problem):
    """It holds only its numbers, so it can be pickled; ioh's object stays in each process."""

    suite = _SUITE
    is_pure = True

    def __init__(self, function: int, dim: int, instance: int) -> None:
        if function in _ON_A_SQUARE and math.isqrt(dim) ** 2 != dim:
            raise InputError(f"F{function} lies on a grid, so 'dim' must be a square, not {dim}")
        if function == _TRAP and dim % _TRAP_BLOCK:
            raise InputError(f"F{function} has blocks, so 'dim' must be a multiple of 5, not {dim}")
        super().__init__(Space(Variables({"x": {"type": "binary", "size": dim}})))
        self.function, self.instance = function, instance
        self.aim_at(_optimum(function, dim, instance), maximize=True)

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        function = _ioh(self.function, self.dim, self.instance)
        rows = self.space.decode(points).astype(np.intc)
        return Evaluations(points, -np.array(function(rows) if len(rows) else [], dtype=float))

    def describe(self) -> Mapping[str, Any]:
        title = _ioh(self.function, self.dim, self.instance).meta_data.name
        return {"function": self.function, "instance": self.instance, "title": title}


@lru_cache(maxsize=128)
def _ioh(function: int, dim: int, instance: int) -> Any:
    import ioh

    return ioh.get_problem(function, instance, dim, ioh.ProblemClass.PBO)


def _optimum(function: int, dim: int, instance: int) -> float | None:
    """ioh 0.4 misstates F22's on every instance but the first. So the first's is scaled and
    shifted as OneMax's is, whose optimum on that instance is its number of bits."""
    one, two = (_ioh(_ONE_MAX, bits, instance).optimum.y for bits in (1, 2))
    plain = _ioh(function, dim, 1).optimum.y
    return one + (plain - 1) * (two - one) if math.isfinite(plain) else None


@declare(axes={"function": _NUMBERING.functions}, libraries={"ioh": "pip install ioh"})
def pbo(
    function: Annotated[int, BeforeValidator(_NUMBERING.function)],
    dim: Annotated[int, Field(ge=5, le=MAX_SIZE)] = 100,
    instance: Annotated[int, Field(ge=1, le=100)] = 1,
) -> PboFunction:
    """IOHprofiler's PBO suite: F1 to F25, which are functions of bits, and are maximised.

    Instances 2 to 50 invert some of the bits, and 51 to 100 shuffle them.
    """
    return PboFunction(function, dim, instance)
