"""What a user's function may be, and that a result is true to it."""

import numpy as np
import pytest
from scipy.optimize import Bounds, rosen, rosen_der

import optlearn
from tests.optimizers.everyone import create, runnable_optimizers

LOCAL = ["steepest_descent", "bfgs", "lbfgs", "trust_region", "scipy"]
BOX = [(-2, 2)] * 3


def bowl(x):
    return float(np.sum(np.array([1, 2, 3]) * (x - 0.5) ** 2))


def slope(x):
    return 2 * np.array([1, 2, 3]) * (x - 0.5)


@pytest.mark.parametrize("optimizer", LOCAL)
def test_a_narrow_box_without_a_gradient_is_solved(optimizer):
    problem = optlearn.from_function(lambda x: (1e6 * x[0] - 0.3) ** 2, [(0, 1e-6)])
    result = optlearn.minimize(problem, optimizer)
    assert (result.message, result.success) == ("converged", True)
    assert result.x[0] == pytest.approx(3e-7, rel=1e-5)


@pytest.mark.parametrize("optimizer", LOCAL)
def test_tiny_values_are_minimised(optimizer):
    problem = optlearn.from_function(
        lambda x: 1e-18 * bowl(x), BOX, gradient=lambda x: 1e-18 * slope(x)
    )
    assert optlearn.minimize(problem, optimizer).x == pytest.approx([0.5] * 3, abs=1e-5)


@pytest.mark.parametrize("optimizer", LOCAL)
@pytest.mark.parametrize("seed", range(3))
def test_float32_values_are_minimised_as_far_as_they_show(optimizer, seed):
    problem = optlearn.from_function(lambda x: np.float32(1 + bowl(x)), BOX)
    result = optlearn.minimize(problem, optimizer, seed=seed)
    assert bowl(result.x) < 1e-5
    assert result.message == "converged"


@pytest.mark.parametrize("optimizer", LOCAL)
@pytest.mark.parametrize(
    ("function", "gradient", "start"),
    [
        (lambda x: x[0] ** 2 - x[1] ** 2, lambda x: 2 * x * [1, -1], [1, 0]),
        (lambda x: np.floor(4 * x).sum(), None, [0.6, 0.6]),
        (lambda x: 100 * abs(x[0] - x[1]) + x.sum(), None, [1, 1]),
    ],
    ids=["saddle", "staircase", "ridge"],
)
def test_converged_is_said_only_at_a_minimum(optimizer, function, gradient, start):
    problem = optlearn.from_function(function, [(-2, 2)] * 2, gradient=gradient)
    result = optlearn.minimize(problem, optimizer, x0=start, budget=3000)
    lowest = min(function(np.array(corner)) for corner in ([0.0, 2.0], [-2.0, -2.0]))
    assert result.message != "converged" or result.fun == pytest.approx(lowest, abs=1e-6)


@pytest.mark.parametrize("optimizer", ["lbfgs", "cmaes", "jso"])
def test_equal_bounds_fix_a_variable_in_pairs_and_in_scipys_bounds(optimizer):
    pairs = optlearn.from_function(bowl, [(-2, 2), (1, 1), (-2, 2)])
    scipys = optlearn.from_function(bowl, Bounds([-2, 1, -2], [2, 1, 2]))
    one, other = (optlearn.minimize(each, optimizer, budget=2000) for each in (pairs, scipys))
    assert list(one.x) == list(other.x) == pytest.approx([0.5, 1, 0.5], abs=1e-4)


def test_an_open_side_needs_a_start_and_a_method_that_works_without_a_box():
    problem = optlearn.from_function(lambda x: bowl(x - 40), [(0, None), (None, None), (0, np.inf)])
    assert optlearn.minimize(problem, "lbfgs", x0=[1, 1, 1]).x == pytest.approx([40.5] * 3)
    with pytest.raises(optlearn.InputError, match="x0"):
        optlearn.minimize(problem, "lbfgs")
    with pytest.raises(optlearn.InputError, match="a bound is open"):
        optlearn.minimize(problem, "jso", x0=[1, 1, 1])


