"""Points for the gaps in a front of two objectives."""

import numpy as np
from scipy.optimize import isotonic_regression

from optlearn.base.arrays import Array


class Gaps:
    """It aims at the middles of the gaps that promise most area, and at each gap once.

    A point lies between the gap's ends. `by_hull`, it lies between the nearest corners of the
    front's convex hull, and so does not inherit the errors of the points in between.
    """

    def __init__(self, by_hull: bool) -> None:
        self._by_hull, self._tried = by_hull, np.empty(0)

    def points(self, vectors: Array, points: Array, count: int) -> Array:
        order = vectors[:, 0].argsort()
        (first, second), points = vectors[order].T, points[order]
        widths, middles = np.diff(first), (first[1:] + first[:-1]) / 2
        corners = np.arange(len(first))
        if self._by_hull and len(widths):  # the slopes of a convex line rise
            corners = isotonic_regression(np.diff(second) / widths, weights=widths).blocks
        areas = widths * (second[:-1] - np.interp(middles, first[corners], second[corners]))
        is_tried = np.isin(middles, self._tried)
        rows = np.flatnonzero(~is_tried)
        rows = rows[areas[rows].argsort()[-count:]]
        self._tried = np.append(middles[is_tried], middles[rows])
        after = corners.searchsorted(rows, side="right")
        left, right = corners[after - 1], corners[after]
        along = (middles[rows] - first[left]) / (first[right] - first[left])
        return points[left] + along[:, None] * (points[right] - points[left])
