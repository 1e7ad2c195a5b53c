"""The planner as an optimizer, which evaluates what it proposes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base.settings import Count
from optlearn.core.evaluations import joined
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.bayesian.planner import MOST_ROWS, Planner

_DRAWS = 6  # about the fewest by which a run judges its design
_ROWS_A_POINT = 15  # a batch grows with the rows, as one more then changes the model little


@dataclass(frozen=True)
class Bayesian:
    """For up to a few hundred noisy, costly evaluations: Gaussian processes pick each point.

    It proposes `batch` points at once, by default as many as the problem runs in parallel, or one
    for every 15 that it has.
    """

    batch: Count | None = None

    needs: ClassVar = Needs(state_size=lambda dim: 20 * MOST_ROWS * dim)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str:
        seed, known, parallel = int(rng.integers(2**32)), objective.known, objective.parallel
        found, points = known.rows(~np.isnan(known.values)), known.points[np.isnan(known.values)]
        while True:
            if len(points):
                found = joined([found, objective.evaluate(points)])
                objective.end_iteration()
            planner = Planner(objective.space, found, objective.noisy, seed)
            # A model's design would not meet an equality as closely as a run demands.
            if planner.noisy and not found.equalities.size and (best := planner.best(_DRAWS)):
                objective.recommend(best.point)
            count = self.batch or parallel * max(1, len(found.values) // _ROWS_A_POINT // parallel)
            if not len(points := planner.propose(count, under_way=points[:0])):
                return "converged"  # every design has been tried
