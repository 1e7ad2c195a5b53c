"""Values and analytic gradients as machine code.

One small interpreter serves every function of every year. It reaches basic functions through their
addresses, so a problem compiles only those that it uses.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy.typing import ArrayLike

from optlearn.core.shortcuts import Kernel
from optlearn.machine.calls import c_function, call_address, kernel_function
from optlearn.machine.jit import REORDER, part
from optlearn.machine.matrices import LANES, combine_rows
from optlearn.machine.memory import LONGEST_SCRATCH, REALS, Pointer, aligned, at, scratch
from optlearn.problems.cec import basic
from optlearn.problems.cec.components import Component
from optlearn.problems.cec.definitions import CENTRE_WEIGHT, LEAST_WEIGHT
from optlearn.problems.compiled.problem import KernelPair

# A kernel's integers are a header, a record for each component, and a record for each term.
# These are the places of their fields. A field "_AT" tells where in the reals a block starts.
_WANTED, _DIM, _STRIDE, _LONGEST, _COMPONENTS, _HEADER_SIZE = range(6)
_ROWS, _PADDED_ROWS, _TERMS, _SHAPE_AT, _SHIFT_AT, _TRANSPOSED_AT, _MATRIX_AT = range(7)
_COMPONENT_SIZE = _MATRIX_AT + 1
_ADDRESS, _LENGTH, _TERM_SIZE = range(3)
# Its reals start with the optimum. This is a component's block "shape".
_WIDTH, _HEIGHT, _BIAS = range(3)

_BASIC_SIGNATURE = types.float64(REALS, types.int64, REALS, types.int64)


def kernels_of(components: Sequence[Component], optimum: float) -> KernelPair:
    blocks: list[np.ndarray] = []

    def store(numbers: ArrayLike) -> int:
        """Add a block with its rows padded to whole vectors, and say where it starts."""
        start, rows = sum(block.size for block in blocks), np.atleast_2d(numbers)
        blocks.append(np.pad(rows, [(0, 0), (0, -rows.shape[1] % LANES)]))
        return start

    store([optimum])
    records, term_records = [], []
    for shift, matrix, terms, *shape in components:
        records += [len(matrix), _padded(len(matrix)), len(terms)]
        records += [store(shape), store(shift), store(matrix.T), store(matrix)]
        for name, length in terms:
            term_records += [compile_basic(getattr(basic, name)).address, length]
    dim = len(components[0].shift)
    longest = _padded(max(dim, *(len(each.matrix) for each in components)))
    if longest > LONGEST_SCRATCH:
        raise ValueError(f"A component of {longest:,} rows is too long for the stack")
    integers = [dim, _padded(dim), longest, len(components), *records, *term_records]
    reals = aligned(sum(block.size for block in blocks))
    reals[:] = np.concatenate([block.ravel() for block in blocks])
    address = _interpreter().address
    return KernelPair(*(Kernel(address, reals, np.array([wanted, *integers])) for wanted in (1, 0)))


def _padded(length: int) -> int:
    return length + -length % LANES


@cache
def compile_basic(function: Any) -> Any:
    """Once in a process, whichever suites use it."""
    return c_function(function, _BASIC_SIGNATURE, fastmath=REORDER)


@cache
def _interpreter() -> Any:
    return kernel_function(_evaluate, fastmath=REORDER)


@part(fastmath=REORDER, forceinline=True)
def _weigh(offset: Pointer, dim: int, width: float) -> tuple[float, float]:
    """A component's weight w, and the rate r in: gradient of log w = -r offset."""
    distance, spread = 0.0, dim * width * width
    for i in range(dim):
        distance += offset[i] * offset[i]
    if distance == 0.0:
        return CENTRE_WEIGHT, 0.0
    weight = math.exp(-0.5 * distance / spread) / math.sqrt(distance)
    return (LEAST_WEIGHT, 0.0) if weight < LEAST_WEIGHT else (weight, 1 / distance + 1 / spread)


def _evaluate(x: Pointer, gradient: Pointer, reals: Pointer, header: Pointer) -> float:
    wanted, dim, count, room = header[_WANTED], header[_DIM], header[_COMPONENTS], header[_LONGEST]
    term = at(header, _HEADER_SIZE + count * _COMPONENT_SIZE)
    offset, z, slope = scratch(room), scratch(room), scratch(room)
    own, drift = scratch(room), scratch(room)
    mean = total_weight = 0.0
    if wanted:
        for i in range(dim):
            gradient[i] = drift[i] = 0.0

    # A running weighted mean. `drift` is the gradient of the logarithm of the total weight.
    for index in range(count):
        component = at(header, _HEADER_SIZE + index * _COMPONENT_SIZE)
        shape, shift = at(reals, component[_SHAPE_AT]), at(reals, component[_SHIFT_AT])
        transposed, matrix = at(reals, component[_TRANSPOSED_AT]), at(reals, component[_MATRIX_AT])
        for i in range(dim):
            offset[i] = x[i] - shift[i]
        combine_rows(z, offset, transposed, dim, component[_PADDED_ROWS])
        if wanted:
            for i in range(component[_ROWS]):
                slope[i] = 0.0
        total, first = 0.0, 0
        for _ in range(component[_TERMS]):
            length = term[_LENGTH]
            total += call_address(term[_ADDRESS], at(z, first), length, at(slope, first), wanted)
            first, term = first + length, at(term, _TERM_SIZE)

        value = shape[_HEIGHT] * total + shape[_BIAS]
        weight, rate = _weigh(offset, dim, shape[_WIDTH]) if count > 1 else (1.0, 0.0)
        kept, share = total_weight / (total_weight + weight), weight / (total_weight + weight)
        if wanted:
            combine_rows(own, slope, matrix, component[_ROWS], header[_STRIDE])
            contrast, height = kept * share * (value - mean), shape[_HEIGHT]
            for i in range(dim):
                fall = rate * offset[i]
                blend = kept * gradient[i] + share * height * own[i]
                gradient[i] = blend - contrast * (fall + drift[i])
                drift[i] = kept * drift[i] - share * fall
        mean = kept * mean + share * value
        total_weight += weight
    return mean + reals[0]
