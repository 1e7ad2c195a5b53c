"""Time for `lbfgs` and for scipy's L-BFGS-B to train one MLP on USPS to a given loss.

USPS in the environment names your copy of the set. Without it, the set is downloaded.
"""

import os
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from timing import cpu_seconds, print_table

import optlearn
from optlearn.base.arrays import Array
from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec
from optlearn.core.problem import Problem
from optlearn.core.registry import DATASETS
from optlearn.learning.training import load_dataset, training_problem

MODEL = Spec("mlp", {"hidden": 64, "softmax": True})
LOSSES = (1e-2, 3e-3, 1e-3)
SEEDS = range(5)


def ours(problem: Problem, loss: float) -> list[OptimizeResult]:
    return [optlearn.minimize(problem, "lbfgs", gap=loss, seed=seed) for seed in SEEDS]


def theirs(problem: Problem, loss: float) -> list[OptimizeResult]:
    def evaluate(weights: Array) -> tuple[float, Array]:
        values, gradients = problem.value_and_gradient(weights[None])
        return values[0], gradients[0]

    def stop_at_loss(intermediate_result: OptimizeResult) -> None:
        if intermediate_result.fun <= loss:
            raise StopIteration

    solve = partial(minimize, evaluate, jac=True, method="L-BFGS-B", callback=stop_at_loss, tol=0)
    return [solve(problem.space.draw_start(Instance(seed).rng("start"))) for seed in SEEDS]


def rows() -> Iterator[list[object]]:
    dataset = load_dataset(DATASETS.spec("usps", {"path": os.environ.get("USPS") or None}))
    problem = training_problem(dataset, 0, MODEL, Spec("mse"), Instance())
    problem.optimum = 0.0  # so that `gap` is a loss to stop at
    for loss in LOSSES:
        calls = [partial(train, problem, loss) for train in (ours, theirs)]
        results = [call() for call in calls]
        reached = [f"{sum(run.fun <= loss for run in runs)} of {len(runs)}" for runs in results]
        values = [float(np.mean([run.nfev for run in runs])) for runs in results]
        mine, peer = (seconds / len(SEEDS) for seconds in cpu_seconds(*calls, repeats=2))
        yield [loss, *reached, *values, mine, peer, peer / mine]


if __name__ == "__main__":
    pairs = [f"{what}, {who}" for what in ("reached", "values", "s") for who in ("lbfgs", "scipy")]
    title = "MLP(64,SM) with MSE on USPS: means over the same starting weights"
    print_table(title, ["loss", *pairs, "times as fast"], rows())
