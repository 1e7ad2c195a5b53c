"""minionpy wraps the organisers' C code, so it is the oracle for values."""

import pickle

import minionpy
import numpy as np
import pytest

from optlearn.core.objective import Objective
from optlearn.core.stop import Stop
from optlearn.machine.jit import jit
from optlearn.machine.ledger import evaluate, evaluate_value, open_ledger
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.components import redraw
from optlearn.problems.cec.problem import CecFunction, cec17, cec22
from tests.problems.cec.years import COMPETITIONS, FUNCTIONS, optimum_of


@pytest.mark.parametrize(("year", "function"), FUNCTIONS)
def test_values_match_the_official_code(year, function):
    for dim in COMPETITIONS[year].suites:
        problem = CecFunction(COMPETITIONS[year], function, dim)
        rng = np.random.default_rng([function, dim])
        centres = np.array([each.shift for each in problem.components])
        near = [centres + radius * rng.normal(size=centres.shape) for radius in (0, 1e-3, 1)]
        points = np.vstack([*near, rng.uniform(-100, 100, (4, dim)), np.full(dim, 100.0)])
        expected = getattr(minionpy, f"CEC{year}Functions")(function, dim)(points.tolist())
        values, gradients = problem.value_and_gradient(points)
        np.testing.assert_allclose(values, expected, rtol=1e-10)
        np.testing.assert_allclose(problem.value(points), expected, rtol=1e-10)
        assert np.isfinite(gradients).all()
        assert problem.value(optimum_of(problem)) == pytest.approx(problem.optimum, abs=1e-9)
        assert np.isnan(problem.value(np.full(dim, np.nan)))


def test_far_outside_the_box_components_weigh_the_same():
    point = np.full((1, 10), 1e4)
    expected = minionpy.CEC2017Functions(22, 10)(point.tolist())
    assert cec17(22, 10).value(point) == pytest.approx(expected)


def test_compiled_loops_see_the_same_function():
    problem, point, gradient = cec17(30, 10), np.linspace(-50, 70, 10), np.full(10, np.nan)
    objective = Objective(problem, Stop(budget=10), point)
    with open_ledger(objective, 1) as ledger:
        value = jit(evaluate)(ledger, point, gradient)
    values, gradients = problem.value_and_gradient(point)
    assert (value, gradient.tolist()) == (values[0], gradients[0].tolist())
    with open_ledger(objective, 1, gradients=False) as ledger:
        assert jit(evaluate_value)(ledger, point) == problem.value(point)[0]


@pytest.mark.parametrize(("year", "function"), FUNCTIONS)
def test_a_fresh_instance_has_its_optimum_elsewhere(year, function):
    fresh, *others = (CecFunction(COMPETITIONS[year], function, 10, seed) for seed in (1, 2, None))
    assert np.abs(optimum_of(fresh)).max() < 100
    assert fresh.value(optimum_of(fresh)) == pytest.approx(fresh.optimum, abs=1e-9)
    for other in others:
        assert other.value(optimum_of(fresh)) > fresh.optimum + 0.1


def test_the_years_draw_different_instances():
    shifts = [each(4, 10, instance=1).components[0].shift for each in (cec17, cec22)]
    assert not np.isin(*shifts).any()


@pytest.mark.parametrize("function", [5, 17, 29])
def test_a_fresh_frame_keeps_the_official_character(function):
    def character(frame):
        shuffled = frame.rotation[frame.shuffle] != 0
        coupled = shuffled @ shuffled.T if function > 10 else np.sort(shuffled.sum(axis=1))
        return np.linalg.svd(frame.rotation, compute_uv=False), coupled

    official = CEC17.official_frames(function, 30)[0]
    fresh = redraw(official, np.random.default_rng(0))
    assert not np.allclose(fresh.rotation, official.rotation)
    for ours, theirs in zip(character(fresh), character(official), strict=True):
        np.testing.assert_allclose(ours, theirs)


def test_a_used_problem_can_be_pickled():
    problem, point = CecFunction(CEC17, 21, 10, seed=3), np.zeros(10)
    value = problem.value(point)
    twin = pickle.loads(pickle.dumps(problem))
    assert "_compiled" not in vars(twin)
    assert twin.value(point) == value
