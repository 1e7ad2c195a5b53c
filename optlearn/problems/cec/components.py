"""Every function in one form: a blend of components, each a sum of basic functions.

A component computes z = matrix (x - shift) and hands consecutive slices of z to its basic
functions. Scales, shuffles, signs and the quirks of the official code are all in the matrix.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.problems.cec.definitions import Frame, Hybrid, Ingredient

# A basic function's argument is scaled by this wherever it appears. The others take 1.
_SCALES = {
    "rosenbrock": 0.02048,
    "rastrigin": 0.0512,
    "lunacek": 0.2,
    "schwefel": 10.0,
    "griewank": 6.0,
    "weierstrass": 0.005,
    "katsuura": 0.05,
    "happycat": 0.05,
    "hgbat": 0.05,
    "grierosen": 0.05,
}

_Terms = Iterator[tuple[str, Array]]  # basic functions, each with its rows of the matrix

_SHIFT_LIMIT = 80.0  # of a fresh frame


class Component(NamedTuple):
    shift: Array
    matrix: Array
    terms: tuple[tuple[str, int], ...]  # a basic function and the length of its slice
    width: float = 1.0
    height: float = 1.0
    bias: float = 0.0


def assemble(ingredient: Ingredient, frame: Frame) -> Component:
    formula, width, height, bias, rotated = ingredient
    if not rotated:
        frame = frame._replace(rotation=np.eye(len(frame.shift)))
    terms = list(_simple(formula, frame) if isinstance(formula, str) else _hybrid(formula, frame))
    matrix = np.vstack([rows for _, rows in terms])
    slices = tuple((name, len(rows)) for name, rows in terms)
    return Component(frame.shift, matrix, slices, width, height, bias)


def _simple(name: str, frame: Frame) -> _Terms:
    scaled = _SCALES.get(name, 1.0) * np.eye(len(frame.shift))
    if name == "lunacek":
        signed = scaled * _signs(frame.shift)
        yield "lunacek_funnels", signed
        yield "lunacek_ripples", frame.rotation @ signed
    else:
        yield name, frame.rotation @ scaled


def _hybrid(hybrid: Hybrid, frame: Frame) -> _Terms:
    shuffled = frame.rotation[frame.shuffle]
    first = 0
    for name, tenths in hybrid.items():
        size = tenths * len(shuffled) // 10
        rows = _SCALES.get(name, 1.0) * shuffled[first : first + size]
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


def redraw(frame: Frame, rng: np.random.Generator) -> Frame:
    """A random frame with this one's sizes of coupled blocks and their singular values."""
    dim = len(frame.shift)
    rotation = np.zeros((dim, dim))
    for members in np.unique(frame.rotation != 0, axis=0):
        block = np.ix_(members, members)
        stretch = np.linalg.svd(frame.rotation[block], compute_uv=False)
        rotation[block] = _orthogonal(len(stretch), rng) * stretch @ _orthogonal(len(stretch), rng)
    # The shuffle follows the renaming, so that a hybrid's groups stay aligned with the blocks.
    order = rng.permutation(dim)
    shift = rng.uniform(-_SHIFT_LIMIT, _SHIFT_LIMIT, dim)
    return Frame(shift, rotation[np.ix_(order, order)], np.argsort(order)[frame.shuffle])


def _orthogonal(size: int, rng: np.random.Generator) -> Array:
    q, r = np.linalg.qr(rng.standard_normal((size, size)))
    return q * np.sign(np.diag(r))
