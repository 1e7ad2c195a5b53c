"""What the network sees from the tip of a growing chain: kinds of residues, and where they lie.

Everything is measured along axes that the last four residues define, so moving, turning or
mirroring a chain changes nothing. No energy is computed here.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.machine.jit import REORDER, jit, part
from optlearn.machine.vectors import loader, store, where_greater

_LANES = 16
_load = loader(_LANES)

# Round each point, A's and B's are counted in shells at about 3.6, 2.5, 1.9, 1.6, 1.4, 1.2, 1.0
# and 0.9 bond lengths: where 1 / (1 + squared distance) is a multiple of the step.
_SHELLS, _SHELL_STEP = 8, 0.07
COUNTS = 2 * _SHELLS
_PROBES, _PROBED_RADIUS = 16, 2.2  # points scattered round the tip
_SHARPEST_BEND = math.radians(118)  # beyond it, a residue runs into the last but one
_BEHIND, _AHEAD = 6, 20  # residues that are seen one by one
_WINDOW = _BEHIND + 1 + _AHEAD
CONTEXT = COUNTS * _PROBES + 2 * _WINDOW + 3 * _BEHIND + 10


class View(NamedTuple):
    """A row for each tip."""

    context: Array  # (tips, CONTEXT)
    sites: Array  # (tips, COUNTS, directions): the shells round each place for the next residue
    axes: Array  # (tips, 3, 3), as rows

    @property
    def crowding(self) -> Array:
        """(tips, directions): the residues in the innermost shell. From 1, the place is taken."""
        return self.sites[:, _SHELLS - 1] + self.sites[:, -1]


@cache
def directions(space: str) -> Array:
    """The bonds that the network chooses from, as columns. The last bond lies along x."""
    if space == "2d":
        bends = _SHARPEST_BEND * (2 * _evenly(32) - 1)
        return np.array([np.cos(bends), np.sin(bends), 0 * bends], np.float32)
    return _spiral(1 - (1 - math.cos(_SHARPEST_BEND)) * _evenly(128)).astype(np.float32)


@cache
def _probes(space: str) -> Array:
    shares = _evenly(_PROBES)
    if space == "2d":
        disc = np.roll(_spiral(0 * shares), -1, axis=0) * np.sqrt(shares)
        return (_PROBED_RADIUS * disc).astype(np.float32)
    radii = np.resize([0.5, 0.9], _PROBES)
    return (_PROBED_RADIUS * radii * _spiral(1 - 2 * shares)).astype(np.float32)


def _evenly(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


def _spiral(x: Array) -> Array:
    """Unit vectors with these x, a golden angle apart, which spreads them evenly."""
    turns, radii = math.pi * (3 - math.sqrt(5)) * np.arange(len(x)), np.sqrt(1 - x * x)
    return np.array([x, radii * np.cos(turns), radii * np.sin(turns)])


def survey(places: Array, is_a: IntArray, spans: IntArray, space: str) -> View:
    """`places` and `is_a` hold chains end to end. A row of `spans` has the indices of a chain's
    first residue, its tip and its last residue. Places beyond the tip are not read."""
    bonds = directions(space)
    view = View(
        np.zeros((len(spans), CONTEXT), np.float32),
        np.zeros((len(spans), COUNTS, bonds.shape[1]), np.float32),
        np.empty((len(spans), 3, 3)),
    )
    _survey(places, is_a, spans, _probes(space), bonds, *view)
    return view


@jit(_nrt=False, fastmath=REORDER)
def _survey(
    places: Array,
    is_a: IntArray,
    spans: IntArray,
    probes: Array,
    bonds: Array,
    contexts: Array,
    sites: Array,
    axes: Array,
) -> None:
    window = COUNTS * _PROBES  # where each part of a context begins
    recent = window + 2 * _WINDOW
    centres = recent + 3 * _BEHIND
    numbers = centres + 6
    for row in range(len(spans)):
        first, tip, last, context = spans[row, 0], spans[row, 1], spans[row, 2], contexts[row]
        _orient(places, first, tip, axes[row])
        for k in range(first, last + 1):
            kind = is_a[k]
            context[numbers + 2 * (k > tip) + kind] += 1
            if -_BEHIND <= k - tip <= _AHEAD:
                context[window + 2 * (k - tip + _BEHIND) + kind] = 1
            if k < tip:
                place = _seen_from(places, tip, axes[row], k)
                _count(place, probes, context, kind * _SHELLS)
                _count(place, bonds, sites[row], kind * _SHELLS)
                for axis in range(3):
                    context[centres + 3 * kind + axis] += place[axis]
                    if tip - k <= _BEHIND:
                        context[recent + 3 * (tip - k - 1) + axis] = 0.5 * place[axis]
        # These level off, so that a chain longer than any in training looks familiar.
        for i in range(window):
            context[i] /= 1 + 0.25 * context[i]
        for i in range(6):
            context[centres + i] /= abs(context[centres + i]) * 0.25 + context[numbers + i // 3] + 1
        for i in range(numbers, CONTEXT):
            context[i] /= 4 + 0.25 * context[i]


@part(fastmath=REORDER)
def _orient(places: Array, first: int, tip: int, axes: Array) -> None:
    """Gram and Schmidt's axes from the last three bonds. In the plane, z stays upright."""
    for axis in range(3):
        end = max(tip - axis, first)
        for i in range(3):  # the small part decides where a bond is missing or adds no direction
            axes[axis, i] = places[end, i] - places[max(end - 1, first), i]
            axes[axis, i] += 1e-7 * ((i == axis) + 0.37 * (i < axis))
        for earlier in range(axis + 1):
            overlap = 0.0
            for i in range(3):
                overlap += axes[axis, i] * axes[earlier, i]
            for i in range(3):
                if earlier < axis:
                    axes[axis, i] -= overlap * axes[earlier, i]
                else:
                    axes[axis, i] /= math.sqrt(overlap)


@part(fastmath=REORDER)
def _seen_from(places: Array, tip: int, axes: Array, k: int) -> tuple[np.float32, ...]:
    x, y = places[k, 0] - places[tip, 0], places[k, 1] - places[tip, 1]
    z = places[k, 2] - places[tip, 2]
    return (
        np.float32(axes[0, 0] * x + axes[0, 1] * y + axes[0, 2] * z),
        np.float32(axes[1, 0] * x + axes[1, 1] * y + axes[1, 2] * z),
        np.float32(axes[2, 0] * x + axes[2, 1] * y + axes[2, 2] * z),
    )


@part
def _count(place: tuple[np.float32, ...], points: Array, counts: Array, first_row: int) -> None:
    """Share a residue between the two shells of each point that it lies between."""
    width, one = points.shape[1], np.float32(1)
    for i in range(0, width, _LANES):
        x, y = _load(points, (0, i)) - place[0], _load(points, (1, i)) - place[1]
        z = _load(points, (2, i)) - place[2]
        depth = np.float32(1 / _SHELL_STEP) / (x * x + (y * y + (z * z + one)))
        depth = where_greater(depth, _SHELLS, _SHELLS, depth)
        for shell in range(_SHELLS):
            rising, falling = depth - np.float32(shell), np.float32(shell + 2) - depth
            share = where_greater(rising, falling, falling, rising)
            at = (first_row + shell) * width + i
            store(counts, at, _load(counts, at) + where_greater(share, 0, share, 0))
