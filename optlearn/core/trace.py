"""The best value so far, at a few dozen costs whatever the budget."""

import heapq
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.suite import checkpoint_costs

# Every trace has these parts of its budget, beside its suite's own checkpoints.
USUAL_CHECKPOINTS = (0.01, 0.02, 0.03, 0.05, *(tenths / 10 for tenths in range(1, 11)))
_MARKS_PER_DECADE = 20


def _marks(budget: int | None, checkpoints: Sequence[float]) -> Iterator[int]:
    grid = (round(10 ** (step / _MARKS_PER_DECADE)) for step in itertools.count())
    costs = checkpoint_costs([*USUAL_CHECKPOINTS, *checkpoints], budget) if budget else []
    return (mark for mark, _ in itertools.groupby(heapq.merge(grid, sorted(costs))))


class Trace:
    def __init__(self, budget: int | None, checkpoints: Sequence[float] = ()) -> None:
        self._marks = _marks(budget, checkpoints)
        self.next_mark = next(self._marks)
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
        self._rows.append((self.next_mark, best))
        self.next_mark = next(self._marks)
