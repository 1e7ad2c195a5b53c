"""L-SHADE (Tanabe and Fukunaga 2014) and jSO (Brest, Maucec and Boskovic 2017).

One engine serves both. Where a paper and its authors' C++ code differ, this follows the code,
which produced the published results.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.core.arrays import Array, IntArray
from optlearn.core.errors import refuse_large_state
from optlearn.core.objective import Objective
from optlearn.optimizers.population import shade_steps as steps
from optlearn.optimizers.population.start import first_population

_FINAL_SIZE = 4


def _round(number: float) -> int:
    """Halves go up, as in C."""
    return math.floor(number + 0.5)


class _Shade(ABC):
    """Differential evolution with a memory of successful F and CR, and a shrinking population.

    `progress` is the part of the budget spent when a generation starts.
    """

    needs_budget: ClassVar[bool] = True
    labelled: ClassVar[tuple[str, ...]] = ()
    label: ClassVar[str]
    first_memory: ClassVar[tuple[tuple[float, float], ...]]  # (F, CR) of each slot that learns
    fixed_memory: ClassVar[tuple[tuple[float, float], ...]]  # and of each that never does
    memory_inertia: ClassVar[float]  # the old value's weight in an update
    archive_rate: ClassVar[float]

    @abstractmethod
    def first_size(self, dim: int) -> int: ...

    @abstractmethod
    def elite_rate(self, progress: float) -> float:
        """p: the top part of the population that trials are drawn toward."""

    @abstractmethod
    def rules(self, progress: float) -> steps.Rules: ...

    def minimize(
        self, objective: Objective, rng: np.random.Generator, starts: Array | None = None
    ) -> None:
        spent_before, budget = objective.cost, objective.remaining
        evolution = Evolution(self, objective, rng, starts)
        while True:
            evolution.advance((objective.cost - spent_before) / budget)


@dataclass(frozen=True)
class LSHADE(_Shade):
    """L-SHADE: adaptive differential evolution, with a population that shrinks from 18 D to 4."""

    label = "L-SHADE"
    first_memory = ((0.5, 0.5),) * 6
    fixed_memory = ()
    memory_inertia = 0.0
    archive_rate = 2.6

    def first_size(self, dim: int) -> int:
        return 18 * dim

    def elite_rate(self, progress: float) -> float:
        return 0.11

    def rules(self, progress: float) -> steps.Rules:
        return steps.Rules(least_cr=0.0, most_f=1.0, elite_pull=1.0, elite_is_other=False)


@dataclass(frozen=True)
class JSO(_Shade):
    """jSO: L-SHADE with schedules for F, CR and greed, as entered in the CEC 2017 competition."""

    label = "jSO"
    first_memory = ((0.3, 0.8),) * 4
    fixed_memory = ((0.9, 0.9),)
    memory_inertia = 0.5
    archive_rate = 1.0

    def first_size(self, dim: int) -> int:
        # The authors' formula gives no points at all in one dimension.
        return _round(25 * math.log(max(dim, 2)) * math.sqrt(dim))

    def elite_rate(self, progress: float) -> float:
        return 0.25 * (1 - progress / 2)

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
        starts: Array | None = None,
    ) -> None:
        self._variant, self._objective, self._rng = variant, objective, rng
        dim = objective.dim
        size = self._first_size = variant.first_size(dim)
        capacity = _round(variant.archive_rate * size)
        refuse_large_state(
            (4 * size + capacity) * dim,  # parents, trials, their copies, the archive
            f"{variant.label}, with {size:,} points of {dim:,} coordinates,",
            "Use lbfgs, or a smaller model.",
        )
        self.points = first_population(objective, rng, size, starts)
        self.values = objective.value(self.points)
        self.memory = np.array(variant.first_memory + variant.fixed_memory)
        self._next_slot = 0
        self._archive = np.empty((capacity, dim))
        self._archived = 0
        self._elite_rate = variant.elite_rate(0.0)
        no_walls = np.repeat([[-np.inf], [np.inf]], dim, axis=1)
        self._walls = objective.bounds.T.copy() if objective.problem.bounded else no_walls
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
            ranking[: max(2, _round(self._elite_rate * size))],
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
        self._objective.end_iteration()

    def _coins(self, size: int, dim: int) -> steps.Coins:
        """Crossover needs most of the random numbers, so each raw word gives two."""
        words = self._rng.bit_generator.random_raw((size, (dim + 1) // 2))
        return words.view(np.uint32)

    def _learn(self, mean_f: float, mean_cr: float) -> None:
        if math.isnan(mean_f):
            return
        slot, inertia = self._next_slot, self._variant.memory_inertia
        # A fixed slot takes its turn too, and that generation's lesson is lost.
        if slot < len(self._variant.first_memory):
            old_f, old_cr = self.memory[slot].tolist()
            self.memory[slot, 0] = inertia * old_f + (1 - inertia) * mean_f
            self.memory[slot, 1] = inertia * old_cr + (1 - inertia) * mean_cr
        self._next_slot = (slot + 1) % len(self.memory)

    def _shrink(self, ranking: IntArray, progress: float) -> IntArray:
        """Drop the worst points down to the planned size, and return the survivors' ranking."""
        planned = _round(self._first_size + (_FINAL_SIZE - self._first_size) * progress)
        size = max(_FINAL_SIZE, planned)
        if size >= len(ranking):
            return ranking
        self.points, self.values = self.points[ranking[:size]], self.values[ranking[:size]]
        self._archive = self._archive[: int(self._variant.archive_rate * size)]
        self._archived = min(self._archived, len(self._archive))
        self._elite_rate = self._variant.elite_rate(progress)
        return np.arange(size)
