"""What all local methods share: where they start, why they end, and starting again."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.core.stop import EndOfRun
from optlearn.optimizers.gradient.convergence import NOT_FINITE, STALLED, examine

_WINDOW = 100  # iterations
_OPTIMISM = 25  # how many more such windows a descent is believed to have in it
_CREEP_WINDOW, _CREEP = 25, 0.01  # iterations, and their move as a share of a difference's step
_CRAWL = 0.01  # a window's move, as a share of the way from the start


FIRST_MOVE = 0.1  # of the box, before anything is known of the function
_START_ATTEMPTS = 100
_MOST_RESUMPTIONS = 10
_POLISH = 0.2  # the last part of the budget, where the best of the restarts is taken to its end


class Progress:
    """With restarts, a descent is given up if it cannot reach the record at its rate, or
    if it only crawls. With `spares_record`, a descent that sets the record may crawl.
    """

    def __init__(self, objective: Objective, start: Array, spares_record: bool) -> None:
        self._objective, self._start, self._spares_record = objective, start, spares_record
        self._record = objective.best.value
        self._point, self._value, self._iterations = start, math.inf, 0
        self.was_crawling = False

    def gives_up(self, iterations: int, point: Array, value: float, gradient_norm: float) -> bool:
        """After some more iterations. A small gradient ends this descent, and not the run."""
        if gradient_norm < (self._objective.account.stop.gradient_norm or 0):
            return True
        self._iterations += iterations
        if self._iterations < _WINDOW:
            return False
        gain, moved = self._value - value, self._distance(point, self._point)
        self._point, self._value, self._iterations = point.copy(), value, 0
        if not gain > 0 or value - _OPTIMISM * gain > self._record:
            return True
        if self._spares_record and value < self._record:
            return False
        self.was_crawling = moved < _CRAWL * self._distance(point, self._start)
        return self.was_crawling

    def _distance(self, point: Array, other: Array) -> float:
        turns = (point - other) / np.ptp(self._objective.bounds, axis=1)
        if self._objective.space.periodic:
            turns -= turns.round()
        return float(np.linalg.norm(turns))


class Creep:
    """Differences are biased at a scale far below their step. There a descent can creep on for
    ever, so it is ended, and `examine` measures better steps."""

    def __init__(self, objective: Objective, start: Array) -> None:
        self._objective, self._point, self._iterations = objective, start.copy(), 0

    def has_begun(self, iterations: int, point: Array) -> bool:
        self._iterations += iterations
        if self._iterations < _CREEP_WINDOW or self._objective.has_gradient:
            return False
        moved = np.abs(point - self._point)
        self._point, self._iterations = point.copy(), 0
        return bool((moved < _CREEP * self._objective.differences.steps_at(point)).all())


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
            if reason := examine(objective):
                return reason
            if reason := self.descend(objective, objective.best.point):
                return reason
        return STALLED

    def _spend_budget(self, objective: Objective, rng: np.random.Generator) -> str:
        descend, polish_at = self._abandonable(objective), _POLISH * objective.remaining
        point, spent, is_polishing, is_unfinished = objective.start, -1.0, False, False
        while spent < objective.cost:
            spent, record = objective.cost, objective.best.value
            progress = Progress(objective, point, spares_record=is_polishing)
            descend(point, progress)
            if objective.best.value < record:
                is_unfinished = progress.was_crawling or not objective.has_gradient
            if not is_polishing and objective.remaining <= polish_at:
                is_polishing = True
                if is_unfinished:
                    with _one_descent(objective) as part:
                        self.descend(part, objective.best.point) or self._conclude(part)
            point = objective.space.draw_start(rng)
        return "budget"

    def _abandonable(self, objective: Objective) -> Callable[[Array, Progress], None]:
        """A descent that ends when its progress is too slow."""

        def descend(point: Array, progress: Progress) -> None:
            def watch(part: Objective) -> None:
                if progress.gives_up(1, part.best.point, part.best.value, math.inf):
                    raise EndOfRun("patience", part.account)

            with _one_descent(objective) as part:
                part.on_iteration = watch
                self.descend(part, point)

        return descend


@contextmanager
def _one_descent(objective: Objective) -> Iterator[Objective]:
    """All that remains. A small gradient ends the block, and not the run."""
    with objective.share(objective.remaining) as part:
        least_norm = objective.account.stop.gradient_norm
        part.account.stop = replace(part.account.stop, gradient_norm=least_norm)
        yield part
