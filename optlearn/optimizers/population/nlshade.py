"""NL-SHADE-LBC (Stanovov, Akhmedova and Semenkin 2022).

It follows a description of its authors' program. The population is kept sorted, best first, so a
point's index is its rank. t is the part of the budget spent.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from optlearn.base.settings import Count, NonNegative, Positive, Probability
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.population import nlshade_steps as steps
from optlearn.optimizers.population.adaptation import Fraction, Size, Slots, round_half_up
from optlearn.optimizers.population.draws import new_stream
from optlearn.optimizers.population.start import first_population, population_needs, search_walls

Power = Annotated[float, Field(ge=0, le=100)]


@dataclass(frozen=True)
class NLSHADELBC:
    """NL-SHADE-LBC, first at D = 10 in CEC 2022: L-SHADE with a population that shrinks early, and
    a memory whose bias toward large F and small CR fades.

    The powers are those of the memory's Lehmer means, and move linearly to their final values.
    """

    population: Size | None = None
    population_per_dim: Positive = 23.0
    final_population: Size = 4
    memory_size: Slots | None = None  # 20 D
    first_f: Fraction = 0.5
    first_cr: Probability = 0.9
    archive_rate: NonNegative = 1.0
    archive_chance: Probability = 0.5
    elite_rate: Fraction = 0.2
    final_elite_rate: Fraction = 0.3
    f_power: Power = 3.5
    final_f_power: Power = 1.5
    cr_power: Power = 1.0
    final_cr_power: Power = 1.5
    attempts: Annotated[Count, Field(le=10_000)] = 100

    label: ClassVar[str] = "NL-SHADE-LBC"
    labelled: ClassVar[tuple[str, ...]] = ()

    @property
    def needs(self) -> Needs:
        copies = 4 + self.archive_rate
        return population_needs(lambda dim: int(copies * self.first_size(dim) * dim), budget=True)

    def first_size(self, dim: int) -> int:
        return self.population or max(self.final_population, round(self.population_per_dim * dim))

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        evolution = BiasedEvolution(self, objective, rng)
        while True:
            evolution.advance()


class BiasedEvolution:
    """One run's state. Its first population is evaluated at once."""

    def __init__(
        self, settings: NLSHADELBC, objective: Objective, rng: np.random.Generator
    ) -> None:
        self._settings, self._objective, self._stream = settings, objective, new_stream(rng)
        self._spent_before, self._budget = objective.cost, objective.remaining
        self._walls, dim = search_walls(objective), objective.dim
        size = self._first_size = settings.first_size(dim)
        self.points = first_population(objective, rng, size)
        self.values = objective.value(self.points)
        first_controls = np.array([settings.first_f, settings.first_cr], dtype=float)
        self.memory = np.tile(first_controls, (settings.memory_size or 20 * dim, 1))
        self._archive = np.empty((int(settings.archive_rate * size), dim + 1))  # a value ends a row
        self._archived = self._next_slot = 0
        self._keep_best(size)

    def advance(self) -> None:
        """One generation."""
        given, stream, size, t = self._settings, self._stream, len(self.values), self._progress()
        controls, trials = np.empty((size, 2)), np.empty_like(self.points)
        steps.draw_controls(controls, stream, self.memory)
        controls[:, 1].sort()  # the better a point, the less of it changes
        steps.build_trials(
            trials,
            controls,
            stream,
            self.points,
            self._archive[: self._archived],
            self._walls,
            max(2, int(size * _between(given.elite_rate, given.final_elite_rate, t))),
            float(given.archive_chance),
            given.attempts,
        )
        values, t = self._objective.value(trials), self._progress()

        f_power = _between(given.f_power, given.final_f_power, t)
        cr_power = _between(given.cr_power, given.final_cr_power, t)
        slot = self.memory[self._next_slot]
        if steps.learn(slot, controls, self.values - values, f_power, cr_power):
            self._next_slot = (self._next_slot + 1) % len(self.memory)
        self._archived = steps.select(
            stream, self.points, self.values, trials, values, self._archive, self._archived
        )
        planned = _between(self._first_size, given.final_population, t ** (1 - t))
        self._keep_best(min(size, max(given.final_population, round_half_up(planned))))
        self._objective.end_iteration(population=self.points)

    def _progress(self) -> float:
        return (self._objective.cost - self._spent_before) / self._budget

    def _keep_best(self, size: int) -> None:
        kept = self.values.argsort(kind="stable")[:size]
        self.points, self.values = self.points.take(kept, axis=0), self.values.take(kept)
        self._archive = self._archive[: int(self._settings.archive_rate * size)]
        self._archived = min(self._archived, len(self._archive))


def _between(first: float, final: float, t: float) -> float:
    return first + (final - first) * t
