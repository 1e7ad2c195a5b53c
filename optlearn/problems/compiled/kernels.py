"""The loop that hands a batch to any kernel, and the kernel of a `DesignProblem`."""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.core.shortcuts import Kernel
from optlearn.machine.calls import c_function, call_address, kernel_function
from optlearn.machine.jit import jit
from optlearn.machine.memory import LONGEST_SCRATCH, REALS, Pointer, at, scratch

# A design's integers are these fields, and then 1 for each variable that is an integer, else 0.
# Its reals are the upper bounds.
_ADDRESS, _DIM, _INEQUALITIES, _HEADER_SIZE = range(4)


@jit
def evaluate_rows(
    address: int, reals: Array, integers: IntArray, points: Array, values: Array, outputs: Array
) -> None:
    """A row of `outputs` takes what the kernel writes beside its value, such as a gradient."""
    for row in range(len(points)):
        x, output = at(points, row * points.shape[1]), at(outputs, row * outputs.shape[1])
        values[row] = call_address(address, x, output, reals, integers)


def kernel_of(formula: Any, inequalities: int, is_integer: Mask, bounds: Array) -> Kernel:
    """It rounds the integers, and calls the formula."""
    if len(bounds) > LONGEST_SCRATCH:
        raise ValueError(f"{len(bounds):,} variables are too many for the stack")
    header = _compiled(formula).address, len(bounds), inequalities
    return Kernel(_caller().address, bounds[:, 1].copy(), np.array([*header, *is_integer]))


@cache
def _compiled(function: Any) -> Any:
    """Without reordering, so that a point on the edge is feasible on every processor or on none."""
    return c_function(function, types.float64(REALS, REALS, REALS))


@cache
def _caller() -> Any:
    return kernel_function(_evaluate)


def _evaluate(point: Pointer, out: Pointer, highs: Pointer, header: Pointer) -> float:
    x, is_integer = scratch(header[_DIM]), at(header, _HEADER_SIZE)
    for i in range(header[_DIM]):
        # As `Variables.decode` rounds: an integer's box ends half a step past its last value.
        x[i] = min(np.floor(point[i] + 0.5), highs[i] - 0.5) if is_integer[i] else point[i]
    return call_address(header[_ADDRESS], x, out, at(out, header[_INEQUALITIES]))
