"""L-SRTDE (Stanovov and Semenkin 2024) and RDEx (Tao et al. 2025), which adds to it.

Both follow a description of their authors' programs, quirks included, since those produced the
published results. A generation has twelve steps: 1 to 8 are compiled, in `success_rate_steps`.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from optlearn.base.errors import InputError
from optlearn.base.settings import NonNegative, Positive, Probability
from optlearn.core.objective import Objective
from optlearn.machine.ledger import open_ledger
from optlearn.optimizers.population import success_rate_steps as steps
from optlearn.optimizers.population.adaptation import Fraction, ShrinkingPopulation, Slots
from optlearn.optimizers.population.base import first_population, search_walls
from optlearn.optimizers.population.draws import new_stream


@dataclass(frozen=True)
class LSRTDE(ShrinkingPopulation):
    """L-SRTDE, the winner of CEC 2024: differential evolution steered by its rate of success.

    At a rate s, F is about f_base + f_gain tanh(f_steepness s), and trials are drawn toward the
    best elite_rate exp(-elite_decay s) of the population. Trials are `sequential`, as
    published, unless the problem's calls run in parallel: a generation is then one batch.
    """

    memory_size: Slots = 5
    f_base: Probability = 0.4
    f_gain: Probability = 0.25
    f_steepness: NonNegative = 5.0
    f_spread: Probability = 0.02
    cr_spread: Probability = 0.05
    elite_rate: Fraction = 0.7
    elite_decay: NonNegative = 7.0
    rank_pressure: Annotated[float, Field(gt=0, le=20)] = 3.0
    sequential: bool | None = None

    label = "L-SRTDE"
    revision: ClassVar[int] = 2

    def __post_init__(self) -> None:
        if self.f_base + self.f_gain > 1:
            raise InputError("'f_base' and 'f_gain' may add up to at most 1, the largest F")

    def _state_size(self, dim: int) -> int:
        return 7 * self.first_size(dim) * dim

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        """It schedules by what remains of the budget."""
        evolution = self.begin(objective, rng)
        while True:
            evolution.advance()

    def begin(self, objective: Objective, rng: np.random.Generator) -> "TwoPopulations":
        return TwoPopulations(self, objective, rng)


@dataclass(frozen=True)
class RDEx(LSRTDE):
    """RDEx, the winner of CEC 2025: L-SRTDE with small random shakes, and late in a run a second
    mutation that orders its donors by value.

    `perturbation_scale` is in widths of the box: the authors' 0.1 on a box 200 wide.
    """

    population_per_dim: Positive = 18.0
    perturbation_chance: Probability = 0.4
    perturbation_scale: NonNegative = 0.0005
    ordered_from: Probability = 0.7
    ordered_chance: Probability = 0.7
    ordered_elite_rate: Fraction = 0.17

    label = "RDEx"

    def begin(self, objective: Objective, rng: np.random.Generator) -> "TwoPopulations":
        return _TwoBranches(self, objective, rng)


class TwoPopulations:
    """One run of L-SRTDE. Its first population is evaluated at once."""

    def __init__(self, settings: LSRTDE, objective: Objective, rng: np.random.Generator) -> None:
        self._settings, self._objective, dim = settings, objective, objective.dim
        self._spent_before, self._budget = objective.cost, objective.remaining
        size = self.size = self._first_size = settings.first_size(dim)
        self._in_turn = settings.sequential
        if self._in_turn is None:
            self._in_turn = objective.parallel == 1
        points = first_population(objective, rng, size)
        values = objective.value(points)
        order = values.argsort(kind="stable")
        points, values = points[order], values[order]
        self.pools = steps.Pools(np.tile(points, (2, 1)), np.tile(values, 2), points, values)
        self.memory = np.ones((settings.memory_size, 2))  # (F, CR); only RDEx reads F
        self.success_rate = 0.5
        self._next_slot = 0
        self._walls, self._shake = search_walls(objective), np.zeros(dim)
        self._stream, self._plan = new_stream(rng), steps.Plan.empty(size, dim)
        self._results = steps.Results.empty(size, dim)

    def advance(self) -> None:
        """One generation."""
        size = self.size
        order = self.pools.newest_values[:size].argsort(kind="stable")
        steps.draw_plan(self._plan, self._stream, self._odds(), self.memory, order, self._shake)
        self._try_plan()
        successes = int(self._results.counters[steps.FREE_ROW]) - size
        self.success_rate = successes / size
        if successes:
            self._learn()
        self._shrink(successes)
        self._objective.end_iteration(population=self.pools.newest[: self.size])

    @property
    def _spent(self) -> float:
        return self._objective.cost - self._spent_before

    def _odds(self) -> steps.Odds:
        given, rate = self._settings, self.success_rate
        elite = given.elite_rate * self.size * math.exp(-given.elite_decay * rate)
        return steps.Odds(
            mean_f=given.f_base + given.f_gain * math.tanh(given.f_steepness * rate),
            f_spread=float(given.f_spread),
            cr_spread=float(given.cr_spread),
            elite_count=max(2, int(elite)),
            rank_pressure=float(given.rank_pressure),
        )

    def _try_plan(self) -> None:
        size, objective, results, plan = self.size, self._objective, self._results, self._plan
        results.counters[steps.FREE_ROW] = size
        if self._in_turn:
            with open_ledger(objective, size, gradients=False) as ledger:
                steps.run_in_turn(ledger, results, self.pools, plan, size, self._walls)
            if len(ledger.values) < size:  # the budget is spent, so this ends the run
                objective.account.reserve(1, gradient=False)
        else:
            steps.build_all(results.trials[:size], self.pools, plan, self._walls)
            results.values[:size] = objective.value(results.trials[:size])
            steps.accept_all(results, self.pools, plan, size)

    def _learn(self) -> None:
        """Step 11. A slot's CR moves halfway to the Lehmer mean, and its F all the way."""
        slot, gains = self.memory[self._next_slot], self._results.gains[: self.size]
        slot[0] = steps.lehmer_mean(self._plan.f, gains)
        slot[1] = (slot[1] + steps.lehmer_mean(self._plan.cr, gains)) / 2
        self._next_slot = (self._next_slot + 1) % len(self.memory)

    def _shrink(self, successes: int) -> None:
        """Steps 10 and 12. The ring's write position stays, even if it is now past the end."""
        first, final, pools = self._first_size, self._settings.final_population, self.pools
        size = min(self.size, max(final, int(first + (final - first) * self._spent / self._budget)))
        if size < self.size:
            kept = np.sort(pools.newest_values[: self.size].argsort(kind="stable")[:size])
            pools.newest[:size] = pools.newest.take(kept, axis=0)
            pools.newest_values[:size] = pools.newest_values[kept]
        if successes:
            # As in the authors' program, this misses as many successes as there are points dropped.
            kept = pools.top_values[: size + successes].argsort(kind="stable")[:size]
            pools.top[:size] = pools.top.take(kept, axis=0)
            pools.top_values[:size] = pools.top_values[kept]
        self.size = size


