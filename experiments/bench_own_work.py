"""What optimizers themselves cost on a cheap function, each beside a peer."""

import time
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import cmaes
import numpy as np
import scipy.optimize
from timing import cpu_seconds, print_table

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop

DIM, BUDGET = 30, 30_000
F5 = optlearn.problem("cec17", function=5, dim=DIM)


def scipy_restarts() -> None:
    rng, spent = np.random.default_rng(0), 0

    def evaluate(x: np.ndarray) -> tuple[float, np.ndarray]:
        values, gradients = F5.value_and_gradient(x)
        return values[0], gradients[0]

    while spent < BUDGET:
        start = rng.uniform(*F5.bounds.T)
        spent += scipy.optimize.minimize(evaluate, start, jac=True, bounds=F5.bounds).nfev


def library_cmaes() -> None:
    rival = cmaes.CMA(np.zeros(DIM), 40.0, bounds=F5.bounds, seed=0)
    for _ in range(BUDGET // rival.population_size):
        points = [rival.ask() for _ in range(rival.population_size)]
        rival.tell(list(zip(points, F5.value(points), strict=True)))
        if rival.should_stop():
            rival = cmaes.CMA(np.zeros(DIM), 40.0, bounds=F5.bounds, seed=0)


def evaluation_rows() -> Iterator[list[object]]:
    for entry, peer_name, peer in [
        ({"name": "lbfgs", "restarts": True}, "scipy's L-BFGS-B", scipy_restarts),
        ({"name": "cmaes"}, "the library cmaes", library_cmaes),
    ]:
        ours = partial(optlearn.minimize, F5, entry, budget=BUDGET, gradient_cost=0)
        mine, theirs = (1e6 * each / BUDGET for each in cpu_seconds(ours, peer, repeats=3))
        yield [f"`{entry['name']}`", mine, peer_name, theirs, theirs / mine]


def untangle_rows() -> Iterator[list[object]]:
    ratios = {}
    for function in (1, 4, 5, 10, 12, 16, 20, 24, 30):
        problem = optlearn.problem("cec17", function=function, dim=DIM)
        entries = ({"name": "untangle", "gradient": False}, "lsrtde")
        runs = [partial(optlearn.minimize, problem, each, budget=10_000 * DIM) for each in entries]
        ours, theirs = cpu_seconds(*runs, repeats=2)
        ratios[function] = ours / theirs
    worst = max(ratios, key=ratios.__getitem__)
    yield [geometric_mean(ratios.values()), f"{ratios[worst]:.3g} (F{worst})"]


def proposal_rows() -> Iterator[list[object]]:
    problem = optlearn.problem("cec17", function=4, dim=10)
    for entry in ({"name": "surrogate"}, {"name": "optuna", "algorithm": "TPE"}):
        times: list[float] = []

        def value(x: np.ndarray, times: list[float] = times) -> float:
            times.append(time.process_time())
            return problem.value(x)[0]

        optlearn.minimize(optlearn.from_function(value, problem.bounds), entry, budget=520)
        pauses = np.diff(times[-40:])
        yield [f"`{entry['name']}`", pauses.mean(), pauses.max()]


def recording_rows() -> Iterator[list[object]]:
    """`count_iteration` is `end_iteration` less all that recording added to it."""
    calls, point = 200_000, np.zeros(DIM)
    objective = Objective(F5, Stop(budget=BUDGET), point)
    adam = partial(optlearn.minimize, F5, "adam", budget=BUDGET, gradient_cost=0)
    offered, counted, run = cpu_seconds(
        lambda: [objective.end_iteration(1.0, point=point, value=1.0) for _ in range(calls)],
        lambda: [objective.count_iteration(1.0) for _ in range(calls)],
        adam,
        repeats=3,
    )
    added, iteration = (offered - counted) / calls, run / adam().nit
    yield [1e6 * added, 1e6 * iteration, f"{added / iteration:.1%}"]


if __name__ == "__main__":
    print_table(
        f"Microseconds an evaluation on F5 at D = {DIM}, with restarts and the function's own time",
        ["optimizer", "ours", "peer", "the peer's", "times as fast"],
        evaluation_rows(),
    )
    print_table(
        f"The time of `untangle` over that of `lsrtde`, on nine functions at D = {DIM}",
        ["geometric mean", "most"],
        untangle_rows(),
    )
    print_table(
        "Seconds to propose a point, near 500 evaluations at D = 10",
        ["optimizer", "mean", "most"],
        proposal_rows(),
    )
    print_table(
        "Recording, when it is off: microseconds",
        ["added to an iteration", "an iteration of `adam` on F5", "share"],
        recording_rows(),
    )
