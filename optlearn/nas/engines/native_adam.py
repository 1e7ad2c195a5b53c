"""The native engine's Adam, in the form that ends section 2 of Kingma and Ba 2015, as in Keras."""

import math
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, Index
from optlearn.machine.jit import FUSE, REORDER, jit, part
from optlearn.machine.references import by_reference
from optlearn.nas.training import BETA_1, BETA_2, EPSILON

# Added to every gradient, so that Adam's moments never decay into denormal numbers, which some
# processors take a hundred times longer over.
_FLOOR = 1e-17


@by_reference
class AdamState(NamedTuple):
    weights: Array
    mean: Array
    square: Array


@part
def step_size(rate: float, steps: int) -> float:
    """The rate with both moments' corrections for their start at zero."""
    return rate * math.sqrt(1 - BETA_2 ** float(steps)) / (1 - BETA_1 ** float(steps))


@part(fastmath=FUSE, forceinline=True)
def moved(mean: float, square: float, slope: float, real: Any) -> tuple[float, float, float]:
    """The two moments after a gradient, and the direction that they give."""
    slope += real(_FLOOR)
    mean += real(1 - BETA_1) * (slope - mean)
    square += real(1 - BETA_2) * (slope * slope - square)
    return mean, square, mean / (np.sqrt(square) + real(EPSILON))


@part(fastmath=FUSE)
def step_range(adam: AdamState, first: Index, last: int, gradient: Array, size: float) -> None:
    weights, mean, square = adam.weights, adam.mean, adam.square
    step = weights.dtype.type(size)
    for i in range(np.uint64(first), np.uint64(last)):
        mean[i], square[i], direction = moved(mean[i], square[i], gradient[i], weights.dtype.type)
        weights[i] -= step * direction


@part(fastmath=FUSE)
def step_head(
    adam: AdamState, first: int, features: Array, slopes: Array, feature_slopes: Array, size: float
) -> None:
    """The head's backward pass and its step for row 0, in one sweep over the matrix."""
    real, width = features.dtype.type, np.uint64(features.shape[1])
    weights, mean, square = adam.weights, adam.mean, adam.square
    for i in range(width):
        feature_slopes[0, i] = 0.0
    for output in range(slopes.shape[1]):
        start, slope = np.uint64(first + output * features.shape[1]), slopes[0, output]
        for i in range(width):
            at = start + i
            feature_slopes[0, i] += slope * weights[at]
            gradient = slope * features[0, i]
            mean[at], square[at], direction = moved(mean[at], square[at], gradient, real)
            weights[at] -= real(size) * direction


class Dense:
    """A layer that Adam trains one row at a time: all that learns on top of a frozen body."""

    def __init__(self, matrix: Array, biases: Array) -> None:
        self.weights = np.vstack([matrix, biases], dtype=np.float32)
        self.biases = self.weights[-1]
        self._moments = np.zeros((2, *self.weights.shape), np.float32)
        self._input = np.ones(len(self.weights), np.float32)  # the last 1 meets the biases
        self._steps = 0

    def forward(self, row: Array) -> Array:
        self._input[:-1] = row
        return self._input @ self.weights

    def pull_back(self, slope: Array) -> Array:
        """The gradient at the input, from that at the output."""
        return self.weights[:-1] @ slope.astype(np.float32)

    def update(self, slope: Array, stride: float) -> None:
        """One step for the last row, at the rate that would move each output by `stride`.

        The size of a trained body's features varies too widely for one rate to serve all.
        """
        self._steps += 1
        _step_outer(
            self.weights, self._moments, self._input, slope.astype(np.float32), stride, self._steps
        )


@jit(fastmath=REORDER)
def _step_outer(
    weights: Array, moments: Array, row: Array, slope: Array, stride: float, steps: int
) -> None:
    """The gradient is the outer product of `row` and `slope`, and is never stored."""
    length = 0.0
    for entry in row:
        length += abs(entry)
    size = np.float32(step_size(stride, steps) / length)
    for i in range(row.size):
        entry, line, mean, square = row[i], weights[i], moments[0, i], moments[1, i]
        for j in range(slope.size):
            mean[j], square[j], direction = moved(mean[j], square[j], entry * slope[j], np.float32)
            line[j] -= size * direction
