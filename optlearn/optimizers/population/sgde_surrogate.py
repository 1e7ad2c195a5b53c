"""SGDE's surrogate: a cubic radial basis function through the most recent points."""

import math

import numpy as np

from optlearn.base.arrays import Array
from optlearn.optimizers.radial import fit_cubic

_RIDGE = 1e-6  # just enough to let points coincide


class Surrogate:
    """It models the ranks of the values, so that 1e30 and infinity do not flatten all else.

    Distances are measured in the `widths` of the box.
    """

    def __init__(self, window: int, widths: Array) -> None:
        self._points, self._values = np.empty((window, len(widths))), np.empty(window)
        self._widths, self._seen = widths, 0

    def remember(self, points: Array, values: Array) -> None:
        window = len(self._values)
        points, values = points[-window:], values[-window:]
        slots = np.arange(self._seen, self._seen + len(values)) % window
        self._points[slots], self._values[slots] = points, values
        self._seen += len(values)

    def predict_ranks(self, candidates: Array) -> Array:
        values = self._values[: self._seen]
        ranks = np.sort(values).searchsorted(values).astype(float)
        points = self._points[: self._seen]
        centre = points.sum(axis=0) / len(points)
        points = (points - centre) / self._widths
        radius = math.sqrt(np.vdot(points, points) / len(points)) or 1.0
        predict = fit_cubic(points / radius, ranks, _RIDGE)
        return predict((candidates - centre) / (radius * self._widths))
