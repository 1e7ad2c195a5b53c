"""Do the choice of batch size and early stopping help the search, as Rakhshani et al. say?

Each is taken from MAC in turn, at D = 30 with 300,000 evaluations and free gradients. Both act only
in screening, which is all of the paper's search, so the gaps are given after it and at the end.
Runs with one seed are a pair. The seeds are not those of configs/cec17_strategies.yaml.
"""

import math
from contextlib import nullcontext
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
from paired import compared
from study_transfer import solve
from timing import print_table

import optlearn
from optlearn.base.arrays import Array
from optlearn.nas import schedule
from optlearn.nas.schedule import Trainer, Training

FUNCTIONS, RUNS, DIM, BUDGET = (3, 5, 10), 15, 30, 300_000
SCREENED = 80_000  # just past screening's share, as its last candidate overruns that
SEARCHES: dict[str, dict[str, Any]] = {
    "MAC": {},
    "MAC at batch size 64": {"batch_sizes": [64]},
    "PNAS": {"strategy": "pnas"},
    "MAC without early stopping": {},
}
COMPARISONS = [
    ("PNAS", "MAC"),
    ("MAC at batch size 64", "MAC"),
    ("PNAS", "MAC at batch size 64"),
    ("MAC without early stopping", "MAC"),
]
_screen = Trainer.screen


def screen_in_full(trainer: Trainer, rows: float) -> Training:
    """It ends neither for want of progress, nor because the cloud has settled."""
    trainer._schedule = replace(trainer._schedule, settled=0.0)
    with patch.object(schedule, "_FIRST_RUNG", math.inf):
        yield from _screen(trainer, rows)


def measure(name: str, function: int, seed: int) -> tuple[float, float, int]:
    """The gap after screening and at the end, and the count of candidates."""
    problem = optlearn.problem("cec17", function=function, dim=DIM)
    with patch.object(Trainer, "screen", screen_in_full) if "without" in name else nullcontext():
        run = solve(problem, BUDGET, seed, (), "nas", **SEARCHES[name])
    early = run.trace[run.trace[:, 0] <= SCREENED, 1].min()
    return early - problem.optimum, run.best - problem.optimum, int(run.notes["candidates"])


def main() -> None:
    found = {
        name: np.array([[measure(name, f, seed) for seed in range(RUNS)] for f in FUNCTIONS])
        for name in SEARCHES
    }
    functions = [f"F{function}" for function in FUNCTIONS]
    for stage, when in enumerate(["after screening", "at the end"]):
        gaps = {name: np.maximum(runs[..., stage], 1e-8) for name, runs in found.items()}
        print_table(
            f"Median gaps of {RUNS} runs, {when}",
            ["search", *functions, "mean candidates"],
            ([name, *np.median(gaps[name], axis=1), found[name][..., 2].mean()] for name in gaps),
        )
        orders: list[Array] = [np.log10(gaps[one] / gaps[other]) for one, other in COMPARISONS]
        print_table(
            f"Ratios of the gaps {when}: geometric means, with 95% intervals",
            ["this", "over this", *functions, "all"],
            (
                [*names, *(compared(part, of_logarithms=True) for part in [*each, each.ravel()])]
                for names, each in zip(COMPARISONS, orders, strict=True)
            ),
        )


if __name__ == "__main__":
    main()
