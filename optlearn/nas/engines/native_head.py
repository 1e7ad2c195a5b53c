"""The head's matrix products for a batch. numba's own would triple the time to compile."""

from optlearn.base.arrays import Array, Index
from optlearn.machine.jit import part
from optlearn.machine.vectors import store, total
from optlearn.nas.engines.planes import filled, load
from optlearn.nas.plan import PIXELS


@part
def project(features: Array, rows: int, weights: Array, first: int, outputs: Array) -> None:
    """outputs = features @ matrix.T, for the matrix that starts at `weights[first]`."""
    width = features.shape[1]
    for output in range(outputs.shape[1]):
        for row in range(rows):
            sums = filled(features, 0.0)
            for at in range(0, width, PIXELS):
                sums += load(features, row * width + at) * load(
                    weights, first + output * width + at
                )
            outputs[row, output] = total(sums)


@part
def pull_back(slopes: Array, rows: int, weights: Array, first: int, feature_slopes: Array) -> None:
    """feature_slopes = slopes @ matrix"""
    width = feature_slopes.shape[1]
    for at in range(0, width, PIXELS):
        for row in range(rows):
            sums = filled(weights, 0.0)
            for output in range(slopes.shape[1]):
                sums += slopes[row, output] * load(weights, first + output * width + at)
            store(feature_slopes, row * width + at, sums)


@part
def matrix_gradient(
    slopes: Array, rows: int, features: Array, gradient: Array, first: Index
) -> None:
    """slopes.T @ features, written from `gradient[first]` on."""
    width = features.shape[1]
    for at in range(0, width, PIXELS):
        for output in range(slopes.shape[1]):
            sums = filled(features, 0.0)
            for row in range(rows):
                sums += slopes[row, output] * load(features, row * width + at)
            store(gradient, first + output * width + at, sums)
