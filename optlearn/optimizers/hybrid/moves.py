"""The moves of the memetic optimizer. Each leads from a point to the foot of an L-BFGS descent."""

import math
from collections.abc import Callable

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.hybrid.axes import scan, separating_axes
from optlearn.optimizers.hybrid.local_search import descend
from optlearn.optimizers.hybrid.smoothing import smoothed_descent

Found = tuple[Array, float]  # a point and its value
Move = Callable[[Array, float], Found]

_MOST_SCANNED = 300
_NEGLIGIBLE = 1e-12


def is_progress(before: float, after: float) -> bool:
    return after + _NEGLIGIBLE * abs(after) < before


class Moves:
    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective, self._rng = objective, rng
        self._width = np.ptp(objective.bounds, axis=1)
        self._can_scan = objective.dim <= _MOST_SCANNED

    def all(self) -> list[Move]:
        scans = [self.scan_far, self.scan_near, self.scan_coordinates] if self._can_scan else []
        return [*scans, self.hop, self.smooth, self.smooth_finely, self.explore]

    def polish(self, point: Array) -> Found:
        return descend(self._objective, point, 100 + 10 * self._objective.dim)

    def scan_far(self, point: Array, value: float) -> Found:
        return self._scan(point, value, self._scale(0.4, 1.2))

    def scan_near(self, point: Array, value: float) -> Found:
        return self._scan(point, value, self._scale(0.01, 0.4))

    def scan_coordinates(self, point: Array, value: float) -> Found:
        lines = np.diag(self._scale(1e-8, 1) * self._width)
        return self.polish(scan(self._objective, self._rng, point, value, lines))

    def hop(self, point: Array, value: float) -> Found:
        dim = self._objective.dim
        chosen = self._rng.permutation(dim) < self._scale(1, dim)
        return self.polish(np.where(chosen, self._near(point, self._scale(0.02, 0.5)), point))

    def smooth(self, point: Array, value: float) -> Found:
        return self._smooth(point, self._scale(0.003, 0.1))

    def smooth_finely(self, point: Array, value: float) -> Found:
        return self._smooth(point, self._scale(1e-8, 0.003), 100)

    def explore(self, point: Array, value: float) -> Found:
        start = self._objective.problem.draw_start(self._rng)
        point, reached = self._smooth(start, self._scale(0.03, 1 / 3))
        while self._can_scan:
            before = reached
            point, reached = self.scan_far(point, reached)
            if reached < value or not reached - 2 * (before - reached) < value:
                break
        return point, reached

    def _scan(self, point: Array, value: float, reach: float) -> Found:
        apart = self._scale(0.002, 0.05)
        axes = separating_axes(self._objective, self._near(point, apart), self._near(point, apart))
        return self.polish(scan(self._objective, self._rng, point, value, reach * axes))

    def _smooth(self, point: Array, spread: float, fall=4) -> Found:
        spreads = np.geomspace(spread, spread / fall, 60)
        cost = 100 * self._objective.dim
        return self.polish(smoothed_descent(self._objective, self._rng, point, spreads, cost))

    def _near(self, point: Array, spread: float) -> Array:
        return self._rng.normal(point, spread * self._width)

    def _scale(self, least: float, most: float) -> float:
        """Log-uniform, since nothing says which scale suits the function."""
        return math.exp(self._rng.uniform(math.log(least), math.log(most)))
