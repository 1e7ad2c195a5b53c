"""Random bits for compiled loops that need one number for every bit or every pair of bodies.

A number is a hash of its position, so a loop keeps no state and the compiler can vectorise it.
"""

import numpy as np

from optlearn.machine.jit import part


def draw_position(rng: np.random.Generator) -> int:
    """Where in the sequence a call's numbers begin."""
    return int(rng.random() * 2**32)


@part(forceinline=True)
def noise(position: int) -> np.int32:
    """Uniform on [0, 2^31), by Chris Wellons's lowbias32 hash.

    numba widens each result to 64 bits. Casting it back lets LLVM use twice as many lanes.
    """
    x = np.uint32(position)
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x7FEB352D))
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(15))) * np.uint32(0x846CA68B))
    return np.int32(np.uint32(x ^ (x >> np.uint32(16))) >> np.uint32(1))
