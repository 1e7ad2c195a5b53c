"""SGDE's surrogate: a cubic radial basis function through the most recent points."""

import math

import numpy as np
from scipy.linalg.lapack import dposv

from optlearn.core.arrays import Array
from optlearn.core.machine.jit import jit

# The linear tail enters the kernel as a heavy term: r^3 + _TAIL (1 + x.y). In the limit this is the
# usual interpolant, but the system is positive definite and its size does not depend on D.
_TAIL = 1e6
_RIDGE = 1e-6  # keeps it so when points coincide


class Surrogate:
    """It models the ranks of the values, so that 1e30 and infinity do not flatten all else."""

    def __init__(self, window: int, dim: int) -> None:
        self._points, self._values = np.empty((window, dim)), np.empty(window)
        self._seen = 0

    def remember(self, points: Array, values: Array) -> None:
        window = len(self._values)
        points, values = points[-window:], values[-window:]
        slots = np.arange(self._seen, self._seen + len(values)) % window
        self._points[slots], self._values[slots] = points, values
        self._seen += len(values)

    def predict_ranks(self, candidates: Array) -> Array:
        values = self._values[: self._seen]
        ranks = np.sort(values).searchsorted(values)
        return interpolate(self._points[: self._seen], ranks.astype(float), candidates)


def interpolate(points: Array, targets: Array, queries: Array) -> Array:
    """The cubic interpolant with a linear tail, at the queries. Zeros if there is none."""
    centre = points.sum(axis=0) / len(points)
    points, queries = points - centre, queries - centre
    scale = 1 / (math.sqrt(np.vdot(points, points) / len(points)) or 1.0)
    points *= scale
    queries *= scale
    transposed, squares = points.T.copy(), np.vecdot(points, points)

    system = _kernel(points @ transposed, squares, squares)
    system.flat[:: len(points) + 1] += _RIDGE
    _, weights, failed = dposv(system.T, targets, lower=True, overwrite_a=True)
    if failed:
        return np.zeros(len(queries))
    return _kernel(queries @ transposed, np.vecdot(queries, queries), squares) @ weights


@jit(fastmath={"contract"})
def _kernel(products: Array, row_squares: Array, column_squares: Array) -> Array:
    """Overwrite the inner products of two sets of points with the kernel between them."""
    for i in range(products.shape[0]):
        row_square = row_squares[i]
        for j in range(products.shape[1]):
            square = abs(row_square + column_squares[j] - 2.0 * products[i, j])
            products[i, j] = square * math.sqrt(square) + _TAIL * (1.0 + products[i, j])
    return products
