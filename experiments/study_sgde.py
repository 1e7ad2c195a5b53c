"""What each part of SGDE contributes at a small budget, on problems that no table reports."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
from timing import print_table

from optlearn.base.arrays import Array
from optlearn.core.optimizer import Optimizer
from optlearn.core.problem import Problem
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.population import sgde
from optlearn.optimizers.population.cmaes import CMAES
from optlearn.optimizers.population.shade import LSHADE
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.problem import CecFunction
from optlearn.problems.protein.problem import protein

BUDGET, RUNS = 2000, 15
LENGTHS = (13, 15, 17, 19, 20, 21, 23, 25)
FUNCTIONS = ((1, 30), (4, 10), (5, 30), (7, 10), (10, 30), (12, 10), (16, 30), (21, 10))


def bests(optimizer: Optimizer, problems: Sequence[Problem]) -> Array:
    """(problem, run): the best value, less the optimum where that is known."""
    solvers = [Solver(optimizer, Stop(budget=BUDGET), seed=run) for run in range(RUNS)]
    return np.array([[s.solve(p).best - (p.optimum or 0) for s in solvers] for p in problems])


def mean_and_error(scores: Array) -> str:
    error = np.sqrt(scores.var(axis=1, ddof=1).mean() / scores.size)
    return f"{scores.mean():.2f} ± {error:.2f}"


def rows() -> Iterator[tuple[str, str, str]]:
    rng = np.random.default_rng(0)
    chains = [protein("".join(rng.choice(["A", "B"], length))) for length in LENGTHS]
    functions = [CecFunction(CEC17, function, dim, seed=2) for function, dim in FUNCTIONS]
    blind = patch.object(sgde.Surrogate, "predict_ranks", lambda _, x: rng.random(len(x)))
    variants = {
        "SGDE": (sgde.SGDE(), nullcontext()),
        "without the surrogate": (sgde.SGDE(), blind),
        "without breeding": (sgde.SGDE(), patch.object(sgde.GenePool, "breed", lambda _: None)),
        "without CMA-ES": (sgde.SGDE(), patch.object(sgde._Search, "_assist", lambda _: None)),
        "L-SHADE": (LSHADE(), nullcontext()),
        "CMA-ES": (CMAES(), nullcontext()),
    }
    for name, (optimizer, change) in variants.items():
        with change:
            energies, errors = bests(optimizer, chains), bests(optimizer, functions)
        yield name, mean_and_error(energies), mean_and_error(np.log10(np.maximum(errors, 1e-8)))


if __name__ == "__main__":
    header = ["method", "energy of random chains", "log10 error on fresh CEC instances"]
    print_table(f"Means and standard errors after {BUDGET:,} evaluations", header, rows())
