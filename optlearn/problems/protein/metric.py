"""Turns a gradient over angles into the step that beads on rigid rods would take under it.

An angle near the middle swings half the chain, so in angles the energy is badly conditioned and
a steepest step tears a fold apart. Moving each residue along its own force, with tensions that
keep the bonds' lengths, does neither. That is the inverse mass matrix, at the price of one
tridiagonal solve. It depends on the chain's shape alone, not on the energy.
"""

import math
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.machine.calls import kernel_function
from optlearn.problems.protein.geometry import (
    ALONG_RISE,
    ALONG_TURN,
    ANCHOR,
    BOND,
    FORCE,
    MOBILITY,
    MULTIPLIER,
    OWN_FORCE,
    PIVOT,
    RISE,
    TENSION,
    TURN,
    lay_out,
    loose_part,
    open_table,
)

_STALE = 0.15  # radians that an angle may move before the factors are computed afresh
_POLE = 0.02  # keeps the turn of a vertical bond, which moves nothing, from running away


@loose_part
def _factorise(table: Array, n: int) -> None:
    """The direction in which each angle moves its bond, and the tensions' equations as L D L'."""
    for k in range(np.uint64(n - 1)):
        x, y = table[BOND, k], table[BOND + 1, k]
        cosine, sine = table[TURN, k], table[TURN + 1, k]
        reach = 1 / (x * x + y * y + _POLE)
        table[ALONG_TURN, k], table[ALONG_TURN + 1, k] = -y * reach, x * reach
        rise = table[RISE + 1, k]
        table[ALONG_RISE, k], table[ALONG_RISE + 1, k] = -rise * cosine, -rise * sine
        table[ALONG_RISE + 2, k] = table[RISE, k]
    table[PIVOT, 0] = 1 / (table[MOBILITY, 0] + table[MOBILITY, 1])
    for k in range(1, n - 1):
        coupling = 0.0
        for axis in range(3):
            coupling += table[MOBILITY, k] * table[BOND + axis, k] * table[BOND + axis, k - 1]
        table[MULTIPLIER, k] = coupling * table[PIVOT, k - 1]
        diagonal = table[MOBILITY, k] + table[MOBILITY, k + 1]
        table[PIVOT, k] = 1 / (diagonal - coupling * table[MULTIPLIER, k])


@loose_part
def _yield_to_pulls(table: Array, n: int, axes: int) -> None:
    """From the pull on each bond (FORCE), how it changes (OWN_FORCE) if its ends move freely."""
    for axis in range(axes):
        pulls, changes, mobility = table[FORCE + axis], table[OWN_FORCE + axis], table[MOBILITY]
        pulls[n - 1] = 0.0
        behind = -mobility[0] * pulls[0]
        for k in range(n - 1):
            ahead = mobility[k + 1] * (pulls[k] - pulls[k + 1])
            changes[k] = ahead - behind
            behind = ahead


@loose_part
def _add_tensions(table: Array, n: int) -> None:
    """Add to the pulls what keeps each bond from stretching."""
    carried = 0.0
    for k in range(np.uint64(n - 1)):
        stretch = 0.0
        for axis in range(3):
            stretch += table[BOND + axis, k] * table[OWN_FORCE + axis, k]
        carried = stretch + table[MULTIPLIER, k] * carried
        table[TENSION, k] = carried * table[PIVOT, k]
    carried = 0.0
    for k in range(n - 2, -1, -1):
        tension = table[TENSION, k] + carried
        carried = table[MULTIPLIER, k] * tension
        for axis in range(3):
            table[FORCE + axis, k] -= tension * table[BOND + axis, k]


@loose_part
def _pull_bonds(vector: Any, table: Array, n: int, spatial: bool) -> None:
    for k in range(n - 1):
        turning = vector[k - 1] if k else 0.0
        if not spatial and k < n - 2:  # in the plane, a turn also turns every later bond
            turning -= vector[k]
        rising = vector[n - 4 + k] if spatial and k > 1 else 0.0
        for axis in range(3):
            pull = turning * table[ALONG_TURN + axis, k] + rising * table[ALONG_RISE + axis, k]
            table[FORCE + axis, k] = pull


@loose_part
def _read_angles(vector: Any, table: Array, n: int, spatial: bool) -> None:
    previous = 0.0
    for k in range(n - 1):
        turning = rising = 0.0
        for axis in range(3):
            turning += table[OWN_FORCE + axis, k] * table[ALONG_TURN + axis, k]
            rising += table[OWN_FORCE + axis, k] * table[ALONG_RISE + axis, k]
        if k:
            vector[k - 1] = turning if spatial else turning - previous
        if spatial and k > 1:
            vector[n - 4 + k] = rising
        previous = turning


@kernel_function
def precondition(angles: Any, vector: Any, reals: Any, integers: Any) -> float:
    table, n, spatial = open_table(reals, integers)
    count, anchor = 2 * n - 5 if spatial else n - 2, ANCHOR * table.shape[1]
    is_stale = table[PIVOT, 0] == 0
    for i in range(count):
        is_stale |= math.fabs(angles[i] - reals[anchor + i]) > _STALE
    if is_stale:
        for i in range(count):
            reals[anchor + i] = angles[i]
        lay_out(angles, table, n, spatial)
        _factorise(table, n)
    _pull_bonds(vector, table, n, spatial)
    _yield_to_pulls(table, n, 2 + spatial)
    _add_tensions(table, n)
    _yield_to_pulls(table, n, 2 + spatial)
    _read_angles(vector, table, n, spatial)
    return 0.0
