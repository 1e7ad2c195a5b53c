"""SGDE against L-SHADE at a small budget, and the baselines' own work for each evaluation."""

from collections.abc import Iterator

import numpy as np
from timing import cpu_seconds, print_table

from optlearn.core.optimizer import Optimizer
from optlearn.core.problem import Problem
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.population.bee_colony import IFABC
from optlearn.optimizers.population.cmaes import CMAES
from optlearn.optimizers.population.sgde import SGDE
from optlearn.optimizers.population.shade import LSHADE
from optlearn.problems.protein.problem import protein
from optlearn.problems.protein.published import PAPER_CHAINS

CHAINS = list(PAPER_CHAINS)[:10]
SMALL_BUDGET, LARGE_BUDGET = 2000, 100_000
RUNS = 30


def mean_energy(optimizer: Optimizer, problem: Problem) -> float:
    solvers = [Solver(optimizer, Stop(budget=SMALL_BUDGET), seed=run) for run in range(RUNS)]
    return float(np.mean([solver.solve(problem).best for solver in solvers]))


def energies() -> Iterator[tuple[object, ...]]:
    for chain in CHAINS:
        ours, theirs = (mean_energy(each, protein(chain)) for each in (SGDE(), LSHADE()))
        yield chain, ours, theirs, "SGDE" if ours < theirs else "L-SHADE"


def own_microseconds(optimizer: Optimizer, problem: Problem, budget: int) -> float:
    """A run's time, less that of evaluating as many points in one batch."""
    points = np.random.default_rng(0).uniform(*problem.bounds.T, (budget, problem.dim))
    run, evaluation = cpu_seconds(
        lambda: Solver(optimizer, Stop(budget=budget)).solve(problem),
        lambda: problem.value(points),
        repeats=2,
    )
    return 1e6 * (run - evaluation) / budget


def own_work(problem: Problem) -> Iterator[tuple[object, ...]]:
    for each in (LSHADE(), IFABC(), SGDE(), CMAES()):
        yield (
            each.label,
            *(own_microseconds(each, problem, n) for n in (SMALL_BUDGET, LARGE_BUDGET)),
        )


def main() -> None:
    print_table(
        f"Mean energy of {RUNS} runs of {SMALL_BUDGET:,} evaluations",
        ["chain", "SGDE", "L-SHADE", "lower"],
        energies(),
    )
    print_table(
        f"Own work on {CHAINS[-1]}: microseconds an evaluation",
        ["optimizer", f"budget {SMALL_BUDGET:,}", f"budget {LARGE_BUDGET:,}"],
        own_work(protein(CHAINS[-1])),
    )


if __name__ == "__main__":
    main()
