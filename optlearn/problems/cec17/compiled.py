"""Values and analytic gradients as machine code.

One small interpreter serves all 29 functions. It reaches basic functions through their addresses,
so a problem compiles only those that it uses. It reads two arrays:

    integers  gradient wanted, dim, components; then for each component its rows, its number of
              terms, and each term's address and length
    reals     a block of LANES with the optimum; then for each component a block with its width
              and height, its shift, its matrix transposed, and its matrix; rows padded to LANES
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types

from optlearn.core.arrays import Array, IntArray
from optlearn.core.machine.calls import kernel_function
from optlearn.core.machine.jit import REORDER, cached, jit
from optlearn.core.problem import Kernel
from optlearn.problems.cec17 import basic
from optlearn.problems.cec17.components import Component
from optlearn.problems.cec17.machine import LANES, REALS, Pointer, at, call, combine_rows, scratch
from optlearn.problems.cec17.suite import BIAS_STEP, CENTRE_WEIGHT, LEAST_WEIGHT

_BASIC_SIGNATURE = types.float64(REALS, types.int64, REALS, types.int64)
_CACHE_LINE = 64


class CompiledForm:
    """One function's components, laid out for the interpreter."""

    def __init__(self, components: Sequence[Component], optimum: float) -> None:
        integers, blocks = [len(components[0].shift), len(components)], [np.array([optimum])]
        for shift, matrix, terms, width, height in components:
            integers += [len(matrix), len(terms)]
            for name, length in terms:
                integers += [_basic_function(name).address, length]
            blocks += [np.array([width, height]), shift, matrix.T, matrix]
        reals = _aligned(np.concatenate([_padded(block).ravel() for block in blocks]))
        self.kernel = Kernel(_interpreter().address, reals, np.array([True, *integers]))
        self._value_only = Kernel(_interpreter().address, reals, np.array([False, *integers]))

    def value(self, points: Array) -> Array:
        values = np.empty(len(points))
        _evaluate_rows(*self._value_only, points, values, points)  # no gradient is written
        return values

    def value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        values, gradients = np.empty(len(points)), np.empty(points.shape)
        _evaluate_rows(*self.kernel, points, values, gradients)
        return values, gradients


def _padded(block: Array) -> Array:
    rows = np.atleast_2d(block)
    return np.pad(rows, [(0, 0), (0, -rows.shape[1] % LANES)])


def _aligned(numbers: Array) -> Array:
    """A copy that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(len(numbers) + _CACHE_LINE // 8)
    copy = room[-room.ctypes.data % _CACHE_LINE // 8 :][: len(numbers)]
    copy[:] = numbers
    return copy


@cache
def _basic_function(name: str) -> Any:
    return cached(numba.cfunc, _BASIC_SIGNATURE, fastmath=REORDER)(getattr(basic, name))


@cache
def _interpreter() -> Any:
    return kernel_function(_evaluate, fastmath=REORDER)


@jit
def _evaluate_rows(
    address: int, reals: Array, integers: IntArray, points: Array, values: Array, gradients: Array
) -> None:
    for row in range(len(points)):
        first = row * points.shape[1]
        arguments = at(points, first), at(gradients, first), at(reals, 0), at(integers, 0)
        values[row] = call(address, arguments)


@jit(inline="always")
def _whole_lanes(length: int) -> int:
    return (length + LANES - 1) & -LANES


@jit(inline="always")
def _sum_terms(plan: Pointer, z: Pointer, slope: Pointer, wanted: int) -> float:
    if wanted:
        for i in range(plan[0]):
            slope[i] = 0.0
    total, first = 0.0, 0
    for term in range(plan[1]):
        address, length = plan[2 + 2 * term], plan[3 + 2 * term]
        total += call(address, (at(z, first), length, at(slope, first), wanted))
        first += length
    return total


@jit(inline="always")
def _weigh(offset: Pointer, dim: int, width: float) -> tuple[float, float]:
    """A component's weight w, and the rate r in: gradient of log w = -r offset."""
    distance, spread = 0.0, dim * width * width
    for i in range(dim):
        distance += offset[i] * offset[i]
    if distance == 0.0:
        return CENTRE_WEIGHT, 0.0
    weight = math.exp(-0.5 * distance / spread) / math.sqrt(distance)
    return (LEAST_WEIGHT, 0.0) if weight < LEAST_WEIGHT else (weight, 1 / distance + 1 / spread)


def _evaluate(x: Pointer, gradient: Pointer, reals: Pointer, integers: Pointer) -> float:
    wanted, dim, count = integers[0], integers[1], integers[2]
    plan, block, stride = at(integers, 3), at(reals, LANES), _whole_lanes(dim)
    offset, z, slope, own, drift = scratch(), scratch(), scratch(), scratch(), scratch()
    mean = total_weight = 0.0
    if wanted:
        for i in range(dim):
            gradient[i] = drift[i] = 0.0

    # A running weighted mean. `drift` is the gradient of the logarithm of the total weight.
    for component in range(count):
        rows, width, height, shift = plan[0], block[0], block[1], at(block, LANES)
        transposed = at(shift, stride)
        matrix = at(transposed, dim * _whole_lanes(rows))
        for i in range(dim):
            offset[i] = x[i] - shift[i]
        combine_rows(z, offset, transposed, dim, _whole_lanes(rows))
        value = height * _sum_terms(plan, z, slope, wanted) + BIAS_STEP * component
        weight, rate = _weigh(offset, dim, width) if count > 1 else (1.0, 0.0)
        kept, share = total_weight / (total_weight + weight), weight / (total_weight + weight)
        if wanted:
            combine_rows(own, slope, matrix, rows, stride)
            contrast = kept * share * (value - mean)
            for i in range(dim):
                fall = rate * offset[i]
                blend = kept * gradient[i] + share * height * own[i]
                gradient[i] = blend - contrast * (fall + drift[i])
                drift[i] = kept * drift[i] - share * fall
        mean = kept * mean + share * value
        total_weight += weight
        plan, block = at(plan, 2 + 2 * plan[1]), at(matrix, rows * stride)
    return mean + reals[0]
