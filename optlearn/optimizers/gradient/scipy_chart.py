"""The variables that scipy sees, and the points that they stand for."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.space import Space

# scipy's first steps are about 1 long, which is then a tenth of the box.
_SCALED_WIDTH = 10.0
_MARGIN = 0.01  # of the box


class Chart:
    """Rescales the box to [0, 10] if asked, and mirrors it for methods that take no bounds."""

    def __init__(self, space: Space, rescales: bool, mirrors: bool) -> None:
        origin, width = space.bounds[:, 0], np.ptp(space.bounds, axis=1)
        self._origin = origin if rescales else np.zeros(space.dim)
        self.unit = width / _SCALED_WIDTH if rescales else np.ones(space.dim)
        self._walls = space.walls
        self.low, self.high = (self._walls - self._origin) / self.unit
        has_walls = np.isfinite(self._walls).any()
        margin = _MARGIN * width / self.unit
        self._mirror = Mirror(self.low, self.high, margin) if mirrors and has_walls else None

    def point(self, z: Array) -> tuple[Array, Array]:
        """The point, and the derivative of each of its coordinates."""
        z, slope = self._mirror.point(z) if self._mirror else (z, 1.0)
        point = np.where(z >= self.high, self._walls[1], self._origin + z * self.unit)
        return np.maximum(point, self._walls[0]), slope * self.unit

    def locate(self, point: Array) -> Array:
        z = ((point - self._origin) / self.unit).clip(self.low, self.high)
        return self._mirror.locate(z) if self._mirror else z


class Mirror:
    """All of space mapped smoothly onto the inside of the walls.

    It is the identity except in a thin margin, where a parabola turns back at the wall. So a
    minimum on a wall becomes an ordinary one, where clipping would leave a plateau beyond it.
    """

    def __init__(self, low: Array, high: Array, margin: Array) -> None:
        self._low, self._high, self._margin = low, high, margin

    def point(self, z: Array) -> tuple[Array, Array]:
        first, last, margin = self._low - self._margin, self._high + self._margin, self._margin
        with np.errstate(invalid="ignore"):  # of the open sides
            period = 2 * (last - first)
            is_far = np.isfinite(period) & ((z < first) | (z > last))
            z = np.where(is_far, first + (z - first) % period, z)
            is_mirrored = (z < first) | (z > last)
            z = np.where(z < first, 2 * first - z, np.where(z > last, 2 * last - z, z))
        below = np.maximum(0.0, self._low + margin - z)
        above = np.maximum(0.0, z - self._high + margin)
        slope = np.where(is_mirrored, -1.0, 1.0) * (1 - (below + above) / (2 * margin))
        return z + (below**2 - above**2) / (4 * margin), slope

    def locate(self, point: Array) -> Array:
        below, above = (
            (np.sqrt(self._margin) - np.sqrt(room.clip(0, self._margin))) ** 2
            for room in (point - self._low, self._high - point)
        )
        return point - below + above
