import numpy as np
import pytest
from scipy import optimize

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop
from optlearn.optimizers.hybrid.axes import separating_axes
from optlearn.optimizers.hybrid.local_search import descend
from optlearn.optimizers.hybrid.smoothing import smoothed_slope
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.problem import CecFunction


def objective(function, gradient, bounds):
    problem = optlearn.from_function(function, bounds, gradient=gradient)
    return Objective(problem, Stop(budget=10**6), np.zeros(len(bounds)))


@pytest.mark.parametrize("high", [2.0, 0.7])
def test_a_descent_ends_where_scipys_does(high):
    bounds, start = [(-2, high)] * 6, np.zeros(6)
    point, value = descend(objective(optimize.rosen, optimize.rosen_der, bounds), start, 2000)
    peer = optimize.minimize(
        optimize.rosen, start, jac=optimize.rosen_der, bounds=bounds, tol=1e-14
    )
    assert value == pytest.approx(peer.fun, abs=1e-9)
    np.testing.assert_allclose(point, peer.x, atol=1e-4)


@pytest.mark.parametrize("gradient", [np.cos, None])
def test_the_smoothed_slope_of_a_sine_is_damped_as_theory_says(gradient):
    sines = objective(lambda x: np.sin(x).sum(), gradient, [(-50, 50)] * 2)
    mean, spread = np.array([0.3, 2.5]), np.array([0.5, 1.5])
    slope = smoothed_slope(sines, np.random.default_rng(0), mean, spread, pairs=10_000)
    np.testing.assert_allclose(slope, spread * np.cos(mean) * np.exp(-(spread**2) / 2), atol=0.03)


def test_separating_axes_undo_any_mixing():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(5, 5))
    mixed = objective(
        lambda x: np.sin(mixing @ x).sum(), lambda x: np.cos(mixing @ x) @ mixing, [(-3, 3)] * 5
    )
    changes = np.abs(separating_axes(mixed, *rng.normal(size=(2, 5))) @ mixing.T)
    assert sorted(changes.argmax(axis=1)) == list(range(5))
    assert (np.sort(changes)[:, -2] < 1e-5 * changes.max(axis=1)).all()


@pytest.mark.parametrize(
    ("optimizer", "function"),
    [("graduated", 1), ("graduated", 5), ("memetic", 1), ("memetic", 5), ("memetic", 9)],
)
def test_a_fresh_instance_is_solved(optimizer, function):
    """Each solved it under 40 seeds of 40, but a few only just."""
    problem = CecFunction(CEC17, function, 10, seed=3)
    runs = [
        optlearn.minimize(problem, optimizer, budget=100_000, gap=1e-8, seed=s) for s in range(4)
    ]
    assert sum(run.message == "gap" for run in runs) >= 2


@pytest.mark.parametrize(("sequence", "lowest"), [("AAA", -0.658205), ("F13", -3.2941)])
def test_basin_hopping_reaches_the_known_lowest_energy(sequence, lowest):
    """Under 20 seeds, F13 took 800 to 25,000 evaluations."""
    problem = optlearn.problem("protein", sequence=sequence)
    result = optlearn.minimize(problem, "basin_hopping", budget=400_000, gradient_cost=0)
    assert result.fun == pytest.approx(lowest, abs=1e-4)
    assert problem.value(result.x)[0] == pytest.approx(result.fun, abs=1e-12)


def test_basin_hopping_needs_nothing_from_the_problem():
    rastrigin = optlearn.from_function(
        lambda x: np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x)),
        [(-4, 6)] * 4,
        gradient=lambda x: 2 * x + 20 * np.pi * np.sin(2 * np.pi * x),
        optimum=0,
    )
    assert optlearn.minimize(rastrigin, "basin_hopping", budget=60_000, gap=1e-8).message == "gap"
