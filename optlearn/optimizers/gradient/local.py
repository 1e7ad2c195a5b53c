"""What all local methods share: where they start, why they end, and starting again."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.core.stop import EndOfRun
from optlearn.optimizers.gradient.pace import Pace
from optlearn.optimizers.gradient.verdict import CONVERGED, NOT_FINITE, STALLED, examine

__all__ = ["CONVERGED", "NOT_FINITE", "STALLED", "LocalMethod"]

_START_ATTEMPTS = 100
_MOST_RESUMPTIONS = 10
_POLISH = 0.2  # the last part of the budget, where the best of the restarts is taken to its end


@dataclass(frozen=True, kw_only=True)
class LocalMethod(ABC):
    restarts: bool = False

    revision: ClassVar[int] = 3

    @property
    def needs(self) -> Needs:
        return Needs(
            budget=self.restarts,
            box=False,
            ends_by_itself=not self.restarts,
            state_size=self._state_size,
        )

    @abstractmethod
    def descend(self, objective: Objective, point: Array) -> str | None:
        """Go downhill from a point until that fails. The objective keeps the best.

        It returns why it ended, or None to have the best point examined.
        """

    def _state_size(self, dim: int) -> int:
        return dim

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str:
        if self.restarts:
            return self._spend_budget(objective, rng)
        point = objective.start
        for _ in range(_START_ATTEMPTS):
            reason = self.descend(objective, point)
            if objective.best.value < math.inf:
                return reason or self._conclude(objective)
            point = objective.space.draw_start(rng)
        return NOT_FINITE

    def _conclude(self, objective: Objective) -> str:
        """Examine the best point, and go on from any better one that this finds."""
        for _ in range(_MOST_RESUMPTIONS):
            if verdict := examine(objective):
                return verdict
            if reason := self.descend(objective, objective.best.point):
                return reason
        return STALLED

    def _spend_budget(self, objective: Objective, rng: np.random.Generator) -> str:
        descend, polish_at = self._paced(objective), _POLISH * objective.remaining
        point, spent, is_polishing, is_unfinished = objective.start, -1.0, False, False
        while spent < objective.cost:
            spent, record = objective.cost, objective.best.value
            pace = Pace(objective, point, spares_record=is_polishing)
            descend(point, pace)
            if objective.best.value < record:
                is_unfinished = pace.was_crawling or not objective.has_gradient
            if not is_polishing and objective.remaining <= polish_at:
                is_polishing = True
                if is_unfinished:
                    with objective.share(objective.remaining) as part:
                        part.account.stop = replace(
                            part.account.stop, gradient_norm=objective.account.stop.gradient_norm
                        )
                        self.descend(part, objective.best.point) or self._conclude(part)
            point = objective.space.draw_start(rng)
        return "budget"

    def _paced(self, objective: Objective) -> Callable[[Array, Pace], None]:
        """A descent that ends when its pace says so."""

        def descend(point: Array, pace: Pace) -> None:
            def watch(part: Objective) -> None:
                if pace.gives_up(1, part.best.point, part.best.value, math.inf):
                    raise EndOfRun("patience", part.account)

            with objective.share(objective.remaining) as part:
                part.account.stop = replace(
                    part.account.stop, gradient_norm=objective.account.stop.gradient_norm
                )
                part.on_iteration = watch
                self.descend(part, point)

        return descend
