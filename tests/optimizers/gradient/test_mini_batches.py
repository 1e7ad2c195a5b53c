import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neural_network._stochastic_optimizers import SGDOptimizer

import optlearn
from optlearn.base.seeds import Instance
from optlearn.core.registry import ERRORS, MODELS
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.fitting import problem_for

RNG = np.random.default_rng(0)
X = RNG.normal(size=(50, 3))
ROWS = Rows(X, np.eye(2)[(X[:, 0] > 0.5).astype(int)], True)
PEERS = {
    "sgd": lambda weights: SGDOptimizer(weights, 0.02, momentum=0.9, nesterov=False),
}


def training_problem(**settings):
    return problem_for(ROWS, MODELS.create("linear", **settings), ERRORS.create("mse"), Instance())


@given(st.integers(1, 49))
def test_a_pass_of_batches_adds_up_to_the_whole_gradient(size):
    problem, point = training_problem(l2=0.1, class_weights="balanced"), np.arange(8.0)
    batches = problem.mini_batches(size)
    assert max(batch.share for batch in batches) <= size / 50
    total = sum(batch.share * batch.gradient(point) for batch in batches)
    np.testing.assert_allclose(total, problem.value_and_gradient(point)[1][0])


@pytest.mark.parametrize("name", PEERS)
def test_the_steps_are_scikit_learn_s(name):
    optimizer = {"name": name, "batch_size": 10, "learning_rate": 0.02}
    result = optlearn.minimize(training_problem(), optimizer, x0=np.ones(8), iterations=3)
    twin, weights = training_problem(), [np.ones(8)]
    peer = PEERS[name](weights)
    visited = [weights[0].copy()]
    for _ in range(3):
        for batch in twin.mini_batches(10):
            peer.update_params(weights, [batch.gradient(weights[0])])
        visited.append(weights[0].copy())
    np.testing.assert_allclose(result.x, visited[twin.value(visited).argmin()], rtol=1e-5)
    assert result.fun < twin.value(np.ones(8))[0]
    assert result.cost == pytest.approx(1 + 3 * (2 + 1))  # the start; each pass, and its value


@pytest.mark.parametrize("name", PEERS)
def test_a_budget_that_ends_within_a_pass_still_pays_for_its_value(name):
    optimizer = {"name": name, "batch_size": 5}
    result = optlearn.minimize(training_problem(), optimizer, budget=3)
    assert (result.message, result.nfev, result.cost) == ("budget", 2, pytest.approx(3))


def test_sgd_without_batches_is_the_heavy_ball():
    bowl = optlearn.from_function(lambda x: x @ x, [(-9, 9)], gradient=lambda x: 2 * x)
    optimizer = {"name": "sgd", "learning_rate": 0.1, "momentum": 0.5}
    # 8, then 8 - 1.6, then 6.4 - (0.8 + 1.28)
    assert optlearn.minimize(bowl, optimizer, x0=[8], iterations=3).x == pytest.approx([4.32])


def test_a_divergence_ends_the_run_and_keeps_the_best():
    result = optlearn.minimize(training_problem(), {"name": "sgd", "learning_rate": 1e3})
    assert result.message == "not_finite"
    assert result.fun < 2
