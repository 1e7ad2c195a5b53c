"""The architecture search as an optimizer, with its settings."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from optlearn.base.errors import InputError
from optlearn.base.settings import Positive
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.core.shortcuts import Rehearsals, Shortcuts
from optlearn.nas.cells import MAX_NODES, Operation
from optlearn.nas.engines import EngineName, Precision, Workload
from optlearn.nas.engines.network import require_tensorflow
from optlearn.nas.inheritance import Hops, InheritingSearch
from optlearn.nas.notation import CHAIN, MAX_BATCH_SIZE, MAX_BLOCKS
from optlearn.nas.plan import CHANNELS, PIXELS
from optlearn.nas.sampling import SamplingSearch
from optlearn.nas.schedule import Schedule
from optlearn.nas.screening import screen_candidates, train_best
from optlearn.nas.search_state import SearchState
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies import Genotype, StrategyName, start_strategy, strategy_label
from optlearn.nas.strategies.base import SearchStrategy, SearchTask

MAX_CANDIDATES, MAX_ROUND, MAX_CHANNELS = 10_000, 32, 64
_FEWEST_ROUNDS = 8  # from which a strategy can learn
_COPIES_OF_WEIGHTS = 6  # a network's weights, their gradient and moments, and the best

OperationName = Literal["conv", "max", "avg", "id", "sep3", "sep5", "sep7", "1x7_7x1", "dil3"]
BatchSize = Annotated[int, Field(ge=1, le=MAX_BATCH_SIZE)]


@dataclass(frozen=True)
class NAS:
    """Architecture search for a small CNN whose outputs, trained by Adam, minimise the problem.

    Rakhshani et al. 2021. `genotype` is the architecture that the `fixed` strategy trains.
    With `inherit`, which is our addition, short trainings start from an earlier network's weights.
    Its `auto` means yes where the variables are angles.
    With several objectives or bits, it learns from points drawn around its outputs.
    """

    strategy: StrategyName = "mac"
    engine: EngineName = "auto"
    dtype: Precision = "float32"
    genotype: Genotype = CHAIN
    inherit: bool | Literal["auto"] = "auto"
    candidates: Annotated[int, Field(ge=1, le=MAX_CANDIDATES)] | None = None
    round_size: Annotated[int, Field(ge=1, le=MAX_ROUND)] | None = None

    nodes: Annotated[int, Field(ge=1, le=MAX_NODES)] = SearchSpace.nodes
    edges: Annotated[int, Field(ge=1)] = SearchSpace.edges
    blocks: Annotated[int, Field(ge=1, le=MAX_BLOCKS)] = SearchSpace.blocks
    operations: tuple[OperationName, ...] | None = None
    batch_sizes: tuple[BatchSize, ...] = SearchSpace.batch_sizes
    channels: Annotated[int, Field(ge=4, le=MAX_CHANNELS, multiple_of=4)] = CHANNELS

    screening: Annotated[float, Field(gt=0, le=0.9)] = Schedule.screening_share
    rate: Positive = Schedule.rate
    polish_rate: Positive = Schedule.polish_rate
    hop_rate: Positive = Hops.stride

    revision: ClassVar[int] = 2
    labelled: ClassVar[tuple[str, ...]] = ("strategy",)
    # What is not a setting. The studies vary these.
    schedule: ClassVar[Schedule] = Schedule()
    hops: ClassVar[Hops] = Hops()

    def __post_init__(self) -> None:
        if self.engine == "tensorflow" or self.strategy in ("rl", "pnas"):
            require_tensorflow()
        if self.genotype != CHAIN and self.strategy != "fixed":
            raise InputError(f"'genotype' needs the strategy 'fixed', not '{self.strategy}'")
        for name in ("operations", "batch_sizes"):
            listed = getattr(self, name)
            if listed is not None and not 0 < len(listed) == len(set(listed)):
                raise InputError(f"'{name}' needs at least one entry, and none twice")

    @property
    def label(self) -> str:
        return strategy_label(self.strategy)

    @property
    def needs(self) -> Needs:
        widest_head = (self.nodes + 1) * self.channels * PIXELS
        copies = _COPIES_OF_WEIGHTS * (1 + self._round_size(inherits=False))
        floats = copies * widest_head * np.dtype(self.dtype).itemsize // 8
        return Needs(
            budget=True,
            prefers_gradient=True,
            estimates_gradient=True,
            several_objectives=True,
            state_size=lambda dim: floats * dim,
            advice="Use fewer channels or a smaller round_size, or adam or lbfgs.",
        )

    def rehearsals(self, problem: Shortcuts) -> Rehearsals:
        if self.engine == "tensorflow":
            return []
        from optlearn.nas.engines.native import rehearsals

        return [*rehearsals(self.dtype), problem.kernel]

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        samples = objective.outline.has_front_or_bits
        objective.account.reserve(1, gradient=not samples)  # ends a run that can pay for nothing
        inherits = objective.space.periodic if self.inherit == "auto" else self.inherit
        if samples and self.inherit is True:
            raise InputError("'inherit' is for one objective and no bits: leave it out")
        space, schedule = self._space(inherits), self._schedule()
        workload = Workload(space, self._round_size(inherits), self.channels, self.dtype)
        state = SearchState(objective, rng, self.engine, workload)

        def start(expected: int) -> SearchStrategy[Any]:
            return start_strategy(self.strategy, SearchTask(space, rng, expected, self.genotype))

        try:
            if samples:
                SamplingSearch(state, schedule).run(start, self.candidates)
            elif inherits:
                hops = replace(self.hops, stride=self.hop_rate)
                InheritingSearch(state, hops).run(start, self.candidates)
            else:
                screen_candidates(state, schedule, start, self.candidates)
                train_best(state, schedule, keeps_batch_size=self.strategy == "fixed")
        finally:  # the objective ends the run by raising
            state.leave_records()

    def _space(self, inherits: bool) -> SearchSpace:
        operations = tuple(map(Operation, self.operations)) if self.operations else None
        batch_sizes = (1,) if inherits else tuple(self.batch_sizes)
        return SearchSpace(self.nodes, self.edges, operations, batch_sizes, self.blocks)

    def _round_size(self, inherits: bool) -> int:
        usual = 1 if inherits else (self.candidates or 1) // _FEWEST_ROUNDS
        return self.round_size or max(1, min(MAX_ROUND, usual))

    def _schedule(self) -> Schedule:
        slow = min(self.schedule.slow_share, max(0.05, 0.9 - self.screening))
        return replace(
            self.schedule,
            screening_share=self.screening,
            slow_share=slow,
            rate=self.rate,
            polish_rate=self.polish_rate,
        )
