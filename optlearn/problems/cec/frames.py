"""Shifts, rotations and shuffles, and fresh ones of the same character as the official ones."""

from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray

_SHIFT_LIMIT = 80.0


class Frame(NamedTuple):
    """Where one component lies. Most rotations also stretch: they are not orthogonal."""

    shift: Array
    rotation: Array
    shuffle: IntArray  # from 0; the identity for all but hybrids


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
