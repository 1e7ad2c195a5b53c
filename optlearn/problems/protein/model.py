"""The model's constants, and the shape that a vector of angles gives a chain."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from optlearn.base.arrays import Array

Geometry = Literal["2d", "3d"]

# Added to every squared distance. It is lost in rounding beyond r = 0.02, and keeps the energy
# of residues that coincide, and the square of its gradient, finite.
SOFTENING = 1e-20


def angle_count(residues: int, space: str) -> int:
    return residues - 2 if space == "2d" else 2 * residues - 5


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


def closest_approach(angles: ArrayLike, space: str) -> float:
    """The least distance between two residues. Those that share a bond are 1 apart."""
    places = coordinates(angles, space)
    return float(KDTree(places).query(places, k=2)[0][:, 1].min())
