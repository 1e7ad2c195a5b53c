"""The (1+1) evolutionary algorithm, the usual baseline on bits."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective


@dataclass(frozen=True)
class OnePlusOne:
    """For bits: flips each with the chance `flips` / D, and keeps the child unless it is worse.

    With `heavy_tailed`, `flips` is drawn for each child, up to D / 2, by a power law (Doerr et al.
    2017). A child with no flip is drawn again. A variable that is no bit is drawn anew.
    """

    flips: Annotated[float, Field(ge=0.1)] = 1.0
    heavy_tailed: bool = False
    exponent: Annotated[float, Field(gt=1)] = 1.5

    label = "(1+1) EA"
    labelled = ()

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        space, dim = objective.space, objective.dim
        shares, are_all_bits = power_law(dim // 2, self.exponent), space.is_bit.all()
        parent, record = objective.start, objective.value(objective.start)[0]
        while True:
            flips = 1 + shares.searchsorted(rng.random()) if self.heavy_tailed else self.flips
            while not (mutates := rng.random(dim) < flips / dim).any():
                pass
            child = np.where(mutates, 1 - parent, parent)
            if not are_all_bits:
                child = np.where(mutates & ~space.is_bit, space.draw_start(rng), child)
            if (value := objective.value(child)[0]) <= record:
                parent, record = child, value
            objective.end_iteration()


def power_law(most: int, exponent: float) -> Array:
    """The cumulative chances of the numbers from 1 to `most`."""
    sums = np.cumsum(np.arange(1, max(1, most) + 1) ** -exponent)
    return sums / sums[-1]
