"""The best value so far, at a few dozen costs whatever the budget."""

import heapq
import itertools
import math
from collections.abc import Iterator

import numpy as np

from optlearn.core.arrays import Array

CEC_CHECKPOINT_PERCENTS = (1, 2, 3, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100)
_MARKS_PER_DECADE = 20


def cec_checkpoints(budget: int) -> list[int]:
    """The 14 costs at which the competition records a run."""
    return [max(1, budget * percent // 100) for percent in CEC_CHECKPOINT_PERCENTS]


def _marks(budget: int | None) -> Iterator[int]:
    grid = (round(10 ** (step / _MARKS_PER_DECADE)) for step in itertools.count())
    merged = heapq.merge(grid, cec_checkpoints(budget) if budget else [])
    return (mark for mark, _ in itertools.groupby(merged))


class Trace:
    def __init__(self, budget: int | None) -> None:
        self._marks = _marks(budget)
        self.next_mark = next(self._marks)
        self._rows: list[tuple[float, float]] = []

    def add(self, values: Array, spent: float, row_cost: float, best: float) -> None:
        """Fill the marks that a batch passes, from the cost and the best value before it.

        A row's value is paid for first and its gradient after, so the first mark is at cost 1.
        """
        running_best = np.minimum.accumulate(np.concatenate([[best], values]))
        while self.next_mark < spent + row_cost * len(values):
            rows_seen = math.floor((self.next_mark - spent - 1) / row_cost + 1e-9) + 1
            self._fill(running_best[max(0, rows_seen)])

    def finish(self, cost: float, best: float) -> Array:
        """Rows of (cost, best value), the last at the end of the run."""
        while self.next_mark < cost:
            self._fill(best)
        return np.array([*self._rows, (cost, best)], dtype=float)

    def _fill(self, best: float) -> None:
        self._rows.append((self.next_mark, best))
        self.next_mark = next(self._marks)
