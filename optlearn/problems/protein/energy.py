"""E = sum (1 - cos t) / 4 + 4 sum over j >= i + 2 of (r^-12 - C r^-6), and its gradient."""

from typing import Any

from optlearn.base.arrays import Array
from optlearn.machine.calls import kernel_function
from optlearn.machine.vectors import first, store, total
from optlearn.problems.protein.geometry import (
    BOND,
    FORCE,
    LANES,
    OWN_FORCE,
    POSITION,
    RISE,
    TURN,
    WANTS_GRADIENT,
    WITH_A,
    WITH_B,
    exact_part,
    filled,
    lay_out,
    load,
    open_table,
)
from optlearn.problems.protein.model import SOFTENING


@exact_part
def _pair_energy(table: Array, n: int, spatial: bool, wants_gradient: bool) -> float:
    """Leaves dE/d(position) / 24 as FORCE (from later residues) + OWN_FORCE (from earlier)."""
    for i in range(0, n, LANES):
        for axis in range(3):
            store(table, (FORCE + axis, i), filled(table, 0.0))
    energy = filled(table, 0.0)
    for j in range(2, n):
        attractions = WITH_A if table[WITH_A, j] > 0 else WITH_B
        x, y, z = table[POSITION, j], table[POSITION + 1, j], table[POSITION + 2, j]
        own_x = own_y = own_z = dz = filled(table, 0.0)
        for i in range(0, j - 1, LANES):
            dx, dy = x - load(table, (POSITION, i)), y - load(table, (POSITION + 1, i))
            square = dx * dx + (dy * dy + SOFTENING)
            if spatial:
                dz = z - load(table, (POSITION + 2, i))
                square = square + dz * dz
            inverse = first(j - 1 - i, 1.0 / square)
            sixth = inverse * inverse * inverse
            excess = sixth - load(table, (attractions, i))
            energy = energy + sixth * excess
            if wants_gradient:
                push = (sixth + excess) * (sixth * inverse)
                own_x, own_y = own_x - push * dx, own_y - push * dy
                store(table, (FORCE, i), load(table, (FORCE, i)) + push * dx)
                store(table, (FORCE + 1, i), load(table, (FORCE + 1, i)) + push * dy)
                if spatial:
                    own_z = own_z - push * dz
                    store(table, (FORCE + 2, i), load(table, (FORCE + 2, i)) + push * dz)
        if wants_gradient:
            table[OWN_FORCE, j], table[OWN_FORCE + 1, j] = total(own_x), total(own_y)
            if spatial:
                table[OWN_FORCE + 2, j] = total(own_z)
    return 4 * total(energy)


@exact_part
def _gather_gradient(table: Array, n: int, spatial: bool, gradient: Any) -> None:
    """From the far end: turning bond k moves every later residue, so their forces add up."""
    x = y = z = torque = 0.0
    for k in range(n - 2, 0, -1):
        x += table[FORCE, k + 1] + table[OWN_FORCE, k + 1]
        y += table[FORCE + 1, k + 1] + table[OWN_FORCE + 1, k + 1]
        turning = table[BOND, k] * y - table[BOND + 1, k] * x
        torque = turning if spatial else torque + turning
        gradient[k - 1] = 24 * torque + 0.25 * table[TURN + 1, k]
        if spatial and k > 1:
            z += table[FORCE + 2, k + 1] + table[OWN_FORCE + 2, k + 1]
            outward = table[TURN, k] * x + table[TURN + 1, k] * y
            gradient[n - 4 + k] = 24 * (table[RISE, k] * z - table[RISE + 1, k] * outward)


@kernel_function
def energy(angles: Any, gradient: Any, reals: Any, integers: Any) -> float:
    table, n, spatial = open_table(reals, integers)
    lay_out(angles, table, n, spatial)
    value = _pair_energy(table, n, spatial, integers[WANTS_GRADIENT] != 0)
    if integers[WANTS_GRADIENT]:
        _gather_gradient(table, n, spatial, gradient)
    bending = 0.0
    for k in range(1, n - 1):
        bending += 1 - table[TURN, k]
    return value + 0.25 * bending
