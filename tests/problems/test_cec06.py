"""pygmo wraps the organisers' C code, so it is the oracle."""

import pickle

import numpy as np
import pytest

from optlearn.problems import PROBLEMS

pygmo = pytest.importorskip("pygmo", reason="pygmo has wheels for Linux only")


@pytest.mark.parametrize("function", range(1, 25))
def test_values_constraints_and_boxes_are_pygmo_s(function):
    ours, definition = PROBLEMS.create("cec06", function=function), pygmo.cec2006(function)
    theirs = pygmo.problem(definition)
    assert np.array_equal(ours.bounds.T, theirs.get_bounds())
    points = np.random.default_rng(function).uniform(*ours.bounds.T, (100, ours.dim))
    points[0] = definition.best_known()
    _, values, inequalities, equalities, *_ = found = ours.evaluate(points)
    assert (inequalities.shape[1], equalities.shape[1]) == (theirs.get_nic(), theirs.get_nec())
    expected = np.array([theirs.fitness(point) for point in points])
    errors = np.abs(np.column_stack([values, equalities, inequalities]) - expected)
    # A constraint near 0 is a difference of large terms, so its error goes by its usual size.
    assert (errors <= 1e-12 * (np.abs(expected) + np.median(np.abs(expected), axis=0))).all()
    if function == 20:
        assert (ours.optimum, found.violations[0] > 0.1) == (None, True)
    else:
        assert values[0] == pytest.approx(ours.optimum, abs=1e-9)
        assert found.violations[0] < 1e-7


def test_a_used_problem_can_be_pickled():
    problem = PROBLEMS.create("cec2006", function="G06")
    value = problem.value([14, 1])
    assert pickle.loads(pickle.dumps(problem)).value([14, 1]) == value == 4**3 - 19**3
