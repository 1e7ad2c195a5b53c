"""The objective along a direction, as a line search sees it."""

from scipy.linalg.blas import ddot

from optlearn.core.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.gradient.box import Box


class Ray:
    """The path x + step p, bent along any wall that it meets. Nothing is evaluated twice.

    An `eager` ray fetches each gradient with its value; otherwise only when it is needed.
    """

    def __init__(
        self, objective: Objective, box: Box, point: Array, direction: Array, eager: bool
    ) -> None:
        self._objective, self._box, self._eager = objective, box, eager
        self._origin, self._direction = point, direction
        self._trials: dict[float, tuple[Array, float, Array | None]] = {}

    def value(self, step: float) -> float:
        point = self._box.project(self._origin + step * self._direction)
        if self._eager:
            values, gradients = self._objective.value_and_gradient(point)
            self._trials[step] = point, values.item(), gradients[0]
        else:
            self._trials[step] = point, self._objective.value(point).item(), None
        return self._trials[step][1]

    def slope(self, step: float) -> float:
        point, _, gradient = self.at(step)
        return ddot(gradient, self._box.feasible(point, self._direction))

    def at(self, step: float) -> tuple[Array, float, Array]:
        """The point, value and gradient of a step that has been tried."""
        point, value, gradient = self._trials[step]
        if gradient is None:
            gradient = self._objective.gradient(point)[0]
            self._trials[step] = point, value, gradient
        return point, value, gradient
