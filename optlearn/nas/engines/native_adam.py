"""The native engine's Adam, in the form that ends section 2 of Kingma and Ba 2015, as in Keras."""

import math
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, Index
from optlearn.machine.jit import FUSE, part
from optlearn.nas.training import BETA_1, BETA_2, EPSILON

# Added to every gradient, so that Adam's moments never decay into denormal numbers, which some
# processors take a hundred times longer over.
_FLOOR = 1e-17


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
    weights, mean, square = adam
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
    weights, mean, square = adam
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
