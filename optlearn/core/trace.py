"""The best value so far, in a few hundred rows whatever the budget."""

import math
from array import array

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array, IntArray
from optlearn.core.suite import Suite, checkpoint_costs

# Every trace has these parts of its budget, beside its suite's own checkpoints.
USUAL_CHECKPOINTS = (0.01, 0.02, 0.03, 0.05, *(tenths / 10 for tenths in range(1, 11)))
_MARKS_PER_DECADE = 20
_MAX_GAINS = 256
_ROUND_GAPS = [float(f"1e{power}") for power in range(-8, 9)]
_FINER_GAPS = np.logspace(-8, 8, 81)  # five to a decade, as in COCO


def usual_marks(budget: int) -> list[int]:
    """The costs that every trace has, whatever its suite."""
    return sorted({*_logarithmic_marks(budget), *checkpoint_costs(USUAL_CHECKPOINTS, budget)})


def _logarithmic_marks(end: float) -> list[int]:
    steps = range(math.ceil(_MARKS_PER_DECADE * math.log10(end + 1)) + 1)
    return [mark for step in steps if (mark := round(10 ** (step / _MARKS_PER_DECADE))) <= end]


class Trace:
    """A row for each mark, and one for each gain, at the evaluation that made it.

    Of too many gains it keeps the last before each mark, and the first to reach each target.
    `gap` is the run's own target, beside the usual ones.
    """

    def __init__(
        self,
        budget: int | None,
        suite: Suite | None = None,
        optimum: float | None = None,
        gap: float | None = None,
    ) -> None:
        self._budget, self._suite, self._optimum, self._gap = budget, suite, optimum, gap
        self._costs, self._values = array("d", [0.0]), array("d", [math.inf])

    def add_one(self, value: float, known_at: float) -> None:
        if value < self._values[-1]:
            self._costs.append(known_at)
            self._values.append(value)

    def add(self, values: Array, known_at: Array) -> None:
        """`known_at` is the cost by which each value had been paid for."""
        best_before = np.minimum.accumulate(np.concatenate([self._values[-1:], values[:-1]]))
        is_gain = values < best_before
        self._costs.extend(known_at[is_gain].tolist())
        self._values.extend(values[is_gain].tolist())

    def finish(self, cost: float, best: float) -> Array:
        """Rows of (cost, best value), the last at the end of the run."""
        costs, values = np.array(self._costs), np.array(self._values)

        def last_gains(marks: ArrayLike) -> IntArray:
            return costs.searchsorted(np.add(marks, 1e-9), side="right") - 1

        checkpoints, samples = self._parts_of_budget()
        resolution = self._suite.resolution if self._suite else None
        hits = self._first_gains([*_ROUND_GAPS, self._gap or 0.0, resolution or 0.0])
        # The row just before a hit shows a reader that the hit is exact.
        marks = np.concatenate([_logarithmic_marks(cost), checkpoints, costs[hits] - 1])
        gains = costs
        if len(costs) > _MAX_GAINS + 1:
            latest = last_gains([*marks, *samples, cost])
            gains = costs[np.concatenate([latest, hits, self._first_gains(_FINER_GAPS)])]
        kept = np.union1d(marks, gains)
        kept = kept[(kept >= 1) & (kept < cost - 1e-9)]
        return np.column_stack([np.append(kept, cost), np.append(values[last_gains(kept)], best)])

    def _parts_of_budget(self) -> tuple[list[int], list[int]]:
        """The costs of the checkpoints, and of the suite's evenly spaced samples."""
        if not self._budget:
            return [], []
        parts, count = (self._suite.checkpoints, self._suite.samples) if self._suite else ((), 0)
        return (
            checkpoint_costs([*USUAL_CHECKPOINTS, *parts], self._budget),
            checkpoint_costs([k / count for k in range(1, count + 1)], self._budget),
        )

    def _first_gains(self, gaps: ArrayLike) -> IntArray:
        """For each of these gaps that the run reached, the gain that did."""
        if self._optimum is None:
            return np.empty(0, dtype=np.int64)
        places = (self._optimum - np.array(self._values)).searchsorted(np.negative(gaps))
        return places[places < len(self._values)]
