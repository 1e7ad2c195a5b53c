"""Makes a chain of what a move has left: bonds of length 1, no overlaps, and its angles.

Only distances count here. The residues' kinds, and so the energy, play no part.
"""

import math
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.shortcuts import Kernel
from optlearn.machine.jit import jit
from optlearn.machine.vectors import first, store, total, where_greater
from optlearn.problems.protein.geometry import (
    AXES,
    BOND,
    FORCE,
    LANES,
    OWN_FORCE,
    POSITION,
    WIDTH,
    filled,
    load,
    loose_part,
)

Vector = tuple[float, float, float]

CLEARANCE = 1.17  # the squared distance within which residues push each other away
_SPRING = 1.5
_STEPS, _STEP_SIZE, _MOMENTUM = 25, 0.15, 0.57
_CALM = 0.1  # a strain that the descent can be left to remove
_HOPELESS = 2.0  # a strain after the last step that is not worth a descent


def angles_of(kernel: Kernel, dim: int, places: Array) -> Array:
    """See `Beads`. The kernel lends its table."""
    table, angles = kernel.reals.reshape(-1, kernel.integers[WIDTH]), np.empty((len(places), dim))
    return angles[: _mend_each(places, table, kernel.integers[AXES] == 3, angles)]


@jit(_nrt=False)
def _mend_each(places: Array, table: Array, spatial: bool, angles: Array) -> int:
    mended, n = 0, places.shape[1]
    for row in range(len(places)):
        for k in range(n):
            for axis in range(3):
                table[POSITION + axis, k] = places[row, k, axis]
        if relax(table, n, spatial):
            measure_angles(table, n, spatial, angles[mended])
            mended += 1
    return mended


@loose_part
def relax(table: Array, n: int, spatial: bool) -> bool:
    """Heavy-ball descent on soft beads and springs. False if the chain stays tangled."""
    for step in range(1, _STEPS + 1):
        strain = _push_apart(table, n, spatial) + _pull_together(table, n)
        if strain < _CALM:
            return True
        if not strain < _HOPELESS * _STEPS / step:
            return False
        momentum = _MOMENTUM if step > 1 else 0.0
        for axis in range(2 + spatial):
            for i in range(0, n, LANES):
                speed = momentum * load(table, (OWN_FORCE + axis, i))
                speed = first(n - i, speed + _STEP_SIZE * load(table, (FORCE + axis, i)))
                store(table, (OWN_FORCE + axis, i), speed)
                store(table, (POSITION + axis, i), load(table, (POSITION + axis, i)) + speed)
    return True


@loose_part
def _push_apart(table: Array, n: int, spatial: bool) -> float:
    """Every pair, bonded or not, from both sides: a mask would cost more than it saves."""
    strain = filled(table, 0.0)
    for i in range(0, n, LANES):
        x, y = load(table, (POSITION, i)), load(table, (POSITION + 1, i))
        z = load(table, (POSITION + 2, i))
        along_x = along_y = along_z = depths = dz = filled(table, 0.0)
        for j in range(n):
            dx, dy = x - table[POSITION, j], y - table[POSITION + 1, j]
            depth = CLEARANCE - dx * dx - dy * dy
            if spatial:
                dz = z - table[POSITION + 2, j]
                depth = depth - dz * dz
            depth = where_greater(depth, 0.0, depth, 0.0)
            along_x, along_y = along_x + depth * dx, along_y + depth * dy
            along_z, depths = along_z + depth * dz, depths + depth * depth
        store(table, (FORCE, i), along_x)
        store(table, (FORCE + 1, i), along_y)
        store(table, (FORCE + 2, i), along_z)
        strain = strain + first(n - i, depths)
    return (total(strain) - n * CLEARANCE**2) / 2  # each residue overlaps itself


@loose_part
def _pull_together(table: Array, n: int) -> float:
    """Springs on the bonds, in place of the push that their ends have been given."""
    strain = 0.0
    for k in range(n - 1):
        bond = between(table, k, k + 1)
        square = dot(bond, bond)
        depth = max(CLEARANCE - square, 0.0)
        stretch = 2 * (square - 1) / (square + 1)  # levels off, so that a long bond cannot snap
        strain += _SPRING * stretch * stretch - depth * depth
        pull = _SPRING * stretch + depth
        table[BOND, k], table[BOND + 1, k] = pull * bond[0], pull * bond[1]
        table[BOND + 2, k] = pull * bond[2]
    for axis in range(3):
        behind = 0.0
        for k in range(n):
            ahead = table[BOND + axis, k] if k < n - 1 else 0.0
            table[FORCE + axis, k] += ahead - behind
            behind = ahead
    return strain


@loose_part
def measure_angles(table: Array, n: int, spatial: bool, angles: Any) -> None:
    """The inverse of `lay_out`, wherever the chain lies and however it is turned."""
    y_axis = unit(between(table, 0, 1))
    z_axis = unit(cross(between(table, 1, 2), y_axis))
    x_axis = cross(y_axis, z_axis)
    for k in range(1, n - 1):
        before, bond = between(table, k - 1, k), between(table, k, k + 1)
        if not spatial:
            angles[k - 1] = math.atan2(cross(before, bond)[2], dot(before, bond))
            continue
        x, y = dot(bond, x_axis), dot(bond, y_axis)
        # (t, b) and (t + pi, pi - b) are one direction: take the one with less bending energy.
        side = math.copysign(1.0, x)
        angles[k - 1] = math.atan2(side * y, side * x)
        if k > 1:
            angles[n - 4 + k] = math.atan2(dot(bond, z_axis), side * math.sqrt(x * x + y * y))


@loose_part
def between(table: Array, start: int, end: int) -> Vector:
    return (
        table[POSITION, end] - table[POSITION, start],
        table[POSITION + 1, end] - table[POSITION + 1, start],
        table[POSITION + 2, end] - table[POSITION + 2, start],
    )


@loose_part
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@loose_part
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@loose_part
def unit(a: Vector) -> Vector:
    scale = 1 / math.sqrt(dot(a, a) + 1e-100)
    return a[0] * scale, a[1] * scale, a[2] * scale