class _TwoBranches(TwoPopulations):
    """One run of RDEx. The ordered branch is taken as often as it has lately earned."""

    _settings: RDEx

    def __init__(self, settings: RDEx, objective: Objective, rng: np.random.Generator) -> None:
        super().__init__(settings, objective, rng)
        self._shake = settings.perturbation_scale * np.ptp(objective.bounds, axis=1)
        self.ordered_chance = settings.ordered_chance
        # Of the latest trial that had each slot as its target, in whichever generation.
        self._last_values = np.full(self.size, np.inf)
        self._was_ordered = np.zeros(self.size, np.int64)

    def _odds(self) -> steps.Odds:
        given, plain = self._settings, super()._odds()
        elite = given.ordered_elite_rate * self.size * (1 - self._spent / self._budget / 2)
        return plain._replace(
            shake_chance=float(given.perturbation_chance),
            first_ordered=math.ceil(given.ordered_from * self._budget - self._spent),
            ordered_chance=float(self.ordered_chance),
            ordered_elite_count=max(2, int(elite)),
        )

    def _try_plan(self) -> None:
        before = self.pools.newest_values[: self.size].copy()
        super()._try_plan()
        share = steps.ordered_share(
            before, self._last_values, self._was_ordered, self._results.values, self._plan
        )
        self.ordered_chance = share or self._settings.ordered_chance
