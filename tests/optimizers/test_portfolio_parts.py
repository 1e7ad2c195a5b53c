"""The portfolio's own parts, each against a closed form or another library."""

import numpy as np
import pytest
import scipy.optimize
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import rosen

import optlearn
from optlearn.optimizers.population.gaussian import usual_size
from optlearn.optimizers.portfolio.interpolation import Interpolation
from optlearn.optimizers.portfolio.model_search import model_search
from optlearn.optimizers.portfolio.quasi_newton import quasi_newton
from optlearn.optimizers.portfolio.ranked import RankedGaussian
from optlearn.optimizers.portfolio.step import step_between_walls, step_in_ball
from optlearn.optimizers.portfolio.sweep import sweep

DIMS, SEEDS = st.integers(1, 6), st.integers(0, 10**6)


class Only:
    def __init__(self, part):
        self.part = part

    def minimize(self, objective, rng):
        self.part(objective, rng)


def quadratic(dim, rng):
    half = rng.normal(size=(dim, dim))
    return rng.normal(size=dim), half + half.T


def ellipsoid(dim, condition):
    """Rotated, with its minimum of 0 at 0.3."""
    rotation = np.linalg.qr(np.random.default_rng(dim).normal(size=(dim, dim)))[0]
    axes = rotation * np.geomspace(1, condition**0.5, dim)
    return lambda x: np.sum(((x - 0.3) @ axes) ** 2)


def calls_to_reach(target, function, search):
    """For a search by another library, which is left to end by itself."""
    values = []
    search(lambda x: values.append(function(np.asarray(x))) or values[-1])
    return 1 + np.flatnonzero(np.array(values) <= target)[0]


@given(DIMS, SEEDS, st.sampled_from([0.0, 1e-9, 1.0, 100.0]))
def test_a_step_in_a_ball_meets_the_conditions_of_a_global_minimum(dim, seed, steepness):
    gradient, hessian = quadratic(dim, np.random.default_rng(seed))
    step = step_in_ball(steepness * gradient, hessian, 2.0)
    pull = steepness * gradient + hessian @ step
    multiplier = -pull @ step / 4
    assert np.linalg.norm(step) <= 2 + 1e-9
    np.testing.assert_allclose(pull, -multiplier * step, atol=1e-2 * (1 + steepness))
    assert multiplier >= max(0, -np.linalg.eigvalsh(hessian)[0]) - 1e-2 * (1 + steepness)


@given(DIMS, SEEDS)
def test_a_step_between_walls_stays_inside_and_goes_down(dim, seed):
    rng = np.random.default_rng(seed)
    (gradient, hessian), axes = quadratic(dim, rng), rng.normal(size=(dim, dim)) + 4 * np.eye(dim)
    room = rng.random((2, dim)) * [[-1], [1]] * (rng.random((2, dim)) < 0.8)
    with np.errstate(all="ignore"):
        step = step_between_walls(gradient, hessian @ hessian, 1.0, axes, room)
    np.testing.assert_allclose((axes @ step).clip(*room), axes @ step, atol=1e-9)
    assert np.linalg.norm(step) <= 1 + 1e-9
    assert step @ (gradient + hessian @ hessian @ step / 2) <= 1e-12


@settings(max_examples=20)
@given(DIMS, SEEDS)
def test_a_full_set_of_points_recovers_a_quadratic(dim, seed):
    rng = np.random.default_rng(seed)
    gradient, hessian = quadratic(dim, rng)

    def value(x):
        return x @ (gradient + hessian @ x / 2)

    points = np.vstack([np.zeros(dim), np.eye(dim), -np.eye(dim)])
    model = Interpolation(points, np.array([value(x) for x in points]))
    for point in rng.normal(size=(dim * dim + 3, dim)):
        model.insert(point, value(point), 1.0)
    z = rng.normal(size=dim)
    truth = value(model.centre + model.axes @ z)
    assert model.lowest + model.rise(z) == pytest.approx(truth, rel=1e-4, abs=1e-4)


