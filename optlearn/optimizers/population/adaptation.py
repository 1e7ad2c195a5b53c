"""What the self-adapting kinds of differential evolution share."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array
from optlearn.base.settings import Positive
from optlearn.machine.jit import part
from optlearn.optimizers.population.base import PopulationMethod

Size = Annotated[int, Field(ge=4)]  # a parent and three others
Slots = Annotated[int, Field(ge=1, le=1_000_000)]
Fraction = Annotated[float, Field(gt=0, le=1)]


@dataclass(frozen=True)
class ShrinkingPopulation(PopulationMethod):
    population: Size | None = None
    population_per_dim: Positive = 20.0
    final_population: Size = 4

    _needs_budget = True

    def first_size(self, dim: int) -> int:
        return self.population or max(self.final_population, round(self.population_per_dim * dim))


def round_half_up(number: float) -> int:
    """As in C, where Python rounds to even."""
    return math.floor(number + 0.5)


@part
def largest_finite(gains: Array) -> float:
    """Or 0. Gains divided by it are weights that have no units and whose sum cannot overflow.

    A gain over an invalid value has no size that compares with others, and gets no weight.
    """
    largest = 0.0
    for i in range(len(gains)):
        if largest < gains[i] < np.inf:
            largest = gains[i]
    return largest
