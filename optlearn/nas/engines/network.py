"""What an engine offers: a network that it can run and train. And whether it is installed."""

import importlib.util
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, NamedTuple, Self

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.objective import Objective
from optlearn.nas.plan import Plan
from optlearn.nas.training import BIAS_FACTOR


class Chunk(NamedTuple):
    """Evaluate the points of the next `rows` inputs, with an Adam step for each batch of them."""

    rows: int
    batch_size: int
    rate: float
    decay: float = 1.0  # multiplies the rate after each step
    place_factor: float = BIAS_FACTOR  # multiplies it for the head's biases, which place the cloud


class PointNetwork(ABC):
    """A plan with its weights, its fixed inputs and Adam's state."""

    engine: ClassVar[str]

    def __init__(self, plan: Plan, weights: Array, inputs: Array, dtype: str = "float32") -> None:
        self.plan = plan
        self.dtype = np.dtype(dtype)
        self.inputs = np.ascontiguousarray(inputs, self.dtype)
        self.restart(weights)

    def restart(self, weights: Array, first_input: int = 0) -> None:
        """Take these weights, and forget all training."""
        self.weights = weights.astype(self.dtype)
        self.moments = np.zeros((2, len(weights)), self.dtype)
        self.steps = 0
        self.next_input = first_input
        self.cost = 0.0
        self.lowest = math.inf  # of the values that it has met

    @contextmanager
    def charged(self, objective: Objective) -> Iterator[None]:
        """What the objective counts in this block is this network's, even if the run ends in it."""
        cost, record = objective.cost, objective.best.value
        try:
            yield
        finally:
            self.cost += objective.cost - cost
            if objective.best.value < record:
                self.lowest = objective.best.value

    def met(self, values: Array) -> Array:
        self.lowest = float(values.min(initial=self.lowest))
        return values

    def outputs(self, inputs: Array) -> Array:
        """(n, PIXELS) -> (n, dim), before the map to the box. It costs no evaluations."""
        matrix, biases = self.plan.split_head(self.weights)
        return self.features(inputs) @ matrix + biases

    @abstractmethod
    def features(self, inputs: Array) -> Array:
        """What the body hands to the head: (n, PIXELS) -> (n, plan.features)."""

    @abstractmethod
    def step(self, slopes: Array, rate: float) -> None:
        """One of Adam's on the next inputs, given the gradient at each one's outputs.

        None may be longer than GRADIENT_LIMIT.
        """

    def train(self, objective: Objective, chunk: Chunk) -> Array:
        """The chunk's values: fewer if the budget runs out, and the last batch may be short."""
        [values] = self.train_together(objective, [self], [chunk])
        return values

    @classmethod
    @abstractmethod
    def train_together(
        cls, objective: Objective, networks: Sequence[Self], chunks: Sequence[Chunk]
    ) -> list[Array]:
        """As `train` for each network in turn. They share their inputs and their channels.

        The objective's other limits may act only when the call ends, so keep it under a second.
        """


def has_tensorflow() -> bool:
    """It has no wheel for some systems. It is not loaded here."""
    return importlib.util.find_spec("tensorflow") is not None


def require_tensorflow() -> None:
    if not has_tensorflow():
        raise InputError(
            "TensorFlow is not installed, and is needed for the engine 'tensorflow', the "
            "strategies rl and pnas, and the export to Keras: pip install tensorflow"
        )
