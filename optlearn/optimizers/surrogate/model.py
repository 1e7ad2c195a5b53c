"""A local model of the value and each constraint: a quadratic, and a cubic RBF on the rest."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.optimizers.radial import fit_cubic

MOST_POINTS = 150  # or two for each feature
_POINTS_A_TERM = 2
_MOST_FOR_PRODUCTS = 14  # features; beyond, the quadratic has only squares
_RIDGE = 1e-10
_RADIAL_RIDGE = 1e-6


def points_needed(features: int) -> int:
    terms = _terms(np.empty((0, features))).shape[1]
    return max(min(_POINTS_A_TERM * terms, MOST_POINTS), 2 * features + 2, 12)


class LocalModel:
    """It predicts outputs in units of their spread. A constraint's 0 stays 0."""

    def __init__(self, features: Array, outputs: Array, centre: Array, tames: bool = True) -> None:
        """If it `tames` the first output, only the order of its predictions has a meaning."""
        self._centre = centre
        self._length = float(np.linalg.norm(features - centre, axis=1).max()) or 1.0
        points = (features - centre) / self._length
        terms = _terms(points)
        # Curvature is held back more than slope, so that too few points give a plane.
        ridge = np.where(np.arange(terms.shape[1]) > features.shape[1], _RIDGE, _RIDGE / 1e4)
        solver = np.linalg.solve(terms.T @ terms + np.diag(ridge), terms.T)
        self.spreads = np.ptp(outputs, axis=0)
        self.spreads[self.spreads == 0] = 1.0
        targets = outputs / self.spreads
        if tames:
            rises = (outputs[:, 0] - outputs[:, 0].min()) / self.spreads[0]
            targets[:, 0] = _tamed(rises, terms @ solver)
        self._weights = solver @ targets
        self._radial = fit_cubic(points, targets - terms @ self._weights, _RADIAL_RIDGE)

    def __call__(self, features: Array) -> Array:
        points = (features - self._centre) / self._length
        return _terms(points) @ self._weights + self._radial(points)


def _terms(points: Array) -> Array:
    count, dim = points.shape
    first, second = np.triu_indices(dim) if dim <= _MOST_FOR_PRODUCTS else [np.arange(dim)] * 2
    return np.hstack([np.ones((count, 1)), points, points[:, first] * points[:, second]])


def _tamed(values: Array, fitter: Array) -> Array:
    """Values from 0 to 1, or their logarithms if a quadratic explains those better.

    A few huge values would otherwise hide all the rest.
    """
    logs = np.log1p(values / (np.median(values) or 1.0))
    versions = [values, logs / (logs.max() or 1.0)]
    misfits = [np.std(each - fitter @ each) / (np.std(each) or 1.0) for each in versions]
    is_fitted_exactly = np.trace(fitter) > len(values) - 1
    return versions[1 if is_fitted_exactly else int(np.argmin(misfits))]
