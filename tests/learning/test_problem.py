import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.core.differences import Differences
from optlearn.core.registry import ERRORS, MODELS
from optlearn.learning import fitting
from optlearn.learning import problem as problem_module
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.models import network
from optlearn.learning.transfers import TRANSFERS

RNG = np.random.default_rng(0)
X, Y = RNG.uniform(-1, 1, (23, 4)), np.eye(3)[RNG.integers(3, size=23)]
NETWORKS = [
    ("linear", {}),
    ("linear", {"l1": 0.1, "l2": 0.2}),
    ("logistic", {}),
    ("rbf", {"clusters": 5}),
    ("rbf", {"clusters": 5, "variance": "auto", "class_weights": "balanced"}),
    ("mlp", {"hidden": 3, "softmax": True, "l2": 0.1}),
    *(("mlp", {"hidden": [5, 2], "transfer": name}) for name in TRANSFERS),
]


def training_on(model="linear", error="mse", rows=None, **settings):
    rows = rows or Rows(X, Y, True)
    built = MODELS.create(model, **settings), ERRORS.create(error)
    return fitting.problem_for(rows, *built, Instance())


def predict(problem, point, inputs):
    return network.TrainedWeights(problem.sized, point, problem.sized.output)(inputs)


def points_for(problem, count=3):
    return np.random.default_rng(2).normal(size=(count, problem.dim))


@pytest.mark.parametrize("error", ["mse", "mae", "hinge", "epsilon_insensitive", "cross_entropy"])
@pytest.mark.parametrize(("model", "settings"), NETWORKS)
def test_gradients_match_central_differences(model, settings, error):
    problem = training_on(model, error, **settings)
    points = points_for(problem)
    values, gradients = problem.value_and_gradient(points)
    np.testing.assert_allclose(values, problem.value(points), rtol=1e-13)
    expected = Differences(problem.space).gradients(problem.value, points)
    np.testing.assert_allclose(gradients, expected, atol=1e-7)


def test_mlp_is_equation_4_9_with_weights_in_the_thesis_order():
    problem = training_on("mlp", hidden=[5, 2], softmax=True)
    point = points_for(problem)[0]
    w1, b, w2, w3 = np.split(point, [20, 25, 35])
    hidden = np.logaddexp(0, np.logaddexp(0, X @ w1.reshape(4, 5) + b) @ w2.reshape(5, 2))
    expected = special.softmax(hidden @ w3.reshape(2, 3), axis=1)
    np.testing.assert_allclose(predict(problem, point, X), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("model", "error", "formula"),
    [
        ("linear", "mse", lambda z: np.mean((z - Y) ** 2)),
        ("linear", "mae", lambda z: np.mean(abs(z - Y))),
        ("linear", "hinge", lambda z: np.mean(np.maximum(0, 1 - (2 * z - 1) * (2 * Y - 1)))),
        ("linear", "epsilon_insensitive", lambda z: np.mean(np.maximum(0, abs(z - Y) - 0.1))),
        ("linear", "cross_entropy", lambda z: -np.mean(special.log_softmax(z, axis=1)[Y == 1])),
        ("logistic", "mse", lambda z: np.mean((special.expit(z) - Y) ** 2)),
        ("logistic", "cross_entropy", lambda z: -np.mean(special.log_expit(z * (2 * Y - 1)))),
    ],
)
@pytest.mark.parametrize("size", [1, 500])
def test_errors_match_their_formulas(model, error, formula, size):
    point = size * np.random.default_rng(3).normal(size=15)
    sums = X @ point[:12].reshape(4, 3) + point[12:]
    assert training_on(model, error).value(point)[0] == pytest.approx(formula(sums), rel=1e-12)


@given(st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=5))
def test_transfers_match_scipy_without_overflow(numbers):
    sums = np.array(numbers)[:, None]
    expected = {
        "softplus": np.logaddexp(0, sums),
        "logistic": special.expit(sums),
        "softmax": special.softmax(sums, axis=0),
    }
    for name, values in expected.items():
        with np.errstate(over="raise", invalid="raise"):
            got = TRANSFERS[name].apply(sums.copy())
        np.testing.assert_allclose(got, values, rtol=1e-14, atol=1e-25)


