"""A Dense layer that Adam trains one row at a time: all that learns on top of a frozen body."""

import math

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.machine.jit import REORDER, jit
from optlearn.nas.training import BETA_1, BETA_2, EPSILON


class Dense:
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
        size = stride * math.sqrt(1 - BETA_2**self._steps) / (1 - BETA_1**self._steps)
        _adam(self.weights, self._moments, self._input, slope.astype(np.float32), size)


@jit(fastmath=REORDER)
def _adam(weights: Array, moments: Array, row: Array, slope: Array, size: float) -> None:
    """`training.Adam` on the outer product of `row` and `slope`, in one pass over the weights."""
    length = 0.0
    for entry in row:
        length += abs(entry)
    rate, epsilon = np.float32(size / length), np.float32(EPSILON)
    first, second = np.float32(1 - BETA_1), np.float32(1 - BETA_2)
    for i in range(row.size):
        entry, line, mean, square = row[i], weights[i], moments[0, i], moments[1, i]
        for j in range(slope.size):
            gradient = entry * slope[j]
            mean[j] += first * (gradient - mean[j])
            square[j] += second * (gradient * gradient - square[j])
            line[j] -= rate * mean[j] / (np.sqrt(square[j]) + epsilon)
