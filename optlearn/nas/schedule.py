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
from optlearn.nas import training
from optlearn.nas.engines.network import Network

_PROBES = 32
_ROWS_A_CALL = 2048
_WEIGHT_UPDATES_A_CALL = 2 * 10**8


@dataclass(frozen=True)
class Schedule:
    """One setting for all problems, from experiments/study_nas_budget.py.

    Rows are evaluations with their gradients, and spreads are in hundredths of half the box.
    """

    screening_share: float = 0.4
    candidate_rows: int = 24_000  # the most that one candidate gets
    fewest_candidates: int = 4
    first_rung: float = 1 / 16
    rung_factor: float = 2.0
    threshold: float = 0.01
    top_rate: float = 2e-2
    power: float=0.7
    low:float=1/30
    high:float=4
    settled: float = 0.5

    slow_share: float = 0.35  # the most that one slow training gets
    slow_batch: int = 64
    pace: float = 1e-3
    first_spread: float = 15.0
    last_spread: float = 1.0

    polish_share: float = 0.05
    polish_rates: tuple[float, float] = (1e-3, 1e-8)


class Trainer:
    """Trains one network at one batch size, and remembers the lowest value that it met."""

    def __init__(self, objective: Objective, network: Network, batch_size: int) -> None:
        self.objective, self.network, self.batch_size = objective, network, batch_size
        self.lowest = math.inf
        self.rows = 0

    def train(self, rows: float, rate: float) -> Array:
        """Whole batches, at least one. It counts as one iteration."""
        size, pieces = self.batch_size, []
        steps = max(1, round(rows / size))
        at_once = max(1, min(_ROWS_A_CALL, _WEIGHT_UPDATES_A_CALL // self.network.plan.size) // size)
        for done in range(0, steps, at_once):
            values = self.network.train(self.objective, min(at_once, steps - done) * size, size, rate)
            self.lowest = min(self.lowest, float(values.min()))
            self.rows += len(values)
            pieces.append(values)
        self.objective.end_iteration()
        return np.concatenate(pieces)

    def spread(self) -> float:
        """The outputs' standard deviation over the inputs. It costs no evaluations."""
        outputs = self.network.outputs(self.network.inputs[:_PROBES])
        return math.sqrt(outputs.var(axis=0, dtype=float).mean()) * 100 / training.REACH

    def cool(self, rows: float, first_rate: float, last_rate: float, stages: int) -> None:
        for rate in np.geomspace(first_rate, last_rate, stages):
            self.train(rows / stages, rate)


def screen(trainer: Trainer, most_rows: float, schedule: Schedule) -> None:
    """The paper's early stopping: a budget that grows while the mean or the spread falls."""
    rung, mean, spread = schedule.first_rung * most_rows, math.inf, math.inf
    for values in _steered(trainer, most_rows, 32, schedule):
        if trainer.rows >= rung:
            before, narrower = mean, spread * (1 - schedule.threshold)
            mean, spread = values.mean(), trainer.spread()
            if not (before - mean > schedule.threshold * values.std() or spread < narrower):
                return
            rung *= schedule.rung_factor


def anneal(trainer: Trainer, rows: float, schedule: Schedule) -> None:
    for _ in _steered(trainer, rows, 100, schedule):
        pass


def _steered(trainer: Trainer, rows: float, blocks: int, schedule: Schedule) -> Iterator[Array]:
    """Each block's values, at rates that make the spread fall geometrically over the rows."""
    usual = min(schedule.pace * math.sqrt(trainer.batch_size / 64) / rows**schedule.power*1e5**schedule.power, schedule.top_rate)
    while trainer.rows < 0.95 * rows and (spread := trainer.spread()) > schedule.settled:
        fall = (schedule.last_spread / schedule.first_spread) ** (trainer.rows / rows)
        lag = spread / (schedule.first_spread * fall)
        yield trainer.train(rows / blocks, min(usual * min(max(lag**2, schedule.low), schedule.high), schedule.top_rate))
    trainer.cool(0.05 * rows, usual, usual / 100, stages=4)