def test_l2_gives_ridge_regression_with_a_free_bias():
    problem = training_on(l2=0.05)
    found = optimize.minimize(
        lambda x: [part[0] for part in problem.value_and_gradient(x)], np.zeros(15), jac=True
    )
    centred = X - X.mean(axis=0)
    ridge = np.linalg.solve(centred.T @ centred + 0.05 * Y.size * np.eye(4), centred.T @ Y)
    np.testing.assert_allclose(found.x[:12].reshape(4, 3), ridge, atol=1e-4)


def test_l1_adds_the_absolute_weights():
    point = np.arange(15.0) - 5
    assert training_on(l1=0.5).value(point) - training_on().value(point) == pytest.approx(
        0.5 * (15 + 21)
    )


def test_tiles_do_not_change_the_result(monkeypatch):
    whole = training_on("mlp", hidden=4)
    monkeypatch.setattr(network, "_ROWS_AT_ONCE", 5)
    monkeypatch.setattr(problem_module, "_NUMBERS_PER_LAYER", 60)
    tiled, points = training_on("mlp", hidden=4), points_for(whole, 7)
    np.testing.assert_allclose(tiled.value(points), whole.value(points))
    np.testing.assert_allclose(*(p.value_and_gradient(points)[1] for p in (tiled, whole)))
    np.testing.assert_allclose(predict(tiled, points[0], X), predict(whole, points[0], X))


def test_a_population_on_many_rows_takes_little_memory():
    problem = training_on("mlp", rows=Rows(np.tile(X, (1000, 1)), np.tile(Y, (1000, 1)), True))
    tracemalloc.start()
    problem.value(points_for(problem, 100))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6  # the hidden layer of the whole population would be 147 MB


def test_rbf_similarities_are_normalised_gaussians_even_far_away():
    inputs = np.array([[0.0], [0.2], [3.0], [3.2]])
    problem = training_on("rbf", rows=Rows(inputs, np.eye(2)[[0, 0, 1, 1]], True), clusters=2)
    probes = np.array([[1.0], [1e4]])
    similarities = np.sort(predict(problem, np.array([1.0, 0, 0, 1, 0, 0]), probes))
    near = np.exp(-((1 - np.array([3.1, 0.1])) ** 2) / (4 / 2))
    np.testing.assert_allclose(similarities, [near / near.sum(), [0, 1]], atol=1e-12)


def test_rbf_takes_more_clusters_than_rows():
    problem = training_on("rbf", clusters=40)
    assert problem.dim == 41 * 3
    assert np.isfinite(problem.value(points_for(problem))).all()


def test_weights_start_small_and_are_sampled_widely():
    problem = training_on("mlp", hidden=50)
    assert 0.24 < abs(problem.space.draw_start(np.random.default_rng(0))).max() <= 0.25
    assert (problem.bounds == [-50, 50]).all()
    assert not problem.space.bounded


@pytest.mark.parametrize(("model", "setting"), [("mlp", "hidden"), ("rbf", "clusters")])
def test_a_huge_model_is_refused(model, setting):
    with pytest.raises(InputError, match="over the limit"):
        training_on(model, **{setting: 10**9})


@pytest.mark.parametrize(
    ("name", "settings", "label"),
    [
        ("linear", {}, "LinReg"),
        ("logistic", {"l2": 0.1}, "LogReg(l2=0.1)"),
        ("mlp", {"hidden": 4, "softmax": False}, "MLP(4)"),
        ("mlp", {"hidden": 4, "softmax": True}, "MLP(4,SM)"),
        ("mlp", {"hidden": [16, 8]}, "MLP(16-8)"),
        ("rbf", {"clusters": 2}, "RBF(2)"),
    ],
)
def test_labels_are_the_thesis_s(name, settings, label):
    assert MODELS.label(MODELS.spec(name, settings)) == label
