"""The residuals' slopes: the user's own, or by differences."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.differences import DOUBLE, rounding_of
from optlearn.core.objective import Objective

_FELT = 0.01  # of the largest effect


class Jacobian:
    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._count = 1  # of the residuals, which a failed call does not tell
        self._largest = self._slopes = np.zeros(objective.dim)

    def residuals(self, points: Array) -> Array:
        found = self._objective.evaluate(points)
        self._count = max(self._count, found.residuals.shape[1])
        if found.residuals.shape[1] < self._count:
            return np.full((len(points), self._count), np.nan)
        return found.residuals

    def sizes(self, point: Array) -> Array:
        """Each parameter's own, as a fit's may be 1e-7 beside 1e3. One that has come near zero
        keeps a size at which its effect stands out from the rounding of the others'."""
        sizes = np.where(point == 0, self._objective.space.lengths_at(point), np.abs(point))
        self._largest = np.maximum(self._largest, sizes)
        felt = np.nan_to_num(_FELT * np.max(self._slopes * np.abs(point)) / self._slopes)
        return np.maximum(sizes, np.minimum(felt, self._largest))

    def at(self, point: Array, residuals: Array, central: bool = False) -> Array:
        """A row for each residual. All probes are one batch, so they may run in parallel."""
        objective, space = self._objective, self._objective.space
        if objective.has_gradient:
            return np.nan_to_num(objective.jacobian(point), posinf=0.0, neginf=0.0)
        rounding = rounding_of(residuals) if len(set(residuals % 1)) > 2 else DOUBLE
        steps = self.sizes(point) * rounding ** (1 / 3 if central else 1 / 2)
        ahead = np.where(point + steps <= space.walls[1], point + steps, point - steps)
        ahead = ahead.clip(*space.walls)
        moved, there, here = ahead - point, self._moved(point, ahead), residuals
        if central:
            behind = (point - moved).clip(*space.walls)
            moved, here = ahead - behind, self._moved(point, behind)
        jacobian = np.nan_to_num((there - here).T / moved, posinf=0.0, neginf=0.0)
        self._slopes = np.linalg.norm(jacobian, axis=0)
        return jacobian

    def _moved(self, point: Array, coordinates: Array) -> Array:
        return self.residuals(np.where(np.eye(len(point), dtype=bool), coordinates, point))
