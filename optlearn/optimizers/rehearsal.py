"""Tiny jobs that make a method's kernels compile, so that idle workers can share that work."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.stop import Stop


class _Bowl(Problem):
    has_gradient = True

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        return Evaluations(points, (points**2).sum(axis=1), gradients=2 * points)


def bowl() -> Objective:
    """Any problem will do, as a compiled loop calls it by its address."""
    return Objective(_Bowl([(-1, 1)]), Stop(), np.zeros(1), 0.0)


def descend() -> None:
    from optlearn.optimizers.hybrid import local_search  # numba is slow to import

    local_search.descend(bowl(), np.zeros(1), rows=1)


def hop() -> None:
    from optlearn.optimizers.hybrid.walk import Minimum, Walk

    Walk(bowl(), np.random.default_rng(0), 1.0).cool(Minimum(0.0, np.zeros(1)), 1.0, 1.0, 1)
