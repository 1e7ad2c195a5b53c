"""A model with its sizes settled, evaluated for many weight vectors at once.

Rows of data run along the last axis, so that numpy's inner loops are long even for two neurons.
The matrices here are therefore the transposes of the thesis's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import refuse_large_state
from optlearn.learning.transfers import TRANSFERS, TransferName

# Besides the bounds, even the leanest optimizer holds a few vectors of weights.
_COPIES_OF_WEIGHTS = 8
# So that a block's layers stay in the processor's cache.
_ROWS_AT_ONCE = 1024


class SizedModel(Protocol):
    dim: int
    width: int  # of the widest layer
    output: TransferName  # still to be applied to the last of `forward`'s layers
    biases: slice  # the weights that no penalty touches
    has_gradient: bool

    def features(self, inputs: Array) -> Array:
        """(rows, attributes) -> (features, rows): the part that no weight changes."""

    def forward(self, points: Array, features: Array) -> list[Array]:
        """Each layer, as (points, neurons, rows)."""

    def backward(self, points: Array, features: Array, layers: list[Array], slope: Array) -> Array:
        """From the error's derivative by the last layer to its gradient, (points, dim)."""


@dataclass(frozen=True, eq=False)
class TrainedWeights:
    """A function from (rows, attributes) to (rows, outputs)."""

    sized: SizedModel
    point: Array
    output: TransferName

    def __call__(self, inputs: Array) -> Array:
        sized, points = self.sized, self.point[None]
        sums = (sized.forward(points, sized.features(block))[-1] for block in blocks(inputs))
        return np.concatenate([TRANSFERS[self.output].apply(each)[0].T for each in sums])


def blocks(table: Array) -> Iterator[Array]:
    return (table[first : first + _ROWS_AT_ONCE] for first in range(0, len(table), _ROWS_AT_ONCE))


def perceptron_weights(sizes: Sequence[int]) -> int:
    return sizes[1] + sum(before * after for before, after in pairwise(sizes))


class Perceptron:
    """Thesis eq. 4.9. Without hidden layers it is eq. 4.1 or 4.6.

    A point holds W1 row by row, then the bias, then W2 and the rest. The bias is thus W1's last
    row, which meets a feature that is always 1.
    """

    has_gradient = True

    def __init__(
        self,
        sizes: Sequence[int],
        transfer: TransferName = "linear",
        output: TransferName = "linear",
    ) -> None:
        shapes = list(pairwise([sizes[0] + 1, *sizes[1:]]))
        ends = [0, *accumulate(before * after for before, after in shapes)]
        self._matrices = [
            (slice(*span), (-1, *shape)) for span, shape in zip(pairwise(ends), shapes, strict=True)
        ]
        self._transfer = TRANSFERS[transfer]
        self.sizes, self.transfer = list(sizes), transfer
        self.dim = ends[-1]
        self.width = max(sizes[1:])
        self.output = output
        self.biases = slice(ends[1] - sizes[1], ends[1])
        refuse_large_state(
            _COPIES_OF_WEIGHTS * self.dim, f"a model of {self.dim:,} weights", "Make it smaller."
        )

    def features(self, inputs: Array) -> Array:
        features = np.ones((inputs.shape[1] + 1, len(inputs)))
        features[:-1] = inputs.T
        return features

    def forward(self, points: Array, features: Array) -> list[Array]:
        first, *later = (points[:, span].reshape(shape).mT for span, shape in self._matrices)
        # All points meet the same features, so their first layers are one matrix product.
        sums = first.reshape(-1, len(features)) @ features
        layers: list[Array] = [sums.reshape(len(points), -1, features.shape[1])]
        for weights in later:
            layers[-1] = self._transfer.apply(layers[-1])
            layers.append(weights @ layers[-1])
        return layers

    def backward(self, points: Array, features: Array, layers: list[Array], slope: Array) -> Array:
        """Algorithm 18, started from the error's derivative."""
        gradients = np.empty_like(points)
        for index in range(len(layers) - 1, 0, -1):
            (span, shape), below = self._matrices[index], layers[index - 1]
            gradients[:, span] = (below @ slope.mT).reshape(len(points), -1)
            slope = self._transfer.pull_back(below, points[:, span].reshape(shape) @ slope)
        gradients[:, self._matrices[0][0]] = (features @ slope.mT).reshape(len(points), -1)
        return gradients
