"""Every function in one form: a blend of components, each a sum of basic functions.

A component computes z = matrix (x - shift) and hands consecutive slices of z to its basic
functions. Scales, shuffles, signs and the quirks of the official code are all in the matrix.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optlearn.core.arrays import Array
from optlearn.problems.cec17.data import Frame
from optlearn.problems.cec17.suite import HYBRIDS, SCALES, Part

_Terms = Iterator[tuple[str, Array]]  # basic functions, each with its rows of the matrix


class Component(NamedTuple):
    shift: Array
    matrix: Array
    terms: tuple[tuple[str, int], ...]  # a basic function and the length of its slice
    width: float
    height: float


def assemble(part: Part, frame: Frame) -> Component:
    formula = part.formula
    terms = list(_hybrid(formula, frame) if isinstance(formula, int) else _simple(formula, frame))
    matrix = np.vstack([rows for _, rows in terms])
    slices = tuple((name, len(rows)) for name, rows in terms)
    return Component(frame.shift, matrix, slices, part.width, part.height)


def _simple(name: str, frame: Frame) -> _Terms:
    scaled = SCALES.get(name, 1.0) * np.eye(len(frame.shift))
    if name == "lunacek":
        signed = scaled * _signs(frame.shift)
        yield "lunacek_funnels", signed
        yield "lunacek_ripples", frame.rotation @ signed
    elif name == "schaffer7":
        yield name, scaled  # the official code rotates, and then reads the unrotated buffer
    else:
        yield name, frame.rotation @ scaled


def _hybrid(function: int, frame: Frame) -> _Terms:
    shuffled = frame.rotation[frame.shuffle]
    first = 0
    for name, tenths in HYBRIDS[function].items():
        size = tenths * len(shuffled) // 10
        rows = SCALES.get(name, 1.0) * shuffled[first : first + size]
        first += size
        if name == "lunacek":
            signed = _signs(frame.shift[:size])[:, None] * rows  # not the group's own shifts
            yield "lunacek_funnels", signed
            yield "lunacek_ripples", signed
        elif name == "schaffer7":
            yield name, shuffled[:size]  # the official code reads the head of a shared buffer
        else:
            yield name, rows


def _signs(shift: Array) -> Array:
    return np.where(shift < 0, -1.0, 1.0)
