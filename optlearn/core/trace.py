"""The best value so far, at a few dozen costs whatever the budget, and at its suite's own."""

import heapq
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.suite import Suite, checkpoint_costs

# Every trace has these parts of its budget, beside its suite's own checkpoints.
USUAL_CHECKPOINTS = (0.01, 0.02, 0.03, 0.05, *(tenths / 10 for tenths in range(1, 11)))
_MARKS_PER_DECADE = 20


def usual_marks(budget: int) -> list[int]:
    """The costs that every trace has, whatever its suite."""
    marks = _marks(checkpoint_costs(USUAL_CHECKPOINTS, budget), ())
    return list(itertools.takewhile(lambda cost: cost <= budget, (cost for cost, _ in marks)))


def _marks(checkpoints: Iterable[int], samples: Iterable[int]) -> Iterator[tuple[int, bool]]:
    """Each cost, and whether it is only a sample, whose row is left out if nothing has changed."""
    grid = (round(10 ** (step / _MARKS_PER_DECADE)) for step in itertools.count())
    fixed = ((cost, False) for cost in heapq.merge(grid, sorted(checkpoints)))
    marks = heapq.merge(fixed, ((cost, True) for cost in samples))
    return (next(same) for _, same in itertools.groupby(marks, key=lambda mark: mark[0]))


class Trace:
    def __init__(self, budget: int | None, suite: Suite | None = None) -> None:
        checkpoints, samples = [], []
        if budget:
            parts, count = (suite.checkpoints, suite.samples) if suite else ((), 0)
            checkpoints = checkpoint_costs([*USUAL_CHECKPOINTS, *parts], budget)
            samples = checkpoint_costs([k / count for k in range(1, count + 1)], budget)
        self._marks = _marks(checkpoints, samples)
        self.next_mark, self._is_sample = next(self._marks)
        self._rows: list[tuple[float, float]] = []

    def add(self, values: Array, known_at: Array, end: float, best: float) -> None:
        """Fill the marks below the cost `end`, from a batch and the best value before it.

        `known_at` is the cost by which each value had been paid for.
        """
        running_best = np.minimum.accumulate(np.concatenate([[best], values]))
        while self.next_mark < end:
            self._fill(running_best[known_at.searchsorted(self.next_mark + 1e-9, side="right")])

    def finish(self, cost: float, best: float) -> Array:
        """Rows of (cost, best value), the last at the end of the run."""
        while self.next_mark < cost:
            self._fill(best)
        return np.array([*self._rows, (cost, best)], dtype=float)

    def _fill(self, best: float) -> None:
        if not (self._is_sample and best == self._rows[-1][1]):
            self._rows.append((self.next_mark, best))
        self.next_mark, self._is_sample = next(self._marks)
