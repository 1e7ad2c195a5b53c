"""The yardsticks against which the CEC competitions measure an algorithm's time: T0 and T1."""

import math
import timeit
from collections.abc import Callable
from functools import cache

import numpy as np

from optlearn.core.problem import Problem

_PASSES = 1_000_000
_BATCHES, _BATCH = 100, 100


def timing(problem: Problem) -> dict[str, dict[str, float]]:
    """An artifact for a suite's timed function: the seconds of one pass and of one evaluation."""
    timed = problem.suite and problem.suite.timed_function
    if timed is None or problem.costly or problem.describe().get("function") != timed:
        return {}
    low, high = problem.bounds.T
    points = np.random.default_rng(0).uniform(low, high, (_BATCH, problem.dim))
    batch = _least_seconds(lambda: [problem.value(points) for _ in range(_BATCHES)])
    return {"timing": {"pass": _pass_seconds(), "evaluation": batch / (_BATCHES * _BATCH)}}


@cache
def _pass_seconds() -> float:
    from optlearn.machine.jit import jit  # a run on the user's own function needs no numba

    loop = jit(_test_loop)
    return _least_seconds(lambda: loop(_PASSES)) / _PASSES


def _least_seconds(work: Callable[[], object]) -> float:
    """Of two tries, as the first may compile."""
    return min(timeit.repeat(work, number=1, repeat=2))


def _test_loop(passes: int) -> float:
    x = 0.55
    for _ in range(passes):
        x = x + x
        x = x / 2
        x = x * x
        x = math.sqrt(x)
        x = math.log(x)
        x = math.exp(x)
        x = x / (x + 2)
    return x
