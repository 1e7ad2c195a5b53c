"""A whole jSO run at D = 30 against minionpy's C++ jSO, each on its own CEC 2017 functions."""

from collections.abc import Callable, Iterator
from statistics import geometric_mean

import minionpy
from threadpoolctl import threadpool_limits
from timing import cpu_seconds, print_table

from optlearn.core.optimizer import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.population.shade import JSO
from optlearn.problems.cec17.problem import cec17

DIM, BUDGET = 30, 300_000


def peer_run(function: int) -> Callable[[], None]:
    peer = minionpy.CEC2017Functions(function, DIM)
    # Without these tolerances minionpy stops early on a function that it has solved.
    options = {"population_size": JSO().first_size(DIM), "x_tol": 0.0, "f_tol": -1.0}

    def run_peer() -> None:
        rival = minionpy.jSO(peer, peer.bounds, maxevals=BUDGET, seed=1, options=options)
        if (spent := rival.optimize().nfev) < 0.99 * BUDGET:
            raise RuntimeError(f"minionpy stopped after {spent} evaluations")

    return run_peer


def measure(function: int) -> tuple[float, float]:
    problem = cec17(function=function, dim=DIM)
    Solver(JSO(), Stop(budget=2000)).solve(problem)  # compiles
    solver = Solver(JSO(), Stop(budget=BUDGET))
    ours, theirs = cpu_seconds(lambda: solver.solve(problem), peer_run(function), repeats=3)
    return ours, theirs


def rows() -> Iterator[list[object]]:
    ratios = []
    for function in (1, 5, 10, 21):
        ours, theirs = measure(function)
        ratios.append(theirs / ours)
        yield [f"F{function}", ours, theirs, ratios[-1]]
    yield ["geometric mean", "", "", geometric_mean(ratios)]


if __name__ == "__main__":
    with threadpool_limits(1):
        header = ["function", "optlearn (s)", "minionpy (s)", "times faster"]
        print_table(f"jSO, one run of {BUDGET:,} evaluations at D = {DIM}", header, rows())
