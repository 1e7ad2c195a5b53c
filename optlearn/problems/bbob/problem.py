"""BBOB as a registered problem.

best2009.csv has the expected running times of COCO's reference algorithm "best 2009", from cocopp
2.9.1: for each function, dimension and target, that of the workshop's fastest entry, or
infinity if none got there.
"""

import csv
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.suite import Suite
from optlearn.core.traits import declare
from optlearn.problems.numbering import Numbering

_TITLES = (
    *("Sphere", "Separable ellipsoid", "Separable Rastrigin", "Bueche-Rastrigin", "Linear slope"),
    *("Attractive sector", "Step ellipsoid", "Rosenbrock", "Rotated Rosenbrock"),
    *("Ellipsoid", "Discus", "Bent cigar", "Sharp ridge", "Different powers"),
    *("Rastrigin", "Weierstrass", "Schaffer F7", "Ill-conditioned Schaffer F7"),
    *("Griewank-Rosenbrock", "Schwefel", "Gallagher 101 peaks", "Gallagher 21 peaks"),
    *("Katsuura", "Lunacek bi-Rastrigin"),
)
# COCO ends the whole process on a number that it does not know, so none may reach it.
_NUMBERING = Numbering("BBOB", range(1, len(_TITLES) + 1), dims=(2, 3, 5, 10, 20, 40))
# Its seed is 10,000 times the instance, and must fit a C long on every system.
_LAST_INSTANCE = 100_000
_USUAL_INSTANCES = (*range(1, 6), *range(71, 81))
_BOX = (-5.0, 5.0)

# BBOB fixes no budget, and its repeats are the instances.
_SUITE = Suite(title="BBOB", key="bbob", gap=1e-8, resolution=1e-8)


def _checked_instance(instance: int) -> int:
    if not 1 <= instance <= _LAST_INSTANCE:
        raise InputError(f"BBOB's instances are 1 to {_LAST_INSTANCE:,}")
    return instance


class BbobFunction(Problem):
    """It holds only its numbers, so it can be pickled; COCO's object stays in each process."""

    suite = _SUITE
    is_pure = True

    def __init__(self, function: int, dim: int, instance: int) -> None:
        super().__init__([_BOX] * _NUMBERING.dim(dim))
        self.function, self.instance = _NUMBERING.function(function), _checked_instance(instance)
        self.optimum = float(_coco(self.function, dim, instance).best_value())

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        # COCO asks for memory that it may write to.
        rows, function = (
            np.require(points, requirements=["C", "W"]),
            _coco(self.function, self.dim, self.instance),
        )
        return Evaluations(points, function(rows) if len(rows) else np.empty(0))

    def describe(self) -> Mapping[str, Any]:
        times = _best_of_2009()[self.function, self.dim]
        return {
            "function": self.function,
            "dim": self.dim,
            "instance": self.instance,
            "title": _TITLES[self.function - 1],
            "reference_ert": {
                "source": "the best entry of BBOB 2009 for each target, from cocopp 2.9.1",
                "targets": list(times),
                "evaluations": [each if each < np.inf else None for each in times.values()],
            },
        }


@lru_cache(maxsize=128)
def _coco(function: int, dim: int, instance: int) -> Any:
    from cocoex import BareProblem

    return BareProblem("bbob", function, dim, instance)


@cache
def _best_of_2009() -> dict[tuple[int, int], dict[float, float]]:
    """By function and dimension, the evaluations to each target."""
    with Path(__file__).with_name("best2009.csv").open(encoding="utf-8", newline="") as file:
        (_, _, *targets), *rows = csv.reader(file)
    return {
        (int(function), int(dim)): dict(zip(map(float, targets), map(float, times), strict=True))
        for function, dim, *times in rows
    }


@declare(
    axes={"function": _NUMBERING.functions, "instance": _USUAL_INSTANCES},
    libraries={"coco-experiment": "pip install coco-experiment"},
)
def bbob(
    function: Annotated[int, BeforeValidator(_NUMBERING.function)],
    dim: Annotated[int, AfterValidator(_NUMBERING.dim)] = 10,
    instance: Annotated[int, AfterValidator(_checked_instance)] = 1,
) -> BbobFunction:
    """COCO's BBOB suite: F1 to F24, in 2, 3, 5, 10, 20 or 40 variables, without gradients.

    An experiment that names no instance takes the usual 15: 1 to 5 and 71 to 80.
    """
    return BbobFunction(function, dim, instance)
