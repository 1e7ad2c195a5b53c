"""Adam in TensorFlow operations, for the engine and for the strategies' LSTMs."""

from typing import Any, NamedTuple

from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.training import BETA_1, BETA_2, EPSILON

Tensor = Any


class Learner(NamedTuple):
    """Weights with Adam's state."""

    weights: Tensor
    first_moment: Tensor
    second_moment: Tensor
    steps: Tensor


def adam_step(learner: Learner, gradient: Tensor, rate: Tensor, factors: Tensor = 1.0) -> Learner:
    """The form that ends section 2 of Kingma and Ba 2015. `factors` multiply each weight's rate."""
    weights, first, second, steps = learner
    steps += 1
    first = BETA_1 * first + (1 - BETA_1) * gradient
    second = BETA_2 * second + (1 - BETA_2) * tf.square(gradient)
    size = tf.cast(rate * (tf.sqrt(1 - BETA_2**steps) / (1 - BETA_1**steps)), weights.dtype)
    change = size * factors * first / (tf.sqrt(second) + EPSILON)
    return Learner(weights - change, first, second, steps)
