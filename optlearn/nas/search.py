"""The whole search as an optimizer: screen candidates, train the best slowly, and polish it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.needs import Needs
from optlearn.core.objective import Objective
from optlearn.nas.engines import EngineName, Precision, choose_engine
from optlearn.nas.engines.network import PointNetwork
from optlearn.nas.graph import Architecture
from optlearn.nas.notation import CHAIN
from optlearn.nas.plan import CHANNELS, PIXELS, build_plan
from optlearn.nas.schedule import Schedule, Trainer
from optlearn.nas.strategies import Genotype, StrategyName, make_strategy
from optlearn.nas.training import draw_inputs, fresh_weights

_LABELS = {"mac": "MAC", "rl": "RL", "pnas": "PNAS", "random": "NAS-random", "fixed": "NAS-fixed"}
_FEWEST_CANDIDATES = 4
_USUAL_USE = 0.7  # of the most that a candidate may get
_SLOW_BATCH, _FEWEST_SLOW_STEPS = 64, 1000
_WIDEST_HEAD = 6 * CHANNELS * PIXELS
_COPIES_OF_WEIGHTS = 12  # two networks' weights, gradients, moments and rates


@dataclass(frozen=True)
class NAS:
    """Architecture search for a small CNN whose outputs, trained by Adam, minimise the problem.

    Rakhshani et al. 2021. `genotype` is the architecture that the `fixed` strategy trains.
    """

    strategy: StrategyName = "mac"
    engine: EngineName = "auto"
    dtype: Precision = "float32"
    genotype: Genotype = CHAIN

    revision: ClassVar[int] = 2
    labelled: ClassVar[tuple[str, ...]] = ("strategy",)
    schedule: ClassVar[Schedule] = Schedule()

    def __post_init__(self) -> None:
        if self.genotype != CHAIN and self.strategy != "fixed":
            raise InputError(f"'genotype' needs the strategy 'fixed', not '{self.strategy}'")

    @property
    def label(self) -> str:
        return _LABELS[self.strategy]

    @property
    def needs(self) -> Needs:
        floats = _COPIES_OF_WEIGHTS * _WIDEST_HEAD * np.dtype(self.dtype).itemsize // 8
        return Needs(budget=True, state_size=lambda dim: floats * dim, advice="Use adam or lbfgs.")

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        objective.reserve(1)  # ends a run whose budget pays for nothing
        search = _ArchitectureSearch(self, objective, rng)
        try:
            search.screen_candidates()
            search.train_best()
        finally:  # the objective ends the run by raising
            search.leave_records()


class _Best(NamedTuple):
    value: float
    architecture: Architecture
    network: PointNetwork
    weights: Array


class _ArchitectureSearch:
    def __init__(self, settings: NAS, objective: Objective, rng: np.random.Generator) -> None:
        self._settings, self._schedule = settings, settings.schedule
        self._objective, self._rng = objective, rng
        self._engine = choose_engine(settings.engine)
        self._input_seed = int(rng.integers(2**32))
        self._inputs = draw_inputs(self._input_seed).astype(settings.dtype)
        self._rows = self._rows_left()
        self._log: list[dict[str, Any]] = []
        self._best: _Best | None = None

    def screen_candidates(self) -> None:
        settings, schedule = self._settings, self._schedule
        share = schedule.screening_share * self._rows
        most_rows = min(schedule.candidate_rows, share / _FEWEST_CANDIDATES)
        expected = round(share / (_USUAL_USE * most_rows))
        strategy = make_strategy(settings.strategy, self._rng, expected, settings.genotype)
        while self._rows - self._rows_left() < share and (architecture := strategy.ask()):
            plan = build_plan(architecture.graph, self._objective.dim)
            weights = fresh_weights(plan, self._objective.problem, self._rng)
            network = self._engine(plan, weights, self._inputs, settings.dtype)
            with self._training(
                architecture, network, architecture.batch_size, self._log
            ) as trainer:
                trainer.screen(most_rows)
            strategy.tell(architecture, trainer.lowest)

    def train_best(self) -> None:
        """Slowly from fresh weights, as often as the budget allows; then polish the best result."""
        assert self._best
        schedule, (_, architecture, network, _) = self._schedule, self._best
        longest, kept = schedule.slow_share * self._rows, schedule.polish_share * self._rows
        batch_size = self._slow_batch(architecture, longest)
        while (rows := min(longest, self._rows_left() - kept)) > longest / 5:
            network.restart(fresh_weights(network.plan, self._objective.problem, self._rng))
            with self._training(architecture, network, batch_size, []) as trainer:
                trainer.train_slowly(rows)
        network.restart(self._best.weights)
        with self._training(architecture, network, batch_size, []) as trainer:
            trainer.polish(self._rows_left())

    def leave_records(self) -> None:
        self._objective.notes.update(candidates=len(self._log), engine_used=self._engine.engine)
        if self._best:
            self._objective.artifacts.update(
                architecture=str(self._best.architecture),
                cell=self._best.architecture.graph.drawing(),
                weights=self._best.weights,
                input_seed=self._input_seed,
                candidates=self._log,
            )

    def _rows_left(self) -> float:
        return self._objective.remaining / self._objective.row_cost

    def _slow_batch(self, architecture: Architecture, rows: float) -> int:
        if self._settings.strategy == "fixed":
            return architecture.batch_size
        return max(1, min(_SLOW_BATCH, int(rows / _FEWEST_SLOW_STEPS)))

    @contextmanager
    def _training(
        self, architecture: Architecture, network: PointNetwork, batch_size: int, log: list[Any]
    ) -> Iterator[Trainer]:
        """Log a training and keep its weights if it is the best, even when the run ends in it."""
        objective = self._objective
        trainer = Trainer(objective, network, batch_size, self._schedule)
        cost, record = objective.cost, objective.best_value
        try:
            yield trainer
        finally:
            lowest = objective.best_value if objective.best_value < record else trainer.lowest
            if objective.cost > cost:
                score = lowest if math.isfinite(lowest) else None
                log.append(
                    {
                        "architecture": str(architecture),
                        "cost": objective.cost - cost,
                        "score": score,
                    }
                )
            if not self._best or lowest < self._best.value:
                self._best = _Best(lowest, architecture, network, network.weights.copy())
