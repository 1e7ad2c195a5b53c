"""The walls that a local method meets. A problem that is not bounded has none."""

import numpy as np
from numpy.typing import NDArray

from optlearn.core.arrays import Array
from optlearn.core.objective import Objective


class Box:
    def __init__(self, objective: Objective) -> None:
        self.walled = objective.problem.bounded
        self.low, self.high = objective.bounds.T.copy()
        # The longest move to try before anything is known of the function's scale.
        self.reach = 0.1 * float(np.linalg.norm(self.high - self.low))

    def project(self, point: Array) -> Array:
        return np.minimum(np.maximum(point, self.low), self.high) if self.walled else point

    def blocked(self, point: Array, move: Array) -> NDArray[np.bool_]:
        """The coordinates that lie on a wall and would move through it."""
        return point == np.where(move < 0, self.low, self.high)

    def feasible(self, point: Array, move: Array) -> Array:
        """A move without its blocked coordinates."""
        return np.where(self.blocked(point, move), 0.0, move) if self.walled else move

    def free_gradient(self, point: Array, gradient: Array) -> Array:
        """The gradient without the active set. It is zero at a minimum, on a wall too."""
        return np.where(self.blocked(point, -gradient), 0.0, gradient) if self.walled else gradient
