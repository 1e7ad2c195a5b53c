"""When a descent that still goes downhill is given up."""

import math

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective

_WINDOW = 100  # iterations
_OPTIMISM = 25  # how many more such windows a descent is believed to have in it
_CREEP_WINDOW, _CREEP = 25, 0.01  # iterations, and their move as a share of a difference's step
_CRAWL = 0.01  # a window's move, as a share of the way from the start


class Pace:
    """With restarts, a descent is given up if it cannot reach the record at its pace, or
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
    ever, so it is ended, and the verdict measures better steps."""

    def __init__(self, objective: Objective, start: Array) -> None:
        self._objective, self._point, self._iterations = objective, start.copy(), 0

    def has_begun(self, iterations: int, point: Array) -> bool:
        self._iterations += iterations
        if self._iterations < _CREEP_WINDOW or self._objective.has_gradient:
            return False
        moved = np.abs(point - self._point)
        self._point, self._iterations = point.copy(), 0
        return bool((moved < _CREEP * self._objective.differences.steps_at(point)).all())
