"""The walls that a local method meets."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.space import Space

FIRST_MOVE = 0.1  # of the box, before anything is known of the function


class Walls:
    """They are at infinity where a side is open, or the box wraps or does not bind."""

    def __init__(self, space: Space) -> None:
        self.low, self.high = space.walls
        self.exist = bool(np.isfinite(space.walls).any())

    def project(self, point: Array) -> Array:
        return np.minimum(np.maximum(point, self.low), self.high) if self.exist else point

    def free_gradient(self, point: Array, gradient: Array) -> Array:
        """The gradient without the parts that press against a wall. It is zero at a minimum."""
        if not self.exist:
            return gradient
        return np.where(point == np.where(gradient > 0, self.low, self.high), 0.0, gradient)
