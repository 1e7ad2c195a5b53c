"""L-SHADE (Tanabe and Fukunaga 2014) and jSO (Brest, Maucec and Boskovic 2017).

One engine serves both. Where a paper and its authors' C++ code differ, this follows the code,
which produced the published results. The compiled steps get their random numbers in bulk: where
the authors redraw until a condition holds, one draw is mapped onto the same distribution.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from optlearn.base.arrays import Array, IntArray
from optlearn.base.settings import NonNegative, Positive, Probability
from optlearn.core.objective import Objective
from optlearn.machine.jit import jit, part
from optlearn.optimizers.population.adaptation import Fraction, Size, Slots, round_half_up
from optlearn.optimizers.population.base import PopulationMethod, first_population, search_walls

Coins = NDArray[np.uint32]

# The columns of `draws`: what each of an individual's uniform numbers decides.
_SLOT, _F, _ELITE, _FIRST, _SECOND, _FORCED, _EVICTED = range(7)
DRAWS = 7
_SPREAD = 0.1  # of F and CR around their memory


class Rules(NamedTuple):
    """What jSO changes as the budget is spent."""

    least_cr: float
    most_f: float
    elite_pull: float  # Fw / F
    elite_is_other: bool


@dataclass(frozen=True)
class _Shade(PopulationMethod):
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

    _needs_budget = True
    fixed_memory: ClassVar[tuple[tuple[float, float], ...]] = ()  # (F, CR) that never learn
    memory_inertia: ClassVar[float] = 0.0  # the old value's weight in an update

    def _state_size(self, dim: int) -> int:
        copies = 4 + self.archive_rate  # parents, trials, a copy of each, and the archive
        return int(copies * self.first_size(dim) * dim)

    def first_size(self, dim: int) -> int:
        return self.population or max(self.final_population, round_half_up(self.usual_size(dim)))

    @abstractmethod
    def usual_size(self, dim: int) -> float: ...

    def elite_rate_at(self, progress: float) -> float:
        """p: the top part of the population that trials are drawn toward."""
        return self.elite_rate

    def rules(self, progress: float) -> Rules:
        return Rules(least_cr=0.0, most_f=1.0, elite_pull=1.0, elite_is_other=False)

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

    def usual_size(self, dim: int) -> float:
        return self.population_per_dim * dim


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

    def rules(self, progress: float) -> Rules:
        return Rules(
            least_cr=0.7 if progress < 0.25 else 0.6 if progress < 0.5 else 0.0,
            most_f=0.7 if progress < 0.6 else 1.0,
            elite_pull=0.7 if progress < 0.2 else 0.8 if progress < 0.4 else 1.2,
            elite_is_other=progress < 0.5,
        )


class Evolution:
    """One run's state. The caller keeps the clock, so other work can come between generations."""

    def __init__(self, variant: _Shade, objective: Objective, rng: np.random.Generator) -> None:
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
        draws = self._rng.random((size, DRAWS))
        rules = self._variant.rules(progress)
        normals = self._rng.standard_normal(len(draws))
        controls = draw_controls(self.memory, draws, normals, rules.least_cr, rules.most_f)
        trials = build_trials(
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
        self._learn(*successful_means(controls, self.values, values))
        self._archived = select(
            self.points, self.values, trials, values, self._archive, self._archived, draws
        )
        self._generations += 1
        self._objective.end_iteration(population=self.points)

    def _coins(self, size: int, dim: int) -> Coins:
        """Crossover needs most of the random numbers, so each raw word gives two."""
        words = self._rng.bit_generator.random_raw((size, (dim + 1) // 2))
        return words.view(np.uint32)

    def _learn(self, mean_f: float, mean_cr: float) -> None:
        if math.isnan(mean_f):
            return
        slot, inertia = self._next_slot, self._variant.memory_inertia
        # A fixed slot takes its turn too, and that generation's means are lost.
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


@jit
def draw_controls(
    memory: Array, draws: Array, normals: Array, least_cr: float, most_f: float
) -> Array:
    """A row of (F, CR) for each individual: a positive Cauchy and a clipped normal."""
    angle_of_zero = np.empty(len(memory))
    for slot in range(len(memory)):
        angle_of_zero[slot] = math.atan(-memory[slot, 0] / _SPREAD)
    controls = np.empty((len(draws), 2))
    for i in range(len(draws)):
        slot = int(draws[i, _SLOT] * len(memory))
        angle = math.pi / 2 - draws[i, _F] * (math.pi / 2 - angle_of_zero[slot])
        controls[i, 0] = min(memory[slot, 0] + _SPREAD * math.tan(angle), most_f)
        cr = 0.0 if memory[slot, 1] < 0 else memory[slot, 1] + _SPREAD * normals[i]
        controls[i, 1] = min(max(cr, least_cr), 1.0)
    return controls


@jit
def build_trials(
    points: Array,
    archive: Array,
    elite: IntArray,
    controls: Array,
    draws: Array,
    coins: Coins,
    walls: Array,
    elite_pull: float,
    elite_is_other: bool,
) -> Array:
    """Mutation (current-to-pbest/1), binomial crossover, and repair halfway to a crossed wall."""
    size, dim = points.shape
    trials = np.empty((size, dim))
    own_rank = np.full(size, len(elite))
    if elite_is_other:
        for rank in range(len(elite)):
            own_rank[elite[rank]] = rank
    for i in range(size):
        leader = elite[_other_index(draws[i, _ELITE], len(elite), own_rank[i])]
        first = _other_index(draws[i, _FIRST], size, i)
        second = _other_index(draws[i, _SECOND], size + len(archive) - 1, min(i, first))
        second += second >= max(i, first)
        away = points[second] if second < size else archive[second - size]
        f, threshold = controls[i, 0], int(controls[i, 1] * 2.0**32)
        forced = int(draws[i, _FORCED] * dim)
        for j in range(dim):
            x, low, high = points[i, j], walls[0, j], walls[1, j]
            v = x + elite_pull * f * (points[leader, j] - x) + f * (points[first, j] - away[j])
            v = (low + x) / 2 if v < low else v
            v = (high + x) / 2 if v > high else v
            trials[i, j] = v if (coins[i, j] < threshold) | (j == forced) else x
    return trials


@part
def _other_index(uniform: float, count: int, excluded: int) -> int:
    """Uniform on the indices below `count`, without `excluded` if it is among them."""
    index = int(uniform * (count - (excluded < count)))
    return index + (index >= excluded)


@jit
def successful_means(controls: Array, old: Array, new: Array) -> tuple[float, float]:
    """Lehmer means of the F and CR that succeeded, weighted by the gain. F is NaN if none did.

    An infinite gain has no weight that compares with others, and is left out.
    """
    largest = 0.0
    for i in range(len(old)):
        if largest < old[i] - new[i] < np.inf:
            largest = old[i] - new[i]
    f_sum = f_squares = cr_sum = cr_squares = 0.0
    for i in range(len(old)):
        if 0 < old[i] - new[i] < np.inf:
            weight, f, cr = (old[i] - new[i]) / largest, controls[i, 0], controls[i, 1]
            f_sum += weight * f
            f_squares += weight * f * f
            cr_sum += weight * cr
            cr_squares += weight * cr * cr
    return f_squares / f_sum, cr_squares / cr_sum if cr_sum else -1.0


@jit
def select(
    points: Array,
    values: Array,
    trials: Array,
    trial_values: Array,
    archive: Array,
    archived: int,
    draws: Array,
) -> int:
    """A trial that is no worse replaces its parent, and a beaten parent goes to the archive.

    Returns how many rows of the archive are now in use.
    """
    size, dim = points.shape
    for i in range(size):
        if trial_values[i] < values[i] and len(archive):
            row = archived if archived < len(archive) else int(draws[i, _EVICTED] * archived)
            archived = min(archived + 1, len(archive))
            for j in range(dim):
                archive[row, j] = points[i, j]
        if trial_values[i] <= values[i]:
            values[i] = trial_values[i]
            for j in range(dim):
                points[i, j] = trials[i, j]
    return archived
