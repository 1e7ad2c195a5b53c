"""The moves of the memetic optimizer. Each ends in an L-BFGS descent.

Nothing says which scale suits a function, so every move draws its own, as a fraction of the box.
"""

import math
from collections.abc import Callable

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.hybrid import axes
from optlearn.optimizers.hybrid.local_search import descend
from optlearn.optimizers.hybrid.smoothing import smoothed_descent

Found = tuple[Array, float]  # a point and its value
Move = Callable[[Found], Found]

_SMOOTHING_COST_PER_DIM = 100
_TRAVEL = 12.0  # spreads: far enough to cross the box in one short descent


class Moves:
    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective, self._rng = objective, rng
        self._width = np.ptp(objective.bounds, axis=1)
        self._can_scan = objective.dim <= axes.MOST_DIMENSIONS

    def available(self) -> list[Move]:
        scans: list[Move] = [self.scan_far, self.scan_near, self.scan_coordinates]
        others: list[Move] = [self.hop, self.smooth, self.smooth_finely, self.explore]
        return scans + others if self._can_scan else others

    def polish(self, point: Array) -> Found:
        return descend(self._objective, point, rows=100 + 10 * self._objective.dim)

    def scan_far(self, best: Found) -> Found:
        return self._scan(best, self._scale(0.4, 1.2) * self._axes_at(best[0]))

    def scan_near(self, best: Found) -> Found:
        return self._scan(best, self._scale(0.01, 0.4) * self._axes_at(best[0]))

    def scan_coordinates(self, best: Found) -> Found:
        return self._scan(best, self._scale(1e-8, 1) * np.diag(self._width))

    def hop(self, best: Found) -> Found:
        """Shake some of the coordinates."""
        point, dim = best[0], self._objective.dim
        chosen = self._rng.permutation(dim) < self._scale(1, dim)
        return self.polish(np.where(chosen, self._near(point, self._scale(0.02, 0.5)), point))

    def smooth(self, best: Found) -> Found:
        return self._smooth(best[0], self._scale(0.003, 0.1), fall=4)

    def smooth_finely(self, best: Found) -> Found:
        """For kinks and fine roughness, at which L-BFGS stalls."""
        return self._smooth(best[0], self._scale(1e-8, 0.003), fall=100)

    def explore(self, best: Found) -> Found:
        """Start afresh, and scan for as long as two more such gains would set a record."""
        start = self._objective.space.draw_start(self._rng)
        found = self._smooth(start, self._scale(0.03, 1 / 3), fall=4)
        while self._can_scan:
            before, found = found[1], self.scan_far(found)
            if not 0 < found[1] - best[1] < 2 * (before - found[1]):
                break
        return found

    def _axes_at(self, point: Array) -> Array:
        spread = self._scale(0.002, 0.05)
        first, second = self._near(point, spread), self._near(point, spread)
        return axes.separating_axes(self._objective, first, second)

    def _scan(self, origin: Found, lines: Array) -> Found:
        return self.polish(axes.scan(self._objective, self._rng, *origin, lines))

    def _smooth(self, point: Array, spread: float, fall: float) -> Found:
        objective, spreads = self._objective, (spread, spread / fall)
        cost = min(_SMOOTHING_COST_PER_DIM * objective.dim, objective.remaining / 2)
        return self.polish(smoothed_descent(objective, self._rng, point, spreads, _TRAVEL, cost))

    def _near(self, point: Array, spread: float) -> Array:
        return self._rng.normal(point, spread * self._width)

    def _scale(self, least: float, most: float) -> float:
        return math.exp(self._rng.uniform(math.log(least), math.log(most)))
