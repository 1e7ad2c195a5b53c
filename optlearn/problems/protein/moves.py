"""Moves for basin hopping. All but the pivot leave the rest of the chain where it is.

Each is written for the far end; half the time it is handed the chain reversed.
"""

import math
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.machine.calls import kernel_function
from optlearn.problems.protein.geometry import POSITION, lay_out, loose_part, open_table
from optlearn.problems.protein.repair import (
    CLEARANCE,
    Vector,
    between,
    cross,
    dot,
    measure_angles,
    relax,
    unit,
)

# Cumulative shares of the moves; rebridging has the rest.
_PIVOT, _REGROW, _SLITHER, _FLIP = 0.27, 0.44, 0.67, 0.85
_ATTEMPTS = 30
_LONGEST_REGROWTH, _LONGEST_SLITHER = 6, 4


@loose_part
def _uniform() -> float:
    return np.random.random()


@loose_part
def _below(limit: int) -> int:
    return int(limit * _uniform())


@loose_part
def _direction(spatial: bool) -> Vector:
    turn, z = math.tau * _uniform(), (2 * _uniform() - 1) * spatial
    flat = math.sqrt(1 - z * z)
    return flat * math.cos(turn), flat * math.sin(turn), z


@loose_part
def _squared_distance(table: Array, i: int, j: int) -> float:
    offset = between(table, i, j)
    return dot(offset, offset)


@loose_part
def _place(table: Array, residue: int, origin: int, offset: Vector, scale: float) -> None:
    table[POSITION, residue] = table[POSITION, origin] + scale * offset[0]
    table[POSITION + 1, residue] = table[POSITION + 1, origin] + scale * offset[1]
    table[POSITION + 2, residue] = table[POSITION + 2, origin] + scale * offset[2]


@loose_part
def _mirror(table: Array, origin: int, stop: int, normal: Vector) -> None:
    """Reflect the residues after `origin` and before `stop` in a plane through `origin`."""
    for k in range(origin + 1, stop):
        _place(table, k, k, normal, -2 * dot(between(table, origin, k), normal))


@loose_part
def _reverse(table: Array, start: int, stop: int) -> None:
    for k in range(3 * ((stop - start) // 2)):
        row, a, b = POSITION + k % 3, start + k // 3, stop - 1 - k // 3
        table[row, a], table[row, b] = table[row, b], table[row, a]


@loose_part
def _pivot(table: Array, n: int, spatial: bool) -> None:
    """Swing the tail at up to three neighbouring joints. Two reflections are a rotation."""
    joint = 1 + _below(n - 2)
    for k in range(joint, min(joint + 1 + _below(3), n - 1)):
        for _ in range(1 + _below(2)):
            _mirror(table, k, n, _direction(spatial))


@loose_part
def _grow(table: Array, n: int, spatial: bool, start: int, stop: int) -> None:
    """A random walk over the residues from `start` to before `stop`, sheared to meet the next."""
    for k in range(start, stop):
        for _ in range(4):
            _place(table, k, k - 1, _direction(spatial), 1.0)
            if k < 2 or _squared_distance(table, k - 2, k) > CLEARANCE:
                break
    if stop < n:
        gap = between(table, stop - 1, stop)
        excess = 1 - 1 / math.sqrt(dot(gap, gap) + 1e-9)
        for k in range(start, stop):
            _place(table, k, k, gap, excess * (k + 1 - start) / (stop - start))


@loose_part
def _slither(table: Array, n: int) -> tuple[int, int]:
    """Residues leave one place, and those after it slide back along the chain's own path.

    Returns the start and stop of the gap that this opens further on.
    """
    count = 1 + int(min(_LONGEST_SLITHER, n - 2) * _uniform() * _uniform())
    source = 0 if _uniform() < 0.45 else _below(n - count - 1)
    stop = n if _uniform() < 0.3 else source + count + 1 + _below(n - source - count - 1)
    for k in range(source, stop - count):
        _place(table, k, k + count, (0.0, 0.0, 0.0), 0.0)
    return stop - count, stop


@loose_part
def _flip(table: Array, n: int, spatial: bool) -> None:
    """Turn a segment about the line through its ends, or end for end, or both."""
    span = 2 + int((n - 2) * _uniform() ** 3.0)
    start = _below(n - span)
    stop = start + span
    chord = between(table, start, stop)
    kind = _below(3)
    if kind != 0:
        for _ in range(1 + spatial * _below(2)):
            side = _direction(spatial) if spatial else (0.0, 0.0, 1.0)
            _mirror(table, start, stop, unit(cross(chord, side)))
    if kind != 1:
        _mirror(table, start, stop, unit(chord))
        for k in range(start + 1, stop):
            _place(table, k, k, chord, 1.0)
        _reverse(table, start + 1, stop)


@loose_part
def _rebridge(table: Array, n: int, at_end: bool) -> None:
    """Where the chain passes close to itself, exchange partners and run the loop backwards."""
    shortest, start, stop = math.inf, 0, 0
    for _ in range(n if at_end else 3 * n):
        j = n - 1 if at_end else 2 + _below(n - 2)
        i = _below(j - 1)
        reach = _squared_distance(table, i, j)
        reach += _squared_distance(table, i + 1, j + 1) if j < n - 1 else reach
        reach *= 1 + 2 * _uniform()  # or the same bridge would always win
        if reach < shortest:
            shortest, start, stop = reach, i + 1, j + 1
    _reverse(table, start, stop)


@kernel_function
def move(angles: Any, proposal: Any, reals: Any, integers: Any) -> float:
    table, n, spatial = open_table(reals, integers)
    kind, at_end = _uniform(), _uniform() < 0.5
    for _ in range(_ATTEMPTS):
        lay_out(angles, table, n, spatial)
        turned = n * _below(2)
        _reverse(table, 0, turned)
        start = stop = n  # the residues that need new places
        if kind < _PIVOT:
            _pivot(table, n, spatial)
        elif kind < _REGROW:
            length = 1 + _below(min(_LONGEST_REGROWTH, n - 2))
            start = n - length if at_end else 1 + _below(n - length - 1)
            stop = start + length
        elif kind < _SLITHER:
            start, stop = _slither(table, n)
        elif kind < _FLIP:
            _flip(table, n, spatial)
        else:
            _rebridge(table, n, at_end)
        _grow(table, n, spatial, start, stop)
        _reverse(table, 0, turned)
        if relax(table, n, spatial):
            measure_angles(table, n, spatial, proposal)
            return 0.0
    # No move gets a long random chain out of its tangle, so offer one that is nearly straight.
    for i in range(2 * n - 5 if spatial else n - 2):
        proposal[i] = 0.5 * (_uniform() - 0.5)
    return 0.0
