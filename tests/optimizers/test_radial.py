import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from optlearn.optimizers.radial import fit_cubic


@given(st.integers(0, 2**32), st.integers(2, 20))
def test_with_a_small_ridge_it_is_scipys_interpolant(seed, dim):
    points, queries = np.random.default_rng(seed).normal(size=(2, 60, dim))
    targets = np.sin(points).sum(axis=1)
    expected = RBFInterpolator(points, targets, kernel="cubic", degree=1)(queries)
    np.testing.assert_allclose(fit_cubic(points, targets, 1e-6)(queries), expected, atol=3e-3)


def test_a_large_ridge_damps_both_the_weights_and_the_slope():
    rng, count, dim = np.random.default_rng(0), 6, 9
    (points, queries), targets = rng.random((2, count, dim)), rng.random(count)

    def basis(rows):
        return np.hstack([(cdist(rows, points) / 3) ** 3, rows, np.ones((count, 1))])

    sides = np.hstack([basis(points)[:, count:].T, np.zeros((dim + 1, dim + 1))])
    system = np.vstack([basis(points), sides]) + np.diag([2] * count + [-2] * dim + [0])
    expected = basis(queries) @ np.linalg.solve(system, np.pad(targets, (0, dim + 1)))
    np.testing.assert_allclose(fit_cubic(points, targets, 2.0, length=3)(queries), expected)


def test_coinciding_points_give_their_mean():
    predict = fit_cubic(np.zeros((9, 3)), np.arange(9.0), 1e-6)
    np.testing.assert_allclose(predict(np.zeros((2, 3))), 4, atol=1e-2)
