"""Graduated optimization: follow the minimum of a blurred function as the blur is taken away."""

import itertools
import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.hybrid.local_search import descend
from optlearn.optimizers.hybrid.smoothing import smoothed_descent

_FIRST_SPREAD, _LAST_SPREAD = 1 / 3, 0.02  # of the box
_STAGES = 12
_TRAVEL = 2.0  # spreads a stage: longer steps leave more noise in the average
_POLISH = 0.3  # the most of a stage's budget that L-BFGS may take


@dataclass(frozen=True)
class Graduated:
    """Follows the mean gradient of a shrinking cloud of points, and polishes with L-BFGS."""

    needs: ClassVar = Needs(budget=True)
    revision: ClassVar[int] = 2

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        mean = objective.start
        schedule = itertools.pairwise(np.geomspace(_FIRST_SPREAD, _LAST_SPREAD, _STAGES + 1))
        for stage, spreads in enumerate(schedule):
            cost = objective.remaining / (_STAGES - stage + 1)  # one part is for the last polish
            mean = smoothed_descent(objective, rng, mean, spreads, _TRAVEL, (1 - _POLISH) * cost)
            descend(objective, mean, _rows(objective, _POLISH * cost))
            objective.end_iteration()
        descend(objective, objective.best.point, _rows(objective, objective.remaining))


def _rows(objective: Objective, cost: float) -> int:
    return max(1, math.ceil(cost / objective.account.row_cost))
