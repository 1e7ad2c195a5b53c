"""A Dense layer that Adam trains one row at a time: all that learns on top of a frozen body."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.machine.jit import REORDER, jit
from optlearn.nas.engines.native_adam import moved, step_size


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
