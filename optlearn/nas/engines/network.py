"""What an engine offers: a network that it can run and train."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.objective import Objective
from optlearn.nas.plan import Plan


class PointNetwork(ABC):
    """A plan with its weights, its fixed inputs and Adam's state."""

    engine: ClassVar[str]

    def __init__(self, plan: Plan, weights: Array, inputs: Array, dtype: str = "float32") -> None:
        self.plan = plan
        self.dtype = np.dtype(dtype)
        self.inputs = np.ascontiguousarray(inputs, self.dtype)
        self.restart(weights)

    def restart(self, weights: Array) -> None:
        """Take these weights, and forget all training."""
        self.weights = weights.astype(self.dtype)
        self.moments = np.zeros((2, len(weights)), self.dtype)
        self.steps = 0
        self.rows = 0

    def outputs(self, inputs: Array) -> Array:
        """(n, PIXELS) -> (n, dim), before the map to the box. It costs no evaluations."""
        matrix, biases = self.plan.split_head(self.weights)
        return self.features(inputs) @ matrix + biases

    @abstractmethod
    def features(self, inputs: Array) -> Array:
        """What the body hands to the head: (n, PIXELS) -> (n, plan.features)."""

    @abstractmethod
    def train(self, objective: Objective, rows: int, batch_size: int, rate: float) -> Array:
        """Evaluate the next `rows` inputs' points, with an Adam step for each batch of them.

        Returns the values: fewer if the budget runs out, and then the last batch may be short.
        The objective's other limits act when the call ends, so keep a call under a second.
        """
