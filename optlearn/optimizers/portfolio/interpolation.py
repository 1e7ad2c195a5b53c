"""A quadratic through a set of points, whose Hessian changes as little as it can (Powell 2004)."""

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs, dsyev

from optlearn.base.arrays import Array

_LEAST_NOVELTY = 1e-4  # for a point to be added, and not to replace another
_DISTANCE_POWER = 6  # how strongly far points are the ones to be replaced
_RESHAPING = 0.1  # the part of the way to a round model that the axes go with each point
_FLATTEST, _MOST_STRETCH = 1e-6, 1e5


class Interpolation:
    """At `centre + axes @ z`, the model lies `rise(z)` above the lowest value.

    The axes turn and stretch until the model is round in z, so a narrow valley is no harder than a
    bowl. The set grows until it fixes the whole quadratic. Points that fix none, or an invalid
    value, raise `LinAlgError`.
    """

    def __init__(self, points: Array, values: Array) -> None:
        self.points, self.values, dim = points, values, points.shape[1]
        self.axes, self._inverse_axes = np.eye(dim), np.eye(dim)
        self.hessian = np.zeros((dim, dim))
        self._most = (dim + 1) * (dim + 2) // 2
        self._fit()

    def rise(self, z: Array) -> float:
        return float(z @ (self.gradient + self.hessian @ z / 2))

    def lagrange(self, index: int) -> tuple[Array, Array]:
        """The gradient and Hessian of the flattest quadratic that is 1 there and 0 at the rest."""
        return self._flattest(np.arange(len(self.values)) == index)

    def insert(self, point: Array, value: float, radius: float) -> None:
        """In a full set, it replaces a point that it can stand in for, and by choice a far one."""
        z, count = self._inverse_axes @ (point - self.centre) / self._scale, len(self.values)
        column = np.concatenate([(self._offsets @ z) ** 2 / 2, [1.0], z])
        weights = dgetrs(*self._factors, column)[0]  # those of the points are Lagrange's values
        if count < self._most and column @ weights < (0.5 - _LEAST_NOVELTY) * (z @ z) ** 2:
            self.points = np.vstack([self.points, point])
            self.values = np.append(self.values, value)
        else:
            is_record = value < self.lowest
            squares = ((self._offsets - is_record * z) ** 2).sum(axis=1)
            remoteness = np.maximum(1, squares * (self._scale / radius) ** 2)
            scores = weights[:count] ** 2 * remoteness ** (_DISTANCE_POWER / 2)
            scores[self.values.argmin()] *= is_record
            self.points[scores.argmax()], self.values[scores.argmax()] = point, value
        self._reshape()
        self._fit()

    def _fit(self) -> None:
        (count, dim), best = self.points.shape, self.values.argmin()
        self.centre, self.lowest = self.points[best].copy(), self.values.item(best)
        offsets = (self.points - self.centre) @ self._inverse_axes.T
        self.distances = np.sqrt((offsets * offsets).sum(axis=1))
        self._scale = self.distances.sum() / count
        self._offsets = scaled = offsets / self._scale
        system = np.zeros((count + dim + 1,) * 2)
        system[:count, :count] = (scaled @ scaled.T) ** 2 / 2
        system[count, :count] = system[:count, count] = 1
        system[:count, count + 1 :], system[count + 1 :, :count] = scaled, scaled.T
        self._factors = dgetrf(system.T, overwrite_a=True)[:2]
        explained = ((offsets @ self.hessian) * offsets).sum(axis=1) / 2
        self.gradient, change = self._flattest(self.values - self.lowest - explained)
        self.hessian = self.hessian + change
        if not np.isfinite(change.sum()):
            raise np.linalg.LinAlgError("the points fix no quadratic")

    def _flattest(self, rises: Array) -> tuple[Array, Array]:
        offsets, (count, dim) = self._offsets, self._offsets.shape
        weights = dgetrs(*self._factors, np.concatenate([rises, np.zeros(dim + 1)]))[0]
        hessian = (offsets.T * weights[:count]) @ offsets
        return weights[count + 1 :] / self._scale, hessian / self._scale**2

    def _reshape(self) -> None:
        if not (size := np.abs(self.hessian).max()):
            return
        curvatures, directions, _ = dsyev(self.hessian / size)
        logs = np.log(np.maximum(np.abs(curvatures), _FLATTEST))
        stretch = np.exp(_RESHAPING / 2 * (logs.sum() / len(logs) - logs))
        axes = self.axes @ directions * stretch
        inverse = (directions / stretch).T @ self._inverse_axes
        if np.abs(axes).max() * np.abs(inverse).max() < _MOST_STRETCH:
            self.axes, self._inverse_axes = axes, inverse
            self.hessian = np.diag(size * curvatures * stretch**2)
