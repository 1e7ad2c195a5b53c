"""The native engine's Adam, in the form that ends section 2 of Kingma and Ba 2015, as in Keras."""

import math
from typing import Any, NamedTuple

import numpy as np

from optlearn.core.arrays import Array, Index
from optlearn.core.machine.jit import jit
from optlearn.nas.training import BETA_1, BETA_2, EPSILON

# Added to every gradient, so that Adam's moments never decay into denormal numbers, which some
# processors take a hundred times longer over.
_FLOOR = 1e-17

_fused = jit(fastmath={"contract"}, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class AdamState(NamedTuple):
    weights: Array
    mean: Array
    square: Array
    rate_factors: Array


@jit(inline="always")
def step_size(rate: float, steps: int) -> float:
    """The rate with both moments' corrections for their start at zero."""
    return rate * math.sqrt(1 - BETA_2 ** float(steps)) / (1 - BETA_1 ** float(steps))


@_fused
def moved(mean: float, square: float, slope: float, real: Any) -> tuple[float, float, float]:
    """The two moments after a gradient, and the direction that they give."""
    slope += real(_FLOOR)
    mean += real(1 - BETA_1) * (slope - mean)
    square += real(1 - BETA_2) * (slope * slope - square)
    return mean, square, mean / (np.sqrt(square) + real(EPSILON))


@_fused
def step_range(adam: AdamState, first: Index, last: int, gradient: Array, size: float) -> None:
    weights, mean, square, factors = adam
    step = weights.dtype.type(size)
    for i in range(np.uint64(first), np.uint64(last)):
        mean[i], square[i], direction = moved(mean[i], square[i], gradient[i], weights.dtype.type)
        weights[i] -= step * factors[i] * direction


@_fused
def step_head(
    adam: AdamState, first: int, features: Array, slopes: Array, feature_slopes: Array, size: float
) -> None:
    """The head's backward pass and its step for a lone row, in one sweep over the matrix."""
    real, width = features.dtype.type, len(features)
    for i in range(width):
        feature_slopes[i] = 0.0
    for output in range(len(slopes)):
        at, slope = first + output * width, slopes[output]
        weights, mean, square = adam.weights[at:], adam.mean[at:], adam.square[at:]
        for i in range(width):
            feature_slopes[i] += slope * weights[i]
            mean[i], square[i], direction = moved(mean[i], square[i], slope * features[i], real)
            weights[i] -= real(size) * direction
