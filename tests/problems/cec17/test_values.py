"""minionpy wraps the organisers' C code, so it is the oracle for values."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from minionpy import CEC2017Functions

from optlearn.core.errors import InputError
from optlearn.core.ledger import evaluate, open_ledger
from optlearn.core.objective import Objective
from optlearn.core.registry import PROBLEMS
from optlearn.core.stop import Stop
from optlearn.problems.cec17.data import official_frames, redraw
from optlearn.problems.cec17.problem import cec17, fresh_instance
from optlearn.problems.cec17.suite import FUNCTIONS
from optlearn.problems.cec17.trigonometry import cosine, sine, versine


def optimum_of(problem):
    first = problem.components[0]
    if problem.function == 9:
        return first.shift + np.linalg.solve(first.matrix, np.ones(problem.dim))
    return first.shift


@pytest.mark.parametrize("dim", [10, 30, 50, 100])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_values_match_the_official_code(function, dim):
    problem, rng = cec17(function, dim), np.random.default_rng([function, dim])
    centres = np.array([each.shift for each in problem.components])
    near = [centres + radius * rng.normal(size=centres.shape) for radius in (0, 1e-3, 1)]
    points = np.vstack([*near, rng.uniform(-100, 100, (4, dim)), np.full(dim, 100.0)])
    expected = CEC2017Functions(function, dim)(points.tolist())
    values, gradients = problem.value_and_gradient(points)
    np.testing.assert_allclose(values, expected, rtol=1e-11)
    np.testing.assert_allclose(problem.value(points), expected, rtol=1e-11)
    assert np.isfinite(gradients).all()
    assert problem.value(optimum_of(problem)) == pytest.approx(100 * function, abs=1e-9)


def test_far_outside_the_box_components_weigh_the_same():
    point = np.full((1, 10), 1e4)
    assert cec17(22, 10).value(point) == pytest.approx(CEC2017Functions(22, 10)(point.tolist()))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_nan_goes_through(function):
    assert np.isnan(cec17(function, 10).value(np.full(10, np.nan)))


@given(st.floats(-50, 50))
def test_polynomial_sines(turns):
    angle = 2 * np.pi * turns
    expected = np.sin(angle), np.cos(angle), 1 - np.cos(angle)
    assert (sine(turns), cosine(turns), versine(turns)) == pytest.approx(expected, abs=1e-13)


def test_compiled_loops_see_the_same_function():
    problem, point, gradient = cec17(30, 10), np.linspace(-50, 70, 10), np.full(10, np.nan)
    with open_ledger(Objective(problem, Stop(budget=10), point), 1) as ledger:
        value = evaluate(ledger, point, gradient)
    values, gradients = problem.value_and_gradient(point)
    assert (value, gradient.tolist()) == (values[0], gradients[0].tolist())


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_fresh_instance_has_its_optimum_elsewhere(function):
    fresh = fresh_instance(function, 10, seed=1)
    assert fresh.value(optimum_of(fresh)) == pytest.approx(100 * function, abs=1e-9)
    for other in (cec17(function, 10), fresh_instance(function, 10, seed=2)):
        assert other.value(optimum_of(fresh)) > 100 * function + 1


@pytest.mark.parametrize("function", [5, 17, 29])
def test_a_fresh_frame_keeps_the_official_character(function):
    def character(frame):
        shuffled = frame.rotation[frame.shuffle] != 0
        coupled = shuffled @ shuffled.T if function > 10 else np.sort(shuffled.sum(axis=1))
        return np.linalg.svd(frame.rotation, compute_uv=False), coupled

    official = official_frames(function, 30)[0]
    fresh = redraw(official, np.random.default_rng(0))
    assert not np.allclose(fresh.rotation, official.rotation)
    for ours, theirs in zip(character(fresh), character(official), strict=True):
        np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize("typed", [5, 5.0, "5", "F5", "f5", " F05 "])
def test_a_function_has_several_spellings(typed):
    assert PROBLEMS.spec("cec17", {"function": typed}).settings == {"function": 5}
    facts = PROBLEMS.create("cec17", function=typed).describe()
    assert facts == {"function": 5, "dim": 30, "title": "Rastrigin", "optimum": 500}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"function": 2}, "withdrawn.*1, or 3 to 30"),
        ({"function": "F2"}, "withdrawn"),
        ({"function": 31}, "31.*1, or 3 to 30"),
        ({"function": 5.5}, "1, or 3 to 30"),
        ({"function": "rastrigin"}, "1, or 3 to 30"),
        ({"function": 5, "dim": 7}, "7.*10, 30, 50 and 100"),
    ],
)
def test_bad_settings_name_the_valid_ones(settings, message):
    with pytest.raises(InputError, match=message):
        PROBLEMS.spec("cec17", settings)


def test_checking_settings_loads_neither_numba_nor_tensorflow():
    script = (
        "import sys, optlearn.problems as p; p.PROBLEMS.create('cec17', function=5).describe();"
        "print({'numba', 'tensorflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_used_problem_can_be_pickled():
    problem, point = fresh_instance(21, 10, seed=3), np.zeros(10)
    value = problem.value(point)
    assert pickle.loads(pickle.dumps(problem)).value(point) == value


def test_published_results_belong_to_the_official_data():
    rows = cec17(5, 30).suite.facts(5, 30)["published"]
    assert {row["algorithm"]: float(row["mean"]) for row in rows}["jSO"] == pytest.approx(8.55678)
    assert not fresh_instance(5, 30, seed=1).suite.facts(5, 30)["published"]
