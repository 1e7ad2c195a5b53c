"""Adam in TensorFlow operations, for the engine and for the strategies' LSTMs.

It has the form that ends section 2 of Kingma and Ba 2015.
"""

from typing import Any

from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.training import BETA_1, BETA_2, EPSILON

Tensor = Any


def step_size(rate: Tensor, steps: Tensor) -> Tensor:
    """The rate with both moments' corrections for their start at zero."""
    return rate * (tf.sqrt(1 - BETA_2**steps) / (1 - BETA_1**steps))


def remembered(
    first: Tensor, second: Tensor, gradient: Tensor, counts: Tensor = 1.0
) -> tuple[Tensor, Tensor]:
    """The two moments after a gradient. They stay as they are where `counts` is 0."""
    first += counts * (1 - BETA_1) * (gradient - first)
    second += counts * (1 - BETA_2) * (tf.square(gradient) - second)
    return first, second


def moved(weights: Tensor, first: Tensor, second: Tensor, size: Tensor) -> Tensor:
    return weights - size * first / (tf.sqrt(second) + EPSILON)
