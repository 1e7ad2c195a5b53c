"""How fast should a new head learn, and how should an ensemble seed SGDE?

Nothing here is a reported problem: the functions have fresh shifts and rotations, and the chains
are random.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from timing import print_table

from optlearn.base.arrays import Array
from optlearn.base.settings import Spec
from optlearn.core.problem import Problem
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Outcome, Solver
from optlearn.core.source import SourceRun
from optlearn.core.stop import Stop
from optlearn.nas import frozen
from optlearn.nas.engines.native_adam import Dense
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.problem import CecFunction
from optlearn.problems.protein.problem import protein

FUNCTIONS = (1, 5, 10)
MEMBERS = 4
RUNS = 3
STRIDES = (2.0, 8.0, 32.0)
SEEDINGS = ((25, 6), (100, 6), (100, 24))  # steps of retraining, and points handed on
SCHEMES = ("bagging", "stacking", "hybrid")


def solve(
    problem: Problem, budget: int, seed: int, sources: Sequence[SourceRun], name: str, **given: Any
) -> Outcome:
    optimizer = OPTIMIZERS.create(name, **given)
    return Solver(optimizer, Stop(budget=budget), 0, seed, sources=sources).solve(problem)


def search(problem: Problem, name: str, budget: int, seed: int) -> SourceRun:
    found = solve(problem, budget, seed, (), "nas")
    return SourceRun(Spec(name), seed, found.best, found.cost, found.point, found.artifacts)


def constant_rate(rate: float) -> AbstractContextManager[Any]:
    """Undo the scaling and the decay of the heads' rate."""
    update = Dense.update

    def plain(layer: Dense, slope: Array, _: float) -> None:
        update(layer, slope, rate * float(np.abs(layer._input).sum()))

    return patch.object(Dense, "update", plain)


def head_rows() -> Iterator[list[object]]:
    for function in FUNCTIONS:
        small, large = (CecFunction(CEC17, function, dim, seed=1) for dim in (30, 50))
        sources = [search(small, "fresh", 300_000, seed) for seed in range(MEMBERS)]
        for name in ("nas1", "bagging", "stacking"):
            gaps = []
            for rule in [
                constant_rate(0.001),
                *(patch.object(frozen, "STRIDE", s) for s in STRIDES),
            ]:
                with rule:
                    runs = [solve(large, 1000, seed, sources, name) for seed in range(RUNS)]
                gaps.append(float(np.median([run.gap for run in runs])))
            yield [f"F{function}", name, *gaps]


def seeding_rows() -> Iterator[list[object]]:
    rng = np.random.default_rng(1)

    def chain(length: int) -> Problem:
        return protein("".join(rng.choice(["A", "B"], length)))

    sources = [search(chain(n), f"chain {n}", 100_000, n) for n in range(14, 24)]
    unseen = [chain(length) for length in (25, 26, 27, 28, 29) * 12]

    def median_energy(name: str, **given: Any) -> float:
        runs = (solve(problem, 2000, i, sources, name, **given) for i, problem in enumerate(unseen))
        return float(np.median([run.best for run in runs]))

    yield ["none", *[median_energy("sgde")] * len(SEEDINGS)]
    for scheme in SCHEMES:
        seeded = partial(median_energy, "seeded", ensemble=scheme)
        yield [scheme, *(seeded(steps=steps, starts=starts) for steps, starts in SEEDINGS)]


def main() -> None:
    header = ["function", "method", "rate 0.001", *(f"stride {s:g}" for s in STRIDES)]
    print_table("Median gap at D = 50 after 1,000 evaluations", header, head_rows())
    header = ["ensemble", *(f"{steps} steps, {starts} starts" for steps, starts in SEEDINGS)]
    print_table("SGDE's median energy on 60 chains after 2,000 evaluations", header, seeding_rows())


if __name__ == "__main__":
    main()
