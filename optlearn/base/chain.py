"""The shape that a vector of angles gives a chain of unit bonds."""

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array


def coordinates(angles: ArrayLike, space: str) -> Array:
    """A row of (x, y, z) for each residue, in bond lengths. In 2D, z is 0."""
    angles = np.asarray(angles, dtype=float)
    if space == "2d":
        turns = np.cumsum([0.0, *angles])
        rises = np.zeros_like(turns)
    else:
        count = (len(angles) + 1) // 2
        turns = np.array([np.pi / 2, *angles[:count]])
        rises = np.array([0.0, 0.0, *angles[count:]])
    bonds = [np.cos(turns) * np.cos(rises), np.sin(turns) * np.cos(rises), np.sin(rises)]
    return np.cumsum([np.zeros(3), *np.transpose(bonds)], axis=0)
