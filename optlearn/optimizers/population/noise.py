"""Random bits for compiled loops that need one number for every bit or every pair of bodies.

A number is a hash of its position, so a loop keeps no state and the compiler can vectorise it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def draw_position(rng: np.random.Generator) -> int:
    """Where in the sequence a call's numbers begin."""
    return int(rng.random() * 2**32)


@intrinsic
def noise(_: Any, position: Any) -> Any:
    """An int32 uniform on [0, 2^31), by Chris Wellons's lowbias32 hash.

    It is spelt in LLVM because numba widens integers to 64 bits, which halves the vector lanes.
    """
    word = ir.IntType(32)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def fold(x: Any, places: int) -> Any:
            return builder.xor(x, builder.lshr(x, word(places)))

        x = builder.trunc(arguments[0], word)
        x = builder.mul(fold(x, 16), word(0x7FEB352D))
        x = builder.mul(fold(x, 15), word(0x846CA68B))
        return builder.lshr(fold(x, 16), word(1))

    return types.int32(types.int64), generate
