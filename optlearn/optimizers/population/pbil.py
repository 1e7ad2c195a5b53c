"""Population-based incremental learning (thesis section 3.2)."""

from dataclasses import dataclass

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.base.settings import Count, Probability
from optlearn.core.objective import Objective
from optlearn.optimizers.population.base import PopulationMethod
from optlearn.optimizers.population.binary import BitGrid, Bits, distinct, sample_codes


@dataclass(frozen=True)
class PBIL(PopulationMethod):
    """Learns the chance of each bit being 1 from the best sample of each generation.

    Thesis Algorithm 15. By default one chance mutates in a generation, on average. A number is
    coded in `bits` bits, and a binary variable is taken as it is.
    """

    population: Count = 100
    bits: Bits = 24
    rate: Probability = 0.1
    mutation_chance: Probability | None = None
    mutation_rate: Probability = 0.05

    label = "PBIL"

    def _state_size(self, dim: int) -> int:
        return 3 * (self.population + self.bits) * dim

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        grid = BitGrid(objective.bounds, self.bits, objective.space.is_bit)
        codes, points = grid.first_generation(objective, rng, self.population)
        chances, used = 0.5 * grid.is_used, np.flatnonzero(grid.is_used)
        while True:
            best = codes[objective.value(points).argmin()]
            objective.end_iteration(population=points)
            chances += self.rate * (((best[:, None] >> grid.places) & 1) - chances)
            self._mutate(chances.reshape(-1), used, rng)
            # Only the best sample counts, and late in a run most are copies of one another.
            codes = distinct(sample_codes(chances, self.population, rng))
            points = grid.decode(codes)

    def _mutate(self, chances: Array, used: IntArray, rng: np.random.Generator) -> None:
        chance = 1 / used.size if self.mutation_chance is None else self.mutation_chance
        if count := rng.binomial(used.size, chance):
            chosen = used[rng.choice(used.size, count, replace=False, shuffle=False)]
            chances[chosen] += self.mutation_rate * (rng.random(count) - chances[chosen])
