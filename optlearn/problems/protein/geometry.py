"""From angles to bonds and positions, in a table that the compiled functions share.

The table has a column for each residue, padded to whole lanes. Bond k leads from residue k to
k + 1, and its angles stand in column k, so bond 0 has none and bond 1 no elevation.
"""

import math
from typing import Any

import numba
import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.shortcuts import Kernel
from optlearn.machine.jit import FUSE, REORDER, jit, part
from optlearn.machine.memory import aligned
from optlearn.machine.trigonometry import sine_near_zero
from optlearn.machine.vectors import filler, first, loader, store, where_greater

# Rows. A vector takes three in a row, an angle two: its cosine, then its sine.
WITH_A, WITH_B = 0, 1  # C of the pair potential, between each residue and an A or a B
TURN, RISE = 2, 4
BOND, POSITION, FORCE, OWN_FORCE = 6, 9, 12, 15
# The metric's rows.
MOBILITY, ALONG_TURN, ALONG_RISE, PIVOT, MULTIPLIER, TENSION, ANCHOR = 18, 19, 22, 25, 26, 27, 28
_ROWS = 30
# The kernel's integers.
RESIDUES, AXES, WIDTH, WANTS_GRADIENT = range(4)

_B_MOBILITY = 3.0  # B residues lie in loose loops, and yield more to a force than the core does

LANES = 8
load, filled = loader(LANES), filler(LANES)

loose_part = part(fastmath=REORDER)
exact_part = part(fastmath=FUSE)  # for sums that must keep their order


def bind(address: int, chain: str, axes: int, gradient: bool = True) -> Kernel:
    """A compiled function with a table of its own for this chain."""
    width = -(-len(chain) // LANES) * LANES
    reals = aligned(_ROWS * width)
    is_a = np.frombuffer(chain.encode(), np.uint8) == ord("A")
    table = reals.reshape(_ROWS, width)
    table[WITH_A, : len(chain)] = 1.5 * is_a - 0.5
    table[WITH_B, : len(chain)] = 0.5 - is_a
    table[MOBILITY, : len(chain)] = np.where(is_a, 1.0, _B_MOBILITY)
    return Kernel(address, reals, np.array([len(chain), axes, width, gradient], dtype=np.int64))


@jit(inline="always")  # a part could not return an array
def open_table(reals: Any, integers: Any) -> tuple[Array, int, bool]:
    """The table, the number of residues, and whether the chain is in three dimensions."""
    return numba.carray(reals, (_ROWS, integers[WIDTH])), integers[RESIDUES], integers[AXES] == 3


@exact_part
def lay_out(angles: Any, table: Array, n: int, spatial: bool) -> None:
    """Fill the rows TURN, RISE, BOND and POSITION."""
    _cosines_and_sines(angles, 0, table, TURN, 1, n)
    if spatial:
        _cosines_and_sines(angles, n - 2, table, RISE, 2, n)
    u, v, w = (0.0, 1.0, 0.0) if spatial else (1.0, 0.0, 0.0)
    x = y = z = 0.0
    for k in range(np.uint64(n - 1)):
        cosine, sine = table[TURN, k], table[TURN + 1, k]
        if not spatial:  # turns accumulate in the plane
            u, v = u * cosine - v * sine, u * sine + v * cosine
        elif k:
            u, v, w = cosine * table[RISE, k], sine * table[RISE, k], table[RISE + 1, k]
        table[BOND, k], table[BOND + 1, k], table[BOND + 2, k] = u, v, w
        table[POSITION, k], table[POSITION + 1, k], table[POSITION + 2, k] = x, y, z
        x, y, z = x + u, y + v, z + w
    table[POSITION, n - 1], table[POSITION + 1, n - 1], table[POSITION + 2, n - 1] = x, y, z


@exact_part
def _cosines_and_sines(angles: Any, skip: int, table: Array, row: int, bond: int, n: int) -> None:
    """Of the angles after the first `skip`, which belong to this bond and those that follow.

    A vector at a time: the C library would cost more than all the pairs of a short chain.
    """
    for k in range(n - 1):
        turns = angles[skip + k - bond] * (1 / math.tau) if k >= bond else 0.0
        table[row, k] = 0.5 * (turns - np.rint(turns))
    for k in range(0, n - 1, LANES):
        half = first(n - 1 - k, load(table, (row, k)))
        sine = sine_near_zero(half)
        cosine = sine_near_zero(where_greater(half, 0.0, 0.25 - half, 0.25 + half))
        store(table, (row, k), 1.0 - 2.0 * sine * sine)
        store(table, (row + 1, k), 2.0 * sine * cosine)
