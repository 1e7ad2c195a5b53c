"""L-SHADE (Tanabe and Fukunaga 2014) and jSO (Brest, Maucec and Boskovic 2017).

One engine serves both. Where a paper and its authors' C++ code differ, this follows the code,
which produced the published results.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from optlearn.base.arrays import IntArray
from optlearn.base.settings import NonNegative, Positive, Probability
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.population import shade_steps as steps
from optlearn.optimizers.population.adaptation import Fraction, Size, Slots, round_half_up
from optlearn.optimizers.population.start import first_population, population_needs, search_walls


@dataclass(frozen=True)
class _Shade(ABC):
    """Differential evolution with a memory of successful F and CR, and a shrinking population.

    `progress` is the part of the budget spent when a generation starts.
    """

    population: Size | None = None
    final_population: Size = 4
    memory_size: Slots = 6
    first_f: Fraction = 0.5
    first_cr: Probability = 0.5
    archive_rate: NonNegative = 2.6
    elite_rate: Fraction = 0.11

    labelled: ClassVar[tuple[str, ...]] = ()
    label: ClassVar[str]
    fixed_memory: ClassVar[tuple[tuple[float, float], ...]]  # (F, CR) of slots that never learn
    memory_inertia: ClassVar[float]  # the old value's weight in an update

    @property
    def needs(self) -> Needs:
        copies = 4 + self.archive_rate  # parents, trials, a copy of each, and the archive
        return population_needs(lambda dim: int(copies * self.first_size(dim) * dim), budget=True)

    def first_size(self, dim: int) -> int:
        return self.population or max(self.final_population, round_half_up(self.usual_size(dim)))

    @abstractmethod
    def usual_size(self, dim: int) -> float: ...

    @abstractmethod
    def elite_rate_at(self, progress: float) -> float:
        """p: the top part of the population that trials are drawn toward."""

    @abstractmethod
    def rules(self, progress: float) -> steps.Rules: ...

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        spent_before, budget = objective.cost, objective.remaining
        evolution = Evolution(self, objective, rng)
        while True:
            evolution.advance((objective.cost - spent_before) / budget)


@dataclass(frozen=True)
class LSHADE(_Shade):
    """L-SHADE: adaptive differential evolution, with a population that shrinks from 18 D to 4."""

    population_per_dim: Positive = 18.0

    label = "L-SHADE"
    fixed_memory = ()
    memory_inertia = 0.0

    def usual_size(self, dim: int) -> float:
        return self.population_per_dim * dim

    def elite_rate_at(self, progress: float) -> float:
        return self.elite_rate

    def rules(self, progress: float) -> steps.Rules:
        return steps.Rules(least_cr=0.0, most_f=1.0, elite_pull=1.0, elite_is_other=False)


@dataclass(frozen=True)
class JSO(_Shade):
    """jSO: L-SHADE with schedules for F, CR and greed, as entered in the CEC 2017 competition.

    The first population is `population_factor` ln(D) sqrt(D). The last memory slot never learns.
    """

    memory_size: Annotated[Slots, Field(ge=2)] = 5
    first_f: Fraction = 0.3
    first_cr: Probability = 0.8
    archive_rate: NonNegative = 1.0
    elite_rate: Fraction = 0.25
    final_elite_rate: Fraction = 0.125
    population_factor: Positive = 25.0

    label = "jSO"
    fixed_memory = ((0.9, 0.9),)
    memory_inertia = 0.5

    def usual_size(self, dim: int) -> float:
        # The authors' formula gives no points at all in one dimension.
        return self.population_factor * math.log(max(dim, 2)) * math.sqrt(dim)

    def elite_rate_at(self, progress: float) -> float:
        return self.elite_rate + (self.final_elite_rate - self.elite_rate) * progress

    def rules(self, progress: float) -> steps.Rules:
        return steps.Rules(
            least_cr=0.7 if progress < 0.25 else 0.6 if progress < 0.5 else 0.0,
            most_f=0.7 if progress < 0.6 else 1.0,
            elite_pull=0.7 if progress < 0.2 else 0.8 if progress < 0.4 else 1.2,
            elite_is_other=progress < 0.5,
        )


class Evolution:
    """One run's state. The caller keeps the clock, so other work can come between generations."""

    def __init__(
        self,
        variant: _Shade,
        objective: Objective,
        rng: np.random.Generator,
    ) -> None:
        self._variant, self._objective, self._rng = variant, objective, rng
        dim = objective.dim
        size = self._first_size = variant.first_size(dim)
        capacity = round_half_up(variant.archive_rate * size)
        self.points = first_population(objective, rng, size)
        self.values = objective.value(self.points)
        self._learning_slots = variant.memory_size - len(variant.fixed_memory)
        first_memory = ((variant.first_f, variant.first_cr),) * self._learning_slots
        self.memory = np.array(first_memory + variant.fixed_memory, dtype=float)
        self._next_slot = 0
        self._archive = np.empty((capacity, dim))
        self._archived = 0
        self._elite_rate = variant.elite_rate_at(0.0)
        self._walls = search_walls(objective)
        self._generations = 0

    def advance(self, progress: float) -> None:
        """One generation: all trials come from the old population and are evaluated at once."""
        ranking = self.values.argsort(kind="stable")
        if self._generations:
            ranking = self._shrink(ranking, progress)
        size, dim = self.points.shape
        draws = self._rng.random((size, steps.DRAWS))
        rules = self._variant.rules(progress)
        normals = self._rng.standard_normal(len(draws))
        controls = steps.draw_controls(self.memory, draws, normals, rules.least_cr, rules.most_f)
        trials = steps.build_trials(
            self.points,
            self._archive[: self._archived],
            ranking[: max(2, round_half_up(self._elite_rate * size))],
            controls,
            draws,
            self._coins(size, dim),
            self._walls,
            rules.elite_pull,
            rules.elite_is_other,
        )
        values = self._objective.value(trials)
        self._learn(*steps.successful_means(controls, self.values, values))
        self._archived = steps.select(
            self.points, self.values, trials, values, self._archive, self._archived, draws
        )
        self._generations += 1
        self._objective.end_iteration(population=self.points)

    def _coins(self, size: int, dim: int) -> steps.Coins:
        """Crossover needs most of the random numbers, so each raw word gives two."""
        words = self._rng.bit_generator.random_raw((size, (dim + 1) // 2))
        return words.view(np.uint32)

    def _learn(self, mean_f: float, mean_cr: float) -> None:
        if math.isnan(mean_f):
            return
        slot, inertia = self._next_slot, self._variant.memory_inertia
        # A fixed slot takes its turn too, and that generation's lesson is lost.
        if slot < self._learning_slots:
            old_f, old_cr = self.memory[slot].tolist()
            self.memory[slot, 0] = inertia * old_f + (1 - inertia) * mean_f
            self.memory[slot, 1] = inertia * old_cr + (1 - inertia) * mean_cr
        self._next_slot = (slot + 1) % len(self.memory)

    def _shrink(self, ranking: IntArray, progress: float) -> IntArray:
        """Drop the worst points down to the planned size, and return the survivors' ranking."""
        first, final = self._first_size, self._variant.final_population
        size = max(final, round_half_up(first + (final - first) * progress))
        if size >= len(ranking):
            return ranking
        self.points, self.values = self.points[ranking[:size]], self.values[ranking[:size]]
        self._archive = self._archive[: int(self._variant.archive_rate * size)]
        self._archived = min(self._archived, len(self._archive))
        self._elite_rate = self._variant.elite_rate_at(progress)
        return np.arange(size)
