"""What all local methods share: where they start, and starting again."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.objective import Objective

# Why a descent ended by itself.
CONVERGED, STALLED, NOT_FINITE = "converged", "stalled", "not_finite"

_START_ATTEMPTS = 100
_RESTART_PATIENCE = 100


@dataclass(frozen=True, kw_only=True)
class LocalMethod(ABC):
    restarts: bool = False

    @property
    def needs_budget(self) -> bool:
        return self.restarts

    @abstractmethod
    def descend(self, objective: Objective, point: Array) -> str:
        """Go downhill from a point, and say why that ended. The objective keeps the best."""

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str:
        if self.restarts:
            return self._spend_budget(objective, rng)
        point = objective.start
        for _ in range(_START_ATTEMPTS):
            reason = self.descend(objective, point)
            if objective.best_value < math.inf:
                break
            point = objective.problem.draw_start(rng)
        return reason

    def _spend_budget(self, objective: Objective, rng: np.random.Generator) -> str:
        point, spent = objective.start, -1.0
        while spent < objective.cost:
            spent = objective.cost
            with objective.share(objective.remaining) as part:
                # A small gradient ends this descent, not the run.
                small = objective.stop.gradient_norm
                part.stop = replace(part.stop, gradient_norm=small, patience=_RESTART_PATIENCE)
                self.descend(part, point)
            point = objective.problem.draw_start(rng)
        return "budget"
