"""A cubic radial basis function with a linear tail: the model in SGDE, MAC and `surrogate`."""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dgesv

from optlearn.base.arrays import Array
from optlearn.machine.jit import jit


def fit_cubic(
    points: Array, targets: Array, ridge: float, length: float = 1.0
) -> Callable[[Array], Array]:
    """The model sum w (|x - point| / length)^3 + slope . x + constant, as a function of rows.

    The ridge smooths, and holds back the slope, so there may be fewer points than dimensions. As
    it goes to 0 the model interpolates. Points should be about the origin and of a size near 1.
    Targets may have a column for each of several models. If the system is singular, they are 0.
    """
    count = len(points)
    transposed, squares = points.T.copy(), np.vecdot(points, points)

    def basis(queries: Array) -> Array:
        products, own_squares = queries @ transposed, np.vecdot(queries, queries)
        return _kernel(products, own_squares, squares, length**-3.0, 1 / ridge)

    # The slope is sum w point / ridge. As part of the kernel, it adds no rows to the system.
    system = np.ones((count + 1, count + 1))
    system[:count, :count] = basis(points)
    system.flat[:: count + 2] += ridge
    system[count, count] = 0.0
    known = np.concatenate([targets, np.zeros_like(targets[:1])])
    *_, solution, failed = dgesv(system.T, known, overwrite_a=True)
    if failed:
        solution = np.zeros_like(known)
    return lambda queries: basis(queries) @ solution[:count] + solution[count]


@jit(fastmath={"contract"})
def _kernel(
    products: Array, row_squares: Array, column_squares: Array, cubic: float, linear: float
) -> Array:
    """Overwrite the inner products of two sets of points with the kernel between them."""
    for i in range(products.shape[0]):
        row_square = row_squares[i]
        for j in range(products.shape[1]):
            square = abs(row_square + column_squares[j] - 2.0 * products[i, j])
            products[i, j] = cubic * square * math.sqrt(square) + linear * products[i, j]
    return products
