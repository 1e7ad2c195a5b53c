"""The moves of `untangle`, which keep the axes that separate and need only values."""

import math
from collections.abc import Callable

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.hybrid import axes
from optlearn.optimizers.hybrid.contest import BaseMoves, Found
from optlearn.optimizers.hybrid.untangle import structure
from optlearn.optimizers.hybrid.untangle.descent import Descent
from optlearn.optimizers.hybrid.untangle.structure import Tools, charged_to_structure
from optlearn.optimizers.population.gaussian import Gaussian, usual_size

# Entanglements below which axes are kept as separating, and below which they get one scan.
_SEPARATE, _WORTH_A_SCAN = 0.01, 0.08
_REUSE = 0.75  # the chance that a scan takes the kept axes, and measures no new ones
_MOVED = 0.01  # of the box: CMA-ES starts anew if another move takes the best point this far
_REFINING_PER_DIM = 50  # evaluations at a time, as CMA-ES could go on for ever


class Moves(BaseMoves):
    def __init__(self, objective: Objective, tools: Tools) -> None:
        super().__init__(objective, tools.rng)
        self._tools, self.descent = tools, Descent(objective)
        self._separating: Array | None = None
        self._gaussian: Gaussian | None = None
        self._refined = objective.best.point  # the best after CMA-ES last ran
        self._can_scan = tools.axes and objective.dim <= axes.MOST_DIMENSIONS

    def available(self, refines: bool = True) -> list[Callable[[], object]]:
        moves = {
            self.scan_near: self._can_scan,
            self.refine: refines and self._tools.cmaes,
            self.scan_far: self._can_scan,
            self.scan_coordinates: self._can_scan,
            self.hop: True,
            self.explore: True,
            self.smooth: True,
            self.smooth_finely: self._objective.has_gradient,
        }
        return [move for move, is_available in moves.items() if is_available]

    def descend(self, point: Array, ceiling: float = math.inf) -> Found:
        return self.descent(point, ceiling)

    def finds_separating_axes(self) -> bool:
        self._axes_near(self._objective.best.point)
        return self._separating is not None

    def scan_far(self) -> None:
        self._scan(self._best, 0.4, 1.2)

    def scan_near(self) -> None:
        self._scan(self._best, 0.01, 0.4)

    def scan_coordinates(self) -> None:
        least = 1e-8 if self._rng.random() < 0.3 else 0.03
        self._scan_lines(self._best, self._scale(least, 1) * np.diag(self._width))

    def explore(self) -> None:
        """Start afresh, and scan for as long as two more such gains would set a record."""
        objective, record = self._objective, self._objective.best.value
        start = objective.space.draw_start(self._rng)
        if objective.has_gradient or self._rng.random() < 0.5:
            start = self._smoothed(start, self._scale(0.03, 1 / 3), fall=4)
        found = self.descend(start, math.inf if objective.has_gradient else record)
        while objective.has_gradient or self._separating is not None:
            before, found = found[1], self._scan(found, 0.4, 1.2)
            if not 0 < found[1] - record < 2 * (before - found[1]):
                break

    def refine(self) -> None:
        """Some generations of CMA-ES around the best point: for kinks and narrow valleys."""
        objective = self._objective
        has_moved = (np.abs(objective.best.point - self._refined) > _MOVED * self._width).any()
        if self._gaussian is None or self._gaussian.has_ended or has_moved:
            size = int(usual_size(objective.dim) * self._scale(1, 4))
            sigma = self._scale(1e-6, 0.1)
            self._gaussian = Gaussian(objective, self._rng, objective.best.point, sigma, size)
        end = objective.cost + _REFINING_PER_DIM * objective.dim
        while objective.cost < end and not self._gaussian.has_ended:
            self._gaussian.advance()
        self._refined = objective.best.point

    def _axes_near(self, point: Array) -> Array | None:
        """Lines that are worth a scan, if there are any and the budget pays for both."""
        objective, spread = self._objective, self._scale(0.002, 0.05)
        is_affordable = (
            self._can_scan and 3 * structure.cost_of_axes(objective) < objective.remaining
        )
        may_reuse = self._separating is not None and not objective.has_gradient
        if not is_affordable or (may_reuse and self._rng.random() < _REUSE):
            return self._separating
        first, second = self._near(point, spread), self._near(point, spread)
        with charged_to_structure(objective, self._tools):
            lines = structure.measure_axes(objective, first, second)
            misfit = structure.entanglement(objective, self._rng, point, lines)
        if misfit < _SEPARATE:
            self._separating = lines
        is_worth_it = misfit < _WORTH_A_SCAN or objective.has_gradient
        return lines if is_worth_it else self._separating

    def _scan(self, origin: Found, least: float, most: float) -> Found:
        if (lines := self._axes_near(origin[0])) is None:
            return origin
        return self._scan_lines(origin, self._scale(least, most) * lines)

    def _scan_lines(self, origin: Found, lines: Array) -> Found:
        point = axes.scan(self._objective, self._rng, *origin, lines)
        return origin if np.array_equal(point, origin[0]) else self.descend(point, origin[1])
