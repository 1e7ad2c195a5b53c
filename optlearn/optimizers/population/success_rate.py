"""L-SRTDE (Stanovov and Semenkin 2024) and RDEx (Tao et al. 2025), which adds to it.

Both follow a description of their authors' programs, quirks included, since those produced the
published results. A generation has twelve steps: 1 to 8 are in `success_rate_steps`.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.ledger import open_ledger
from optlearn.core.needs import Needs
from optlearn.core.objective import Objective
from optlearn.core.settings import NonNegative, Positive, Probability
from optlearn.optimizers.population import success_rate_steps as steps
from optlearn.optimizers.population.adaptation import Fraction, Size, Slots, gain_weights
from optlearn.optimizers.population.start import first_population, population_needs, search_walls


@dataclass(frozen=True)
class LSRTDE:
    """L-SRTDE, the winner of CEC 2024: differential evolution steered by its rate of success.

    At a rate s, F is about f_base + f_gain tanh(f_steepness s), and trials are drawn toward the
    best elite_rate exp(-elite_decay s) of the population. By default trials are `sequential`, as
    published, on a compiled problem; any other gets a generation as one batch.
    """

    population: Size | None = None
    population_per_dim: Positive = 20.0
    final_population: Size = 4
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

    label: ClassVar[str] = "L-SRTDE"
    labelled: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        if self.f_base + self.f_gain > 1:
            raise InputError("'f_base' and 'f_gain' may add up to at most 1, the largest F")

    @property
    def needs(self) -> Needs:
        return population_needs(lambda dim: 7 * self.first_size(dim) * dim, budget=True)

    def first_size(self, dim: int) -> int:
        return self.population or max(self.final_population, round(self.population_per_dim * dim))

    def minimize(
        self, objective: Objective, rng: np.random.Generator, starts: Array | None = None
    ) -> None:
        """It schedules by what remains of the budget. `starts` join the first population."""
        evolution = self.begin(objective, rng, starts)
        while True:
            evolution.advance()

    def begin(
        self, objective: Objective, rng: np.random.Generator, starts: Array | None = None
    ) -> "TwoPopulations":
        return TwoPopulations(self, objective, rng, starts)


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

    label: ClassVar[str] = "RDEx"

    def begin(
        self, objective: Objective, rng: np.random.Generator, starts: Array | None = None
    ) -> "TwoPopulations":
        return _TwoBranches(self, objective, rng, starts)


class TwoPopulations:
    """One run of L-SRTDE. Its first population is evaluated at once."""

    def __init__(
        self, settings: LSRTDE, objective: Objective, rng: np.random.Generator, starts: Array | None
    ) -> None:
        self._settings, self._objective, self._rng = settings, objective, rng
        self._spent_before, self._budget = objective.cost, objective.remaining
        self.size = self._first_size = settings.first_size(objective.dim)
        self._in_turn = settings.sequential
        if self._in_turn is None:
            self._in_turn = objective.problem.kernel() is not None
        points = first_population(objective, rng, self.size, starts)
        values = objective.value(points)
        order = values.argsort(kind="stable")
        self.pools = steps.Pools(
            np.tile(points, (2, 1)), np.tile(values, 2), points[order], values[order]
        )
        self.memory = np.ones((settings.memory_size, 2))  # (F, CR); only RDEx reads F
        self.success_rate = 0.5
        self._next_slot = self._oldest = 0
        self._walls, self._shake = search_walls(objective), np.zeros(objective.dim)

    def advance(self) -> None:
        """One generation."""
        size, pools = self.size, self.pools
        plan = steps.Plan.empty(size, self._objective.dim)
        orders = (
            each[:size].argsort(kind="stable") for each in (pools.top_values, pools.newest_values)
        )
        steps.draw_plan(plan, self._rng, self._odds(), self.memory, *orders)
        results = self._try(plan)
        successes = np.flatnonzero(results.gains >= 0)
        self.success_rate = len(successes) / size
        if len(successes):
            rates = plan.taken[successes].sum(axis=1) / self._objective.dim
            self._learn(plan.f[successes], rates, gain_weights(results.gains[successes]))
        self._shrink(len(successes))
        self._objective.end_iteration()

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

    def _try(self, plan: steps.Plan) -> steps.Results:
        size, objective = self.size, self._objective
        counters = np.array([size, self._oldest])
        results = steps.Results(np.empty_like(plan.spare), np.empty(size), np.empty(size), counters)
        if self._in_turn:
            with open_ledger(objective, size, gradients=False) as ledger:
                steps.run_in_turn(ledger, results, self.pools, plan, self._walls, self._shake)
            if len(ledger.values) < size:
                objective.reserve(1, gradient=False)  # the budget is spent, so this ends the run
        else:
            steps.build_trials(results, self.pools, plan, self._walls, self._shake, 0, size)
            results.values[:] = objective.value(results.trials)
            steps.accept_trials(results, self.pools, plan, 0, size)
        self._oldest = counters[1]
        return results

    def _learn(self, f: Array, cr: Array, weights: Array) -> None:
        """Step 11. A slot's CR moves halfway to the Lehmer mean, and its F all the way."""
        slot = self.memory[self._next_slot]
        slot[0], slot[1] = _lehmer_mean(f, weights), (slot[1] + _lehmer_mean(cr, weights)) / 2
        self._next_slot = (self._next_slot + 1) % len(self.memory)

    def _shrink(self, successes: int) -> None:
        """Steps 10 and 12. The ring's write position stays, even if it is now past the end."""
        first, final, pools = self._first_size, self._settings.final_population, self.pools
        size = min(self.size, max(final, int(first + (final - first) * self._spent / self._budget)))
        if size < self.size:
            kept = np.sort(pools.newest_values[: self.size].argsort(kind="stable")[:size])
            pools.newest[:size] = pools.newest[kept]
            pools.newest_values[:size] = pools.newest_values[kept]
        if successes:
            # As in the authors' program, this misses as many successes as there are points dropped.
            kept = pools.top_values[: size + successes].argsort(kind="stable")[:size]
            pools.top[:size], pools.top_values[:size] = pools.top[kept], pools.top_values[kept]
        self.size = size


