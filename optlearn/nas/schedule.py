"""How long and how fast a network trains: as a candidate, slowly, in a hop, and to finish.

A network's points start as a wide cloud, and training shrinks it. While it is wide, the mean
gradient sees a smoothed landscape. So early values mislead, and these rules watch the spread.
Each rule is a generator that yields chunks of training and is sent their values, so that the
engine can train a round of networks together.
"""

import math
from collections.abc import Generator, Mapping
from dataclasses import dataclass

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.nas.engines.network import Chunk, PointNetwork
from optlearn.nas.training import RATE, REACH

Training = Generator[Chunk, Array, None]

PROBES = 32  # inputs that show where a cloud is, and how wide
# Limits other than the budget act between an engine's calls.
_ROWS_A_CALL, _ROWS_TIMES_WEIGHTS_A_CALL = 2048, 2 * 10**8

# Early stopping: the first budget as a share of the largest, its growth, and the least progress.
_FIRST_RUNG, _RUNG_FACTOR, _THRESHOLD = 1 / 16, 2, 0.01
_SCREENING_BLOCKS, _SLOW_BLOCKS = 32, 100
_COOLING_SHARE, _COOLING_STAGES, _COOLING_FALL = 0.05, 4, 100
_POLISH_FALL, _POLISH_STAGES = 30_000, 20
_TOP_RATE = 20  # times `Schedule.rate`


@dataclass(frozen=True)
class Schedule:
    """One setting for all problems, which experiments/study_nas_budget.py varies.

    A row is an evaluation with its gradient. Shares are of the run's rows.
    """

    screening_share: float = 0.25
    slow_share: float = 0.65  # the most that one slow training gets
    polish_share: float = 0.1
    candidate_rows: int = 24_000  # the most that one candidate gets, unless their number is set

    rate: float = RATE  # Adam's usual rate for 100,000 rows in batches of 64
    polish_rate: float = 3e-3  # the first
    steering: tuple[float, float] = (1 / 30, 8)  # the least and most factors on the usual rate
    spreads: tuple[float, float] = (0.1, 0.005)  # the first and last targets
    settled: float = 0.003

    def usual_rate(self, rows: float, batch_size: int) -> float:
        """Adam's progress for each row goes as rate / sqrt(batch size), while noise dominates."""
        return self.rate * min(math.sqrt(batch_size / 64) * (1e5 / rows) ** 0.7, _TOP_RATE)


def run_trainings(objective: Objective, trainings: Mapping[PointNetwork, Training]) -> None:
    """Train the networks together, until each has finished. A call is an iteration."""
    chunks = {network: next(training) for network, training in trainings.items()}
    while chunks:
        networks = list(chunks)
        found = networks[0].train_together(objective, networks, list(chunks.values()))
        objective.end_iteration()
        for network, values in zip(networks, found, strict=True):
            try:
                chunks[network] = trainings[network].send(values)
            except StopIteration:
                del chunks[network]


class Trainer:
    """The ways to train one network at one batch size."""

    def __init__(self, network: PointNetwork, batch_size: int, schedule: Schedule) -> None:
        self._network, self._batch_size, self._schedule = network, batch_size, schedule
        self._rows = 0

    def screen(self, most_rows: float) -> Training:
        """The paper's early stopping: a budget that grows while the mean or the spread falls."""
        rung, mean, spread = _FIRST_RUNG * most_rows, math.inf, math.inf
        while rate := self._steered_rate(most_rows):
            values = yield from self._block(most_rows / _SCREENING_BLOCKS, rate)
            if self._rows >= rung:
                lower, narrower = mean - _THRESHOLD * values.std(), spread * (1 - _THRESHOLD)
                rung, mean, spread = rung * _RUNG_FACTOR, float(values.mean()), self.spread()
                if not (mean < lower or spread < narrower):
                    return
        yield from self._cool(most_rows)

    def train_slowly(self, rows: float) -> Training:
        while rate := self._steered_rate(rows):
            yield from self._block(rows / _SLOW_BLOCKS, rate)
        yield from self._cool(rows)

    def polish(self, rows: float) -> Training:
        """Spend the rest of the budget, about `rows`, at a falling rate."""
        first = self._schedule.polish_rate
        for rate in np.geomspace(first, first / _POLISH_FALL, _POLISH_STAGES):
            yield from self._block(rows / _POLISH_STAGES, rate)
        while True:
            yield from self._block(rows / _POLISH_STAGES, first / _POLISH_FALL)

    def spread(self) -> float:
        """The outputs' standard deviation over the inputs, in half-widths of the box."""
        outputs = self._network.outputs(self._network.inputs[:PROBES])
        return math.sqrt(outputs.var(axis=0, dtype=float).mean()) / REACH

    def _steered_rate(self, rows: float) -> float | None:
        """The rate that makes the spread fall geometrically over the rows. None at the end."""
        schedule, (first, last) = self._schedule, self._schedule.spreads
        if self._rows >= (1 - _COOLING_SHARE) * rows:
            return None
        if not (spread := self.spread()) > schedule.settled:
            return None
        target = first * (last / first) ** (self._rows / rows)
        factor = float(np.clip(np.square(spread / target), *schedule.steering))
        return min(schedule.usual_rate(rows, self._batch_size) * factor, _TOP_RATE * schedule.rate)

    def _cool(self, rows: float) -> Training:
        usual, share = self._schedule.usual_rate(rows, self._batch_size), _COOLING_SHARE * rows
        stages = min(_COOLING_STAGES, math.ceil(share / self._batch_size))
        for rate in np.geomspace(usual, usual / _COOLING_FALL, stages):
            yield from self._block(share / stages, rate)

    def _block(self, rows: float, rate: float) -> Generator[Chunk, Array, Array]:
        """Whole batches at one rate, and at least one."""
        size, pieces = self._batch_size, []
        steps = max(1, round(rows / size))
        at_once = max(1, rows_a_call(self._network) // size)
        for done in range(0, steps, at_once):
            pieces.append((yield Chunk(min(at_once, steps - done) * size, size, float(rate))))
            self._rows += len(pieces[-1])
        return np.concatenate(pieces)


def rows_a_call(network: PointNetwork) -> int:
    return max(1, min(_ROWS_A_CALL, _ROWS_TIMES_WEIGHTS_A_CALL // network.plan.size))
