"""A problem to rehearse on. Any will do, as a compiled loop calls a problem by its address."""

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
    return Objective(_Bowl([(-1, 1)]), Stop(), np.zeros(1), 0.0)
