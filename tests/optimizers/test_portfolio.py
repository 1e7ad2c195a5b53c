"""The default optimizer on each kind of problem, where the answer is known."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import rosen, rosen_der

import optlearn
from optlearn import minimize

BOX = [(-1, 1)] * 3


def bowl(x):
    return np.sum((x - 0.3) ** 2)


def rastrigin(x):
    return np.sum((x - 1.7) ** 2 + 10 - 10 * np.cos(2 * np.pi * (x - 1.7)))


@pytest.mark.parametrize(
    ("function", "start", "jac", "solution"),
    [
        (rosen, [-1.2, 1], None, 1),
        (rosen, np.zeros(12), None, 1),
        (rosen, np.zeros(12), rosen_der, 1),
        (lambda x: np.sum((x - [1e6, -3e4]) ** 2), [0, 0], None, [1e6, -3e4]),
        (lambda x: np.abs(x - [1, 2, 3]).sum(), [0, 0, 0], None, [1, 2, 3]),
        (lambda x: np.cosh(x[0] - 2), [0], None, 2),
    ],
)
def test_with_a_start_alone_it_soon_ends_at_the_minimum(function, start, jac, solution):
    result = minimize(function, start, jac=jac)
    np.testing.assert_allclose(result.x, solution, rtol=1e-5)
    assert (result.message, result.success) == ("converged", True)
    assert result.nfev < 2000 * len(start)


def test_with_a_box_alone_it_ends_at_the_global_minimum_and_says_what_it_used():
    result = minimize(rastrigin, bounds=[(-5, 5)] * 6)
    np.testing.assert_allclose(result.x, 1.7, atol=1e-5)
    assert result.message == "converged"
    assert result.method.startswith("It used a quadratic model, ")
    assert result.method.endswith(" found the best minimum.")


def test_a_value_that_falls_without_end_is_no_success():
    with pytest.warns(UserWarning, match="without end"):
        assert not minimize(lambda x: x[0] + x[1] ** 2, [1, 1]).success


@pytest.mark.parametrize(
    "elsewhere", [np.nan, 5.0], ids=["invalid nearly everywhere", "level nearly everywhere"]
)
def test_it_finds_a_small_region_where_the_function_varies(elsewhere):
    def function(x):
        return bowl(x - 0.5) if (x > 0.4).all() else elsewhere

    np.testing.assert_allclose(minimize(function, bounds=BOX, budget=1500).x, 0.8, atol=1e-5)


def test_it_goes_down_steps():
    assert minimize(lambda x: np.floor(200 * bowl(x + 0.8) ** 0.5), bounds=BOX, budget=900).fun == 0


@pytest.mark.parametrize("bounds", [None, [(-2, 2)] * 2])
def test_it_finds_the_lowest_point_of_a_disc(bounds):
    inside = {"type": "ineq", "fun": lambda x: 1 - x @ x}
    result = minimize(np.sum, [0.3, 0.1], bounds=bounds, constraints=inside, budget=600)
    np.testing.assert_allclose(result.x, -(0.5**0.5), atol=1e-4)
    assert result.success


def test_on_a_design_with_a_small_budget_it_is_the_surrogate():
    problem = optlearn.problem("engineering", function="three_bar_truss")
    ours, theirs = (minimize(problem, name, budget=20) for name in ("portfolio", "surrogate"))
    assert ours.fun == theirs.fun


def test_among_many_integers_it_polishes_the_reals_against_their_constraint():
    """The variables are too many for the surrogate."""

    def cost(length, **counts):
        return length + sum((count - 1) ** 2 for count in counts.values())

    variables = {f"n{i}": {"low": 0, "high": 2, "type": "integer"} for i in range(30)}
    problem = optlearn.from_function(
        cost, variables | {"length": (0, 1)}, inequalities=lambda length, **_: 0.2 - length**2
    )
    result = minimize(problem, budget=20_000, target=0.2**0.5 + 1e-7)
    assert (result.message, result.variables["n7"]) == ("target", 1)


@pytest.mark.parametrize("noisy", [True, False], ids=["declared", "undeclared"])
def test_under_noise_it_ends_within_the_noise_of_the_minimum(noisy):
    rng = np.random.default_rng(0)
    result = minimize(lambda x: bowl(x) + 0.05 * rng.normal(), bounds=BOX, noisy=noisy, budget=600)
    assert bowl(result.x) < 2 * 0.05


def test_it_keeps_parallel_calls_busy():
    sizes = []

    def function(rows):
        sizes.append(len(rows))
        return rosen(rows.T)

    problem = optlearn.from_function(function, [(-2, 2)] * 3, batch=True)
    problem.parallel = 4
    assert minimize(problem, budget=600).fun < 1e-8
    assert sum(-(-size // 4) for size in sizes) < 1.2 * 600 / 4


def test_known_rows_save_its_first_points():
    rows = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (20, 3)), columns=list("abc"))
    rows["value"] = rows.apply(bowl, axis=1)
    variables = dict.fromkeys("abc", (-1, 1))
    result = minimize(
        lambda a, b, c: bowl(np.array([a, b, c])), bounds=variables, known=rows, budget=5
    )
    assert result.fun < 0.01 * rows["value"].min()


def test_a_thousand_variables_take_little_memory():
    minimize(bowl, bounds=[(-1, 1)] * 50, budget=500)  # so that nothing is loaded below
    tracemalloc.start()
    result = minimize(bowl, bounds=[(-1, 1)] * 1000, budget=6000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.fun < 1e-6
    assert peak < 200e6