@pytest.mark.parametrize("optimizer", ["lbfgs", "cmaes", "jso", "surrogate", "untangle"])
def test_the_start_is_the_first_point(optimizer):
    seen = []
    problem = optlearn.from_function(lambda x: seen.append(x.copy()) or bowl(x), BOX)
    optlearn.minimize(problem, optimizer, x0=[1, -1, 0.25], budget=8)
    assert list(seen[0]) == [1, -1, 0.25]


def test_a_batched_function_and_one_that_returns_its_gradient_give_the_plain_result():
    def both(x):
        return rosen(x), rosen_der(x)

    def run(optimizer, function, **settings):
        problem = optlearn.from_function(function, BOX, **settings)
        return optlearn.minimize(problem, optimizer, budget=300).x.tolist()

    assert run("jso", lambda rows: list(map(bowl, rows)), batch=True) == run("jso", bowl)
    assert run("bfgs", both, gradient=True) == run("bfgs", rosen, gradient=rosen_der)


def test_a_maximum_is_given_in_the_users_sign():
    problem = optlearn.from_function(
        lambda x: 7 - bowl(x), BOX, gradient=lambda x: -slope(x), maximize=True, optimum=7
    )
    result = optlearn.minimize(problem, "lbfgs", gap=1e-9)
    assert (result.message, result.fun) == ("gap", pytest.approx(7))
    assert (np.diff(result.trace[:, 1]) >= 0).all()


def test_minus_infinity_is_never_a_result():
    problem = optlearn.from_function(lambda x: -np.inf if x[0] < 0 else bowl(x), BOX)
    result = optlearn.minimize(problem, "de", budget=300)
    assert result.fun == bowl(result.x)


@pytest.mark.parametrize("optimizer", ["lbfgs", "lsrtde"])
def test_a_callback_follows_each_iteration_and_can_end_the_run(optimizer):
    problem, points, values = optlearn.from_function(rosen, BOX, gradient=rosen_der), [], []

    def watch(intermediate_result):
        values.append(intermediate_result.fun)
        if len(values) == 3:
            raise StopIteration

    whole = optlearn.minimize(problem, optimizer, callback=points.append, iterations=5, budget=9000)
    assert len(points) == whole.nit == 5
    cut = optlearn.minimize(problem, optimizer, callback=watch, budget=9000)
    assert (cut.message, cut.success, cut.nit) == ("callback", False, 3)
    assert values == [rosen(x) for x in points[:3]]


def test_success_is_false_for_a_local_method_that_runs_out_of_budget():
    problem = optlearn.from_function(rosen, BOX, gradient=rosen_der)
    assert not optlearn.minimize(problem, "lbfgs", budget=6).success
    assert optlearn.minimize(problem, "jso", budget=600).success


@pytest.mark.filterwarnings("ignore:This optimizer learns only from gradients")
@pytest.mark.parametrize("price", [None, 0, 1, 0.5, "dim"], ids="price={}".format)
@pytest.mark.parametrize(
    "name", [*runnable_optimizers(), "steepest_descent backtracking", "bfgs backtracking"]
)
def test_the_counts_equal_the_calls(name, price):
    """A price of None stands for no gradient."""
    name, *search = name.split()
    optimizer = {"name": name, "line_search": search[0]} if search else create(name)
    values, slopes = [], []
    problem = optlearn.from_function(
        lambda x: values.append(1) or rosen(x),
        BOX,
        gradient=None if price is None else lambda x: slopes.append(1) or rosen_der(x),
    )
    budget = 21 if name in ("optuna", "surrogate", "bayesian", "nevergrad") else 301
    result = optlearn.minimize(problem, optimizer, budget=budget, gradient_cost=price or 0)
    assert (result.nfev, result.njev) == (len(values), len(slopes))
    assert (
        result.cost == len(values) + (3 if price == "dim" else price or 0) * len(slopes) <= budget
    )
