"""How long and how fast a network trains: as a candidate, slowly, and to finish.

A network's points start as a wide cloud, and training shrinks it. While it is wide, the mean
gradient sees a smoothed landscape. So early values mislead, and these rules watch the spread.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.objective import Objective
from optlearn.nas.engines.network import PointNetwork
from optlearn.nas.training import REACH

_PROBES = 32
# Limits other than the budget act between an engine's calls.
_ROWS_A_CALL, _ROWS_TIMES_WEIGHTS_A_CALL = 2048, 2 * 10**8

# Early stopping: the first budget as a share of the largest, its growth, and the least progress.
_FIRST_RUNG, _RUNG_FACTOR, _THRESHOLD = 1 / 16, 2, 0.01
_SCREENING_BLOCKS, _SLOW_BLOCKS = 32, 100
_COOLING_SHARE, _COOLING_STAGES, _COOLING_FALL = 0.05, 4, 100
_POLISH_RATES, _POLISH_STAGES = (3e-3, 1e-7), 20
_TOP_RATE = 0.02


@dataclass(frozen=True)
class Schedule:
    """One setting for all problems, which experiments/study_nas_budget.py varies.

    A row is an evaluation with its gradient. Shares are of the run's rows.
    """

    screening_share: float = 0.25
    slow_share: float = 0.65  # the most that one slow training gets
    polish_share: float = 0.1
    candidate_rows: int = 24_000  # the most that one candidate gets

    pace: float = 1e-3  # Adam's usual rate for 100,000 rows in batches of 64
    steering: tuple[float, float] = (1 / 30, 8)  # the least and most factors on the usual rate
    spreads: tuple[float, float] = (0.1, 0.005)  # the first and last targets
    settled: float = 0.003

    def usual_rate(self, rows: float, batch_size: int) -> float:
        """Adam's progress for each row goes as rate / sqrt(batch size), while noise dominates."""
        return min(self.pace * math.sqrt(batch_size / 64) * (1e5 / rows) ** 0.7, _TOP_RATE)


class Trainer:
    """Trains one network at one batch size, and remembers the lowest value that it met."""

    def __init__(
        self, objective: Objective, network: PointNetwork, batch_size: int, schedule: Schedule
    ) -> None:
        self._objective, self._network = objective, network
        self._batch_size, self._schedule = batch_size, schedule
        self.lowest = math.inf
        self.rows = 0

    def screen(self, most_rows: float) -> None:
        """The paper's early stopping: a budget that grows while the mean or the spread falls."""
        rung, mean, spread = _FIRST_RUNG * most_rows, math.inf, math.inf
        for values in self._settle(most_rows, _SCREENING_BLOCKS):
            if self.rows >= rung:
                lower, narrower = mean - _THRESHOLD * values.std(), spread * (1 - _THRESHOLD)
                rung, mean, spread = rung * _RUNG_FACTOR, float(values.mean()), self.spread()
                if not (mean < lower or spread < narrower):
                    return

    def train_slowly(self, rows: float) -> None:
        for _ in self._settle(rows, _SLOW_BLOCKS):
            pass

    def polish(self, rows: float) -> None:
        """Spend the rest of the budget, about `rows`, at a falling rate."""
        self._cool(rows, *_POLISH_RATES, _POLISH_STAGES)
        while True:
            self._train(rows / _POLISH_STAGES, _POLISH_RATES[-1])

    def spread(self) -> float:
        """The outputs' standard deviation over the inputs, in half-widths of the box."""
        outputs = self._network.outputs(self._network.inputs[:_PROBES])
        return math.sqrt(outputs.var(axis=0, dtype=float).mean()) / REACH

    def _settle(self, rows: float, blocks: int) -> Iterator[Array]:
        """Each block's values, at rates that make the spread fall geometrically over the rows."""
        schedule = self._schedule
        (first, last), usual = schedule.spreads, schedule.usual_rate(rows, self._batch_size)
        steered = (1 - _COOLING_SHARE) * rows
        while self.rows < steered and (spread := self.spread()) > schedule.settled:
            target = first * (last / first) ** (self.rows / rows)
            factor = np.clip(np.square(spread / target), *schedule.steering)
            yield self._train(rows / blocks, min(usual * float(factor), _TOP_RATE))
        self._cool(rows - steered, usual, usual / _COOLING_FALL, _COOLING_STAGES)

    def _cool(self, rows: float, first_rate: float, last_rate: float, stages: int) -> None:
        for rate in np.geomspace(first_rate, last_rate, stages):
            self._train(rows / stages, float(rate))

    def _train(self, rows: float, rate: float) -> Array:
        """One block, which counts as an iteration: whole batches, and at least one."""
        network, size, pieces = self._network, self._batch_size, []
        steps = max(1, round(rows / size))
        at_once = max(1, min(_ROWS_A_CALL, _ROWS_TIMES_WEIGHTS_A_CALL // network.plan.size) // size)
        for done in range(0, steps, at_once):
            values = network.train(self._objective, min(at_once, steps - done) * size, size, rate)
            self.lowest = min(self.lowest, float(values.min()))
            self.rows += len(values)
            pieces.append(values)
        self._objective.end_iteration()
        return np.concatenate(pieces)
