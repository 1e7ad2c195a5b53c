"""The genetic algorithm (thesis section 3.1), on binary or real vectors."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array, IntArray
from optlearn.base.settings import NonNegative, Positive, Probability
from optlearn.core.objective import Objective
from optlearn.optimizers.population.base import (
    PopulationMethod,
    first_population,
    search_walls,
    shares,
)
from optlearn.optimizers.population.binary import BitGrid, Bits, Codes, sample_codes


@dataclass(frozen=True)
class GeneticAlgorithm(PopulationMethod):
    """Selection, crossover and mutation, without elitism (thesis Algorithm 8).

    Binary vectors mutate by bit flips, and real ones by Gaussian noise of the given variance. By
    default its deviation is a twentieth of the box's width. A binary variable is taken as it is:
    in place of `mutation_chance`, each of its bits flips with the chance `flips` / D.
    """

    population: Annotated[int, Field(ge=2)] = 100
    encoding: Literal["binary", "real"] = "binary"
    bits: Bits = 24
    selection: Literal["tournament", "roulette"] = "tournament"
    tournament_size: Annotated[int, Field(ge=1, le=1000)] = 2
    crossover: Literal["one_point", "uniform"] = "one_point"
    crossover_chance: Probability = 0.7
    mutation_chance: Probability = 0.05
    variance: Positive | None = None
    flips: NonNegative = 1.0

    label = "GA"

    def _state_size(self, dim: int) -> int:
        return (4 * self.population + self.bits) * dim

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        evolve = self._evolve_bits if self.encoding == "binary" else self._evolve_reals
        evolve(objective, rng)

    def _evolve_bits(self, objective: Objective, rng: np.random.Generator) -> None:
        grid = BitGrid(objective.bounds, self.bits, objective.space.is_bit)
        codes, points = grid.first_generation(objective, rng, self.population)
        flip_chances = self._mutation_chances(objective)[:, None] * grid.is_used
        while True:
            codes = codes[self._select(objective.value(points), rng)]
            objective.end_iteration(population=points)
            first, second = codes[:-1:2], codes[1::2]  # an odd one out goes on uncrossed
            swapped = (first ^ second) & self._crossings(objective.dim, grid.lengths, rng)
            first ^= swapped
            second ^= swapped
            codes ^= sample_codes(flip_chances, self.population, rng)  # Algorithm 13
            points = grid.decode(codes)

    def _evolve_reals(self, objective: Objective, rng: np.random.Generator) -> None:
        points = first_population(objective, rng, self.population)
        walls, widths = search_walls(objective), np.ptp(objective.bounds, axis=1)
        spread = np.full_like(widths, math.sqrt(self.variance)) if self.variance else widths / 20
        chances, is_bit = self._mutation_chances(objective), objective.space.is_bit
        while True:
            points = points[self._select(objective.value(points), rng)]
            objective.end_iteration(population=points)
            first, second = points[:-1:2], points[1::2]
            swap = self._crossings(objective.dim, 1, rng).astype(bool)
            first[swap], second[swap] = second[swap], first[swap]
            rows, axes = np.nonzero(rng.random(points.shape) < chances)
            steps = spread[axes] * rng.standard_normal(len(axes))  # Algorithm 14
            points[rows, axes] += np.where(is_bit[axes], 1 - 2 * points[rows, axes], steps)
            points = points.clip(*walls)

    def _mutation_chances(self, objective: Objective) -> Array:
        flip_chance = min(0.5, self.flips / objective.dim)
        return np.where(objective.space.is_bit, flip_chance, self.mutation_chance)

    def _select(self, values: Array, rng: np.random.Generator) -> IntArray:
        if self.selection == "roulette":
            return roulette(values, rng)
        return tournament(values, self.tournament_size, rng)

    def _crossings(self, dim: int, bits: int | IntArray, rng: np.random.Generator) -> Codes:
        """For each pair of parents, a mask of the bits that they exchange."""
        pairs = self.population // 2
        masks = (one_point if self.crossover == "one_point" else uniform)(pairs, dim, bits, rng)
        masks[rng.random(pairs) >= self.crossover_chance] = 0
        return masks


def roulette(values: Array, rng: np.random.Generator) -> IntArray:
    """Algorithm 9."""
    return rng.choice(len(values), size=len(values), p=shares(values))


def tournament(values: Array, size: int, rng: np.random.Generator) -> IntArray:
    """Algorithm 10."""
    entrants = rng.integers(len(values), size=(len(values), size))
    return entrants[np.arange(len(values)), values[entrants].argmin(axis=1)]


def one_point(pairs: int, dim: int, bits: int | IntArray, rng: np.random.Generator) -> Codes:
    """Algorithm 11: every bit after a cut, which may fall inside a coordinate."""
    ends = np.full(dim, bits).cumsum()
    after_cut = (ends - rng.integers(1, max(2, ends[-1]), size=(pairs, 1))).clip(0, bits)
    return ((1 << after_cut) - 1).astype(np.uint32)


def uniform(pairs: int, dim: int, bits: int | IntArray, rng: np.random.Generator) -> Codes:
    """Algorithm 12: a coin for each bit."""
    return rng.integers(2 ** int(np.max(bits)), size=(pairs, dim), dtype=np.uint32)
