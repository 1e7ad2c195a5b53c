"""A short contest of gradient moves, then jSO, then the contest again on what jSO found."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.hybrid import axes
from optlearn.optimizers.hybrid.contest import BaseMoves, Found, contest, is_gain
from optlearn.optimizers.hybrid.local_search import descend
from optlearn.optimizers.population.shade import JSO, Evolution

# Shares of the budget. jSO's is large, as it looks unpromising until late even where it wins.
_OPENING = 0.08
_EVOLUTION = 0.85  # of what the opening leaves
_PATIENCE = 0.05

# A part is left out if the budget pays for fewer gradients, or first generations, than this.
_FEWEST_STEPS = 20
_MOST_EVOLVED_DIMENSIONS = 1000


@dataclass(frozen=True)
class Memetic:
    """jSO with smoothing, line scans and L-BFGS, which get more of the budget as they succeed."""

    needs: ClassVar = Needs(budget=True)
    revision: ClassVar[int] = 2

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        budget, jso = objective.remaining, JSO()
        if objective.dim <= _MOST_EVOLVED_DIMENSIONS:
            if budget < _FEWEST_STEPS * objective.account.row_cost:
                jso.minimize(objective, rng)
            elif budget >= _FEWEST_STEPS * jso.first_size(objective.dim):
                with objective.share(_OPENING * budget) as opening:
                    _contest(opening, rng, _PATIENCE * budget)
                # jSO is not told of the opening's best, which would draw it into the same basin.
                with objective.share(objective.remaining) as second_opinion:
                    _evolve(second_opinion, rng, _EVOLUTION * objective.remaining)
                    _contest(second_opinion, rng, _PATIENCE * budget)
        _contest(objective, rng, patience=math.inf)


def _evolve(objective: Objective, rng: np.random.Generator, budget: float) -> None:
    """jSO, until its schedule ends or its whole population has one value."""
    evolution = Evolution(JSO(), objective, rng)
    while objective.cost < budget and is_gain(float(evolution.values.max()), objective.best.value):
        evolution.advance(objective.cost / budget)


def _contest(objective: Objective, rng: np.random.Generator, patience: float) -> None:
    moves = _Moves(objective, rng)
    moves.descend(objective.best.point)
    contest(objective, moves.available(), patience)


class _Moves(BaseMoves):
    @property
    def _can_scan(self) -> bool:
        return self._objective.dim <= axes.MOST_DIMENSIONS

    def available(self) -> list[Callable[[], object]]:
        scans = [self.scan_far, self.scan_near, self.scan_coordinates] if self._can_scan else []
        return [*scans, self.hop, self.smooth, self.smooth_finely, self.explore]

    def descend(self, point: Array, ceiling: float = math.inf) -> Found:
        return descend(self._objective, point, rows=100 + 10 * self._objective.dim)

    def scan_far(self) -> None:
        self._scan_axes(self._best, self._scale(0.4, 1.2))

    def scan_near(self) -> None:
        self._scan_axes(self._best, self._scale(0.01, 0.4))

    def scan_coordinates(self) -> None:
        self._scan(self._best, self._scale(1e-8, 1) * np.diag(self._width))

    def explore(self) -> None:
        """Start afresh, and scan for as long as two more such gains would set a record."""
        record, start = self._objective.best.value, self._objective.space.draw_start(self._rng)
        found = self.descend(self._smoothed(start, self._scale(0.03, 1 / 3), fall=4))
        while self._can_scan:
            before, found = found[1], self._scan_axes(found, self._scale(0.4, 1.2))
            if not 0 < found[1] - record < 2 * (before - found[1]):
                break

    def _scan_axes(self, origin: Found, reach: float) -> Found:
        spread = self._scale(0.002, 0.05)
        first, second = self._near(origin[0], spread), self._near(origin[0], spread)
        return self._scan(origin, reach * axes.separating_axes(self._objective, first, second))

    def _scan(self, origin: Found, lines: Array) -> Found:
        return self.descend(axes.scan(self._objective, self._rng, *origin, lines))
