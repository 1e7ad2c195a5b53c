import numpy as np
import pytest
from scipy.optimize import OptimizeResult, rosen, rosen_der

import optlearn

BOX = [(-2, 2)] * 3


def test_the_public_names_all_exist():
    assert all(hasattr(optlearn, name) for name in optlearn.__all__)


def test_differences_are_charged_as_the_values_they_are():
    calls = []
    problem = optlearn.from_function(lambda x: calls.append(1) or rosen(x), BOX)
    result = optlearn.minimize(problem, "BFGS", gradient_norm=1e-5, gradient_cost=0)
    assert isinstance(result, OptimizeResult)
    assert (result.nfev, result.cost, result.njev) == (len(calls), len(calls), 0)
    np.testing.assert_allclose(result.x, 1, atol=1e-4)


@pytest.mark.parametrize(("price", "each"), [(0, 0), (1, 1), (0.5, 0.5), ("dim", 3)])
def test_a_gradient_costs_its_price(price, each):
    problem = optlearn.from_function(rosen, BOX, gradient=rosen_der)
    result = optlearn.minimize(problem, "adam", budget=60, gradient_cost=price)
    assert result.cost == result.nfev + each * result.njev
    assert 60 - (1 + each) < result.cost <= 60


def test_a_time_limit_ends_a_run_with_its_best_so_far():
    problem = optlearn.from_function(rosen, BOX)
    result = optlearn.minimize(problem, "random", seconds=0.05)
    assert result.message == "seconds"
    assert result.fun == rosen(result.x)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: optlearn.from_function(rosen, [1, 2]), "one .low, high. pair"),
        (lambda: optlearn.from_function(rosen, [(0, 1), (2, 1)]), r"bounds\[1\]"),
        (lambda: optlearn.from_function(abs, BOX).value(np.ones(3)), "one number"),
        (lambda: optlearn.from_function(rosen, BOX).value(np.ones(4)), r"\(n, 3\)"),
        (lambda: optlearn.minimize(rosen, "jso"), "give .bounds"),
        (lambda: optlearn.minimize(optlearn.from_function(rosen, BOX), "jso", buget=5), "'budget'"),
        (lambda: optlearn.problem("cec71"), "Did you mean 'cec17'"),
        (lambda: optlearn.load(".", "trace"), "Did you mean 'traces'"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(optlearn.InputError, match=message):
        call()


def test_run_takes_a_mapping_and_load_gives_it_back(tmp_path):
    experiment = {
        "problems": {"name": "protein", "sequence": "F13"},
        "optimizers": ["random", "lbfgs"],
        "stop": {"budget": 200},
    }
    runs = optlearn.run(experiment, tmp_path, name="mine", overrides=["runs=2"], report=False)
    assert runs.equals(optlearn.load(tmp_path / "mine"))
    points = np.stack(optlearn.load(tmp_path / "mine", "points")["x"])
    assert optlearn.problem("protein", sequence="F13").value(points) == pytest.approx(runs["best"])
    traces = optlearn.load(tmp_path / "mine", "traces").groupby(["optimizer", "run"], sort=False)
    assert traces["best"].last().tolist() == runs["best"].tolist()