class _TwoBranches(TwoPopulations):
    """One run of RDEx. The ordered branch is taken as often as it has lately earned."""

    _settings: RDEx

    def __init__(
        self, settings: RDEx, objective: Objective, rng: np.random.Generator, starts: Array | None
    ) -> None:
        super().__init__(settings, objective, rng, starts)
        self._shake = settings.perturbation_scale * np.ptp(objective.bounds, axis=1)
        self.ordered_chance = settings.ordered_chance
        # Of the latest trial that had each slot as its target, in whichever generation.
        self._last_values = np.full(self.size, np.inf)
        self._was_ordered = np.zeros(self.size, np.int64)

    def _odds(self) -> steps.Odds:
        given = self._settings
        elite = given.ordered_elite_rate * self.size * (1 - self._spent / self._budget / 2)
        return (
            super()
            ._odds()
            ._replace(
                shake_chance=float(given.perturbation_chance),
                first_ordered=math.ceil(given.ordered_from * self._budget - self._spent),
                ordered_chance=float(self.ordered_chance),
                ordered_elite_count=max(2, int(elite)),
            )
        )

    def _try(self, plan: steps.Plan) -> steps.Results:
        before = self.pools.newest_values[: self.size].copy()
        results = super()._try(plan)
        targets = plan.slots[:, steps.TARGET]
        self._last_values[targets], self._was_ordered[targets] = results.values, plan.is_ordered
        gains = gain_weights(np.maximum(before - self._last_values[: self.size], 0))
        plain, ordered = np.bincount(self._was_ordered[: self.size], gains, minlength=2)
        self.ordered_chance = ordered if plain and ordered else self._settings.ordered_chance
        return results


def _lehmer_mean(samples: Array, weights: Array) -> float:
    weighted = weights * samples
    total = weighted.sum()
    return weighted @ samples / total if total > 1e-8 else 1.0
