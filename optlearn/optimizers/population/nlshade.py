"""NL-SHADE-LBC (Stanovov, Akhmedova and Semenkin 2022).

It follows a description of its authors' program. The population is kept sorted, best first, so a
point's index is its rank. t is the part of the budget spent.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array
from optlearn.base.settings import Count, NonNegative, Positive, Probability
from optlearn.core.objective import Objective
from optlearn.machine.jit import jit
from optlearn.optimizers.population.adaptation import (
    Fraction,
    ShrinkingPopulation,
    Slots,
    largest_finite,
    round_half_up,
)
from optlearn.optimizers.population.base import first_population, search_walls
from optlearn.optimizers.population.draws import (
    Stream,
    cauchy,
    exponential_rank,
    index_below,
    new_stream,
    normal,
    uniform,
)

Power = Annotated[float, Field(ge=0, le=100)]

_SPREAD = 0.1  # of F and CR around their memory
_DRAWS = 25  # at most, of an index that clashes with another
_POWER_GAP = 1.5  # between the two sums of a generalised Lehmer mean
_NEUTRAL = 0.5  # the F or CR that stands in where nothing was learnt


@dataclass(frozen=True)
class NLSHADELBC(ShrinkingPopulation):
    """NL-SHADE-LBC, first at D = 10 in CEC 2022: L-SHADE with a population that shrinks early, and
    a memory whose bias toward large F and small CR fades.

    The powers are those of the memory's Lehmer means, and move linearly to their final values.
    """

    population_per_dim: Positive = 23.0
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

    label = "NL-SHADE-LBC"

    def _state_size(self, dim: int) -> int:
        copies = 4 + self.archive_rate
        return int(copies * self.first_size(dim) * dim)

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
        draw_controls(controls, stream, self.memory)
        controls[:, 1].sort()  # the better a point, the less of it changes
        build_trials(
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
        if learn(slot, controls, self.values - values, f_power, cr_power):
            self._next_slot = (self._next_slot + 1) % len(self.memory)
        self._archived = select(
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


@jit(_nrt=False)
def draw_controls(controls: Array, stream: Stream, memory: Array) -> None:
    """For each point, the mean of F in a random slot of the memory, and a CR about that slot's."""
    for i in range(len(controls)):
        slot = index_below(stream, len(memory))
        controls[i, 0] = memory[slot, 0]
        controls[i, 1] = min(max(memory[slot, 1] + _SPREAD * normal(stream), 0.0), 1.0)


@jit(_nrt=False)
def build_trials(
    trials: Array,
    controls: Array,
    stream: Stream,
    points: Array,
    archive: Array,
    walls: Array,
    elite_count: int,
    archive_chance: float,
    attempts: int,
) -> None:
    """Current-to-pbest/1 with binomial crossover, built again while it leaves the box.

    A row of `controls` arrives as (the mean of F, CR), and leaves as the (F, CR) that were used.
    """
    size, dim = points.shape
    last_mean = controls[size - 1, 0]  # the authors' program uses it for all later attempts
    for i in range(size):
        mean_f, cr = controls[i, 0], controls[i, 1]
        for attempts_left in range(attempts - 1, -1, -1):
            f, leader, first, second = 0.0, 0, 0, 0
            while f <= 0:
                f = min(mean_f + _SPREAD * cauchy(stream), 1.0)
            for _ in range(_DRAWS):
                leader = index_below(stream, elite_count)
                if leader != i:
                    break
            for _ in range(_DRAWS):
                first = index_below(stream, size)
                if first != leader:
                    break
            is_archived = uniform(stream) < archive_chance and len(archive) > 0
            if is_archived:
                second = index_below(stream, len(archive))
            else:
                for _ in range(_DRAWS):
                    second = exponential_rank(stream, 1.0, size)
                    if (second != i) & (second != leader) & (second != first):
                        break

            forced, is_inside = index_below(stream, dim), True
            for j in range(dim):
                x = v = points[i, j]
                if uniform(stream) < cr or j == forced:
                    away = archive[second, j] if is_archived else points[second, j]
                    v = x + f * (points[leader, j] - x) + f * (points[first, j] - away)
                wall = min(max(v, walls[0, j]), walls[1, j])
                if wall != v and attempts_left:
                    is_inside = False
                    break
                trials[i, j] = v if wall == v else (wall + x) / 2
            if is_inside:
                break
            mean_f = last_mean
        controls[i, 0] = f


@jit(_nrt=False)
def learn(slot: Array, controls: Array, gains: Array, f_power: float, cr_power: float) -> bool:
    """Move a memory slot halfway to the generalised Lehmer means of the controls that succeeded.

    With no success it is reset, and the result is False. An infinite gain is left out.
    """
    largest = largest_finite(gains)
    for column in range(2):
        power = cr_power if column else f_power
        total = upper = lower = 0.0
        for i in range(len(gains)):
            weight = gains[i] / largest
            if 0 < weight <= 1:
                total += weight
                upper += weight * controls[i, column] ** power
                lower += weight * controls[i, column] ** (power - _POWER_GAP)
        mean = upper / lower if lower > 1e-6 * total else _NEUTRAL
        slot[column] = (slot[column] + mean) / 2 if largest else _NEUTRAL
    return largest > 0


@jit(_nrt=False)
def select(
    stream: Stream,
    points: Array,
    values: Array,
    trials: Array,
    trial_values: Array,
    archive: Array,
    archived: int,
) -> int:
    """A trial that is no worse replaces its parent, which goes to the archive with its value.

    In a full archive it seeks out an entry that is no better. Returns how many rows are in use.
    """
    size, dim = points.shape
    for i in range(size):
        if trial_values[i] > values[i]:
            continue
        row = archived
        if archived < len(archive):
            archived += 1
        else:
            for _ in range(archived):
                row = index_below(stream, archived)
                if archive[row, dim] >= values[i]:
                    break
        if archived:
            archive[row, dim] = values[i]
            for j in range(dim):
                archive[row, j] = points[i, j]
        values[i] = trial_values[i]
        for j in range(dim):
            points[i, j] = trials[i, j]
    return archived
