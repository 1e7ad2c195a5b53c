"""Moves that compete for a budget."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.hybrid.smoothing import smoothed_descent

_NEGLIGIBLE = 1e-12  # a relative gain that may be only rounding
_SMOOTHING_COST_PER_DIM = 100
_TRAVEL = 12.0  # spreads: far enough to cross the box in one short descent

Found = tuple[Array, float]  # a point and its value


class BaseMoves(ABC):
    """Ways to improve on the best point. Each ends in a descent.

    Nothing says which scale suits a function, so every move draws its own, as a part of the box.
    """

    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective, self._rng = objective, rng
        self._width = np.ptp(objective.bounds, axis=1)

    @abstractmethod
    def descend(self, point: Array, ceiling: float = math.inf) -> Found:
        """It may give up where it seems unlikely to get below `ceiling`."""

    def hop(self) -> None:
        """Shake some of the coordinates."""
        (point, record), dim = self._best, self._objective.dim
        chosen = self._rng.permutation(dim) < self._scale(1, dim)
        self.descend(np.where(chosen, self._near(point, self._scale(0.02, 0.5)), point), record)

    def smooth(self) -> None:
        point, record = self._best
        self.descend(self._smoothed(point, self._scale(0.003, 0.1), fall=4), record)

    def smooth_finely(self) -> None:
        """For kinks and fine roughness, at which a descent stalls."""
        point, record = self._best
        self.descend(self._smoothed(point, self._scale(1e-8, 0.003), fall=100), record)

    @property
    def _best(self) -> Found:
        return self._objective.best.point, self._objective.best.value

    def _smoothed(self, point: Array, spread: float, fall: float) -> Array:
        objective, spreads = self._objective, (spread, spread / fall)
        cost = min(_SMOOTHING_COST_PER_DIM * objective.dim, objective.remaining / 2)
        return smoothed_descent(objective, self._rng, point, spreads, _TRAVEL, cost)

    def _near(self, point: Array, spread: float) -> Array:
        return self._rng.normal(point, spread * self._width)

    def _scale(self, least: float, most: float) -> float:
        return math.exp(self._rng.uniform(math.log(least), math.log(most)))


def contest(objective: Objective, moves: Sequence[Callable[[], object]], patience: float) -> None:
    """Make moves until `patience` is spent with no record.

    A move's share of the cost is proportional to one more than the records that it has set.
    """
    spent, weights = np.zeros(len(moves)), np.ones(len(moves))
    last_record = objective.cost
    while objective.cost - last_record < patience:
        chosen = int((spent / weights).argmin())
        cost, record = objective.cost, objective.best.value
        moves[chosen]()
        spent[chosen] += max(1, objective.cost - cost)
        if is_gain(record, objective.best.value):
            weights[chosen] += 1
            last_record = objective.cost
        objective.end_iteration()


def is_gain(before: float, after: float) -> bool:
    return after + _NEGLIGIBLE * abs(after) < before
