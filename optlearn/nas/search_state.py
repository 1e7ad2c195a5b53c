"""What both kinds of search share: making networks, and the record of those that were trained."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.objective import Objective
from optlearn.nas.cells import Architecture
from optlearn.nas.engines import EngineName, Workload, choose_engine
from optlearn.nas.engines.network import PointNetwork
from optlearn.nas.plan import build_plan
from optlearn.nas.schedule import Training, run_trainings
from optlearn.nas.strategies.base import SearchStrategy
from optlearn.nas.training import OutputMap, draw_inputs, fresh_weights

StartStrategy = Callable[[int], SearchStrategy[Any]]  # given the expected number of candidates


class Trained(NamedTuple):
    value: float  # the lowest that it met
    architecture: Architecture
    network: PointNetwork
    weights: Array


class SearchState:
    def __init__(
        self, objective: Objective, rng: np.random.Generator, engine: EngineName, workload: Workload
    ) -> None:
        self.objective, self.rng = objective, rng
        _, self.round_size, self._channels, self._dtype = workload
        self._engine = choose_engine(engine, objective, workload)
        self._input_seed = int(rng.integers(2**32))
        self.inputs = draw_inputs(self._input_seed).astype(self._dtype)
        self._log: list[dict[str, Any]] = []
        self.rows = self.rows_left  # of the whole run
        self.best: Trained | None = None

    @property
    def rows_left(self) -> float:
        return self.objective.remaining / self.objective.account.row_cost

    def ask(self, strategy: SearchStrategy[Any], count: int) -> list[Architecture]:
        """Fewer if the strategy runs out."""
        found: list[Architecture] = []
        while len(found) < count and (architecture := strategy.ask()):
            found.append(architecture)
        if not found and not self._log:
            raise InputError("the strategy proposed no architecture that can be trained")
        return found

    def new_network(self, architecture: Architecture) -> PointNetwork:
        plan = build_plan(architecture.graph, self.objective.dim, self._channels)
        weights = fresh_weights(plan, self.objective.space, self.rng)
        return self._engine(plan, weights, self.inputs, self._dtype)

    def train(
        self,
        architectures: Mapping[PointNetwork, Architecture],
        trainings: Mapping[PointNetwork, Training],
    ) -> None:
        """Train a round and keep the best weights, even when the run ends within it."""
        try:
            run_trainings(self.objective, trainings)
        finally:
            for network, architecture in architectures.items():
                if not self.best or network.lowest < self.best.value:
                    weights = network.weights.copy()
                    self.best = Trained(network.lowest, architecture, network, weights)

    def log(self, architecture: Architecture, cost: float, lowest: float) -> None:
        if cost:
            score = lowest if math.isfinite(lowest) else None
            self._log.append({"architecture": str(architecture), "cost": cost, "score": score})

    def leave_records(self) -> None:
        objective, best = self.objective, self.best
        objective.notes.update(candidates=len(self._log), engine_used=self._engine.engine)
        if best:
            box = OutputMap.of(objective)
            objective.notes["architecture"] = str(best.architecture)
            objective.artifacts.update(
                architecture=str(best.architecture),
                cell=best.architecture.graph.drawing(),
                channels=self._channels,
                weights=best.weights,
                input_seed=self._input_seed,
                output_map=np.array([box.centre, box.scale, box.low, box.high]),
                candidates=self._log,
            )
