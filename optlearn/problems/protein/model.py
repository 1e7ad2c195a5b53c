"""The model's constants, and the measures of a chain."""

from typing import Literal

from numpy.typing import ArrayLike

from optlearn.base.chain import coordinates

Geometry = Literal["2d", "3d"]

# Added to every squared distance. It is lost in rounding beyond r = 0.02, and keeps the energy
# of residues that coincide, and the square of its gradient, finite.
SOFTENING = 1e-20


def angle_count(residues: int, space: str) -> int:
    return residues - 2 if space == "2d" else 2 * residues - 5


def closest_approach(angles: ArrayLike, space: str) -> float:
    """The least distance between two residues. Those that share a bond are 1 apart."""
    from scipy.spatial import KDTree  # planning a fold has no need of it

    places = coordinates(angles, space)
    return float(KDTree(places).query(places, k=2)[0][:, 1].min())
