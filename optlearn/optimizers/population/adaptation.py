"""What the self-adapting kinds of differential evolution share."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from optlearn.core.arrays import Array

Size = Annotated[int, Field(ge=4)]  # a parent and three others
Slots = Annotated[int, Field(ge=1, le=1_000_000)]
Fraction = Annotated[float, Field(gt=0, le=1)]


def round_half_up(number: float) -> int:
    """As in C, where Python rounds to even."""
    return math.floor(number + 0.5)


def gain_weights(gains: Array) -> Array:
    """In proportion to the gains, and summing to 1 unless all are 0.

    A gain over an invalid value has no size that compares with others, and gets no weight.
    """
    weights = np.where(gains < np.inf, gains, 0.0)
    if largest := weights.max():
        weights /= largest  # first, so that the sum cannot overflow
        weights /= weights.sum()
    return weights
