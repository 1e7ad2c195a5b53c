"""Pointers, scratch space on the stack, and arrays that start on a cache line."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from optlearn.base.arrays import Array

Pointer = Any  # to numbers; indexed like a vector
REALS = types.CPointer(types.float64)

# Doubles. Eight such vectors fill a megabyte, the smallest stack that a main thread gets.
LONGEST_SCRATCH = 2**14
_CACHE_LINE = 64


def aligned(size: int, dtype: DTypeLike = np.float64) -> Array:
    """Zeros that start on a cache line: a vector that straddles two takes twice as long to load,
    and numpy promises only 16 bytes."""
    spare = np.zeros(size + _CACHE_LINE, dtype)
    return spare[-spare.ctypes.data % _CACHE_LINE // spare.itemsize :][:size]


def first_entry(context: Any, builder: Any, kind: Any, numbers: Any) -> Any:
    """For intrinsics: the LLVM pointer to the start of an array, or a pointer as it is."""
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, numbers).data
    return numbers


@intrinsic
def at(_: Any, numbers: Any, offset: Any) -> Any:
    """A pointer this many entries into a contiguous array, or past another pointer.

    numba has no arithmetic on pointers.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.gep(first_entry(context, builder, numbers, arguments[0]), [arguments[1]])

    return types.CPointer(numbers.dtype)(numbers, types.intp), generate


@intrinsic
def scratch(_: Any, length: Any) -> Any:
    """Uninitialised doubles that live until the calling function returns, so not for a loop.

    numba has only the heap, where one array takes as long as a whole evaluation. Code that chooses
    the length refuses any above LONGEST_SCRATCH.
    """

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        room = builder.alloca(ir.DoubleType(), size=arguments[0])
        room.align = _CACHE_LINE
        return room

    return REALS(types.intp), generate