def test_the_model_search_follows_a_curved_valley_as_quickly_as_cobyqa():
    start, box = np.array([-1.2, 1, 0.5]), [(-3, 3)] * 3
    theirs = calls_to_reach(
        1e-8, rosen, lambda f: scipy.optimize.minimize(f, start, method="COBYQA", bounds=box)
    )
    search = Only(lambda objective, _: model_search(objective, start, 0.1))
    ours = optlearn.minimize(rosen, bounds=box, method=search, target=1e-8)
    assert ours.message == "target"
    assert ours.nfev < 1.3 * theirs


@pytest.mark.parametrize(
    "part",
    [
        lambda objective, _: model_search(objective, objective.start, 0.1),
        lambda objective, _: quasi_newton(objective, x := objective.start, objective.value(x)[0]),
    ],
    ids=["model", "bfgs"],
)
@pytest.mark.parametrize("parallel", [1, 3])
def test_a_descent_ends_at_the_bounded_least_squares_solution(part, parallel):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(12, 5)) * np.geomspace(1, 100, 5)
    wanted = matrix @ [3, 0.3, -0.1, 0.5, 0.2]
    exact = scipy.optimize.lsq_linear(matrix, wanted, (0, 0.7), method="bvls")
    assert 0 < np.count_nonzero(exact.active_mask) < 5
    problem = optlearn.from_function(lambda x: np.sum((matrix @ x - wanted) ** 2), [(0, 0.7)] * 5)
    problem.parallel = parallel
    result = optlearn.minimize(problem, Only(part), budget=2000)
    assert result.message == "finished"
    np.testing.assert_allclose(result.x, exact.x, atol=1e-6)
    assert set(result.x[exact.active_mask != 0]) <= {0, 0.7}


def test_bfgs_is_as_quick_as_scipys_on_an_ill_conditioned_function():
    function, start = ellipsoid(10, 1e4), np.full(10, -0.5)
    theirs = calls_to_reach(1e-6, function, lambda f: scipy.optimize.minimize(f, start))
    search = Only(lambda objective, _: quasi_newton(objective, start, function(start)))
    ours = optlearn.minimize(function, bounds=[(-1, 1)] * 10, method=search, target=1e-6)
    assert ours.message == "target"
    assert ours.nfev < 2 * theirs


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("power", [1, 1.3], ids=["quadratic", "not quadratic"])
def test_ranking_by_a_model_saves_as_much_as_in_pycma(power, tmp_path, monkeypatch):
    cma, bowl, start = pytest.importorskip("cma"), ellipsoid(4, 1e4), np.ones(4)
    monkeypatch.chdir(tmp_path)

    def function(x):
        return bowl(x) ** power

    def search(objective, rng):
        gaussian = RankedGaussian(objective, rng, start, 0.05, usual_size(4))
        while not gaussian.has_ended:
            gaussian.advance()

    options = {"ftarget": 1e-8, "verbose": -9, "seed": 1}
    theirs = calls_to_reach(1e-8, function, lambda f: cma.fmin_lq_surr2(f, start, 1, options))
    terms = {"bounds": [(-10, 10)] * 4, "method": Only(search), "target": 1e-8}
    ours = [optlearn.minimize(function, seed=seed, **terms) for seed in range(3)]
    assert {each.message for each in ours} == {"target"}
    assert np.median([each.nfev for each in ours]) < 2 * theirs


def test_one_sweep_finds_the_deepest_of_the_ripples_in_each_variable():
    lowest = np.array([-3.3, 0.4, 4.1])

    def search(objective, rng):
        objective.value(objective.start)
        sweep(objective, rng, objective.bounds.T)

    def ripples(x):
        return np.sum((x - lowest) ** 2 - 10 * np.cos(4 * (x - lowest)))

    result = optlearn.minimize(ripples, bounds=[(-5, 5)] * 3, method=Only(search))
    np.testing.assert_allclose(result.x, lowest, atol=1e-2)
