"""Whole runs at D = 30 against minionpy's C++ ports, each on its own CEC 2017 functions."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import geometric_mean

import minionpy
from timing import cpu_seconds, print_table

import optlearn

DIM, BUDGET, SHORT_BUDGET = 30, 300_000, 20_000
FUNCTIONS = (1, 5, 10, 21)
# The peer, and the first population of both. minionpy has only NL-SHADE-LBC's predecessor.
PEERS = {
    "jso": ("jSO", 466),
    "lsrtde": ("LSRTDE", 600),
    "rdex": ("RDEX", 540),
    "nlshade_lbc": ("NLSHADE_RSP", 690),
}


def peer_run(name: str, function: int, budget: int = BUDGET) -> Callable[[], None]:
    (algorithm, size), peer = PEERS[name], minionpy.CEC2017Functions(function, DIM)
    # Without these tolerances minionpy stops early on a function that it has solved.
    options = {"population_size": size, "x_tol": 0.0, "f_tol": -1.0}

    def run_peer() -> None:
        rival = getattr(minionpy, algorithm)(
            peer, peer.bounds, maxevals=budget, seed=1, options=options
        )
        # Its RDEx can end 2% short, which counts in its favour. Much more would void the ratio.
        if (spent := rival.optimize().nfev) < 0.9 * budget:
            raise RuntimeError(f"minionpy stopped after {spent} evaluations")

    return run_peer


@contextmanager
def silenced() -> Iterator[None]:
    """C++ prints past sys.stdout."""
    kept, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)


def wrapper_share(name: str) -> float:
    """From short runs on all 30 functions, called from Python and by minionpy's C++ driver."""
    algorithm, size = PEERS[name]
    terms = {"algo": algorithm, "popsize": size, "max_evals": SHORT_BUDGET, "dump_results": False}
    with silenced():
        wrapped, native = cpu_seconds(
            lambda: [peer_run(name, function, SHORT_BUDGET)() for function in range(1, 31)],
            partial(minionpy.run_benchmark, "cec", dimension=DIM, **terms),
            repeats=2,
        )
    return 1 - native / wrapped


def measure(name: str, function: int) -> list[float]:
    problem = optlearn.problem("cec17", function=function, dim=DIM)
    ours = partial(optlearn.minimize, problem, {"name": name, "population": PEERS[name][1]})
    ours(budget=2000)  # compiles
    return cpu_seconds(partial(ours, budget=BUDGET), peer_run(name, function), repeats=2)


def rows() -> Iterator[list[object]]:
    for name, (peer, _) in PEERS.items():
        ours, theirs = zip(*(measure(name, function) for function in FUNCTIONS), strict=True)
        least = min(their / our for our, their in zip(ours, theirs, strict=True))
        our, their = geometric_mean(ours), geometric_mean(theirs)
        yield [f"`{name}`", peer, our, their, their / our, least, f"{wrapper_share(name):.0%}"]


if __name__ == "__main__":
    print_table(
        f"A run of {BUDGET:,} evaluations at D = {DIM}: geometric means over F1, F5, F10 and F21",
        ["optimizer", "peer", "ours (s)", "peer (s)", "times as fast", "least", "peer's wrapper"],
        rows(),
    )
