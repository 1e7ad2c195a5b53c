"""COCO's own suite, which is reached by another route than ours, is the oracle."""

import pickle

import cocoex
import numpy as np
import pytest

import optlearn
from optlearn.core.traits import traits_of
from optlearn.problems.bbob.problem import bbob


@pytest.mark.parametrize(("dim", "instance"), [(2, 1), (5, 73)])
def test_values_and_optima_are_those_of_the_suite(dim, instance):
    points = np.random.default_rng(dim).uniform(-5, 5, (4, dim))
    points.flags.writeable = False
    for official in cocoex.Suite("bbob", f"instances: {instance}", f"dimensions: {dim}"):
        problem = bbob(official.id_function, dim, instance)
        assert problem.value(points).tolist() == [official(x) for x in points.copy()]
        best = cocoex.BareProblem("bbob", official.id_function, dim, instance).best_parameter()
        assert official(best) == pytest.approx(problem.optimum, abs=1e-9)
        assert official.final_target_hit


def test_an_experiment_takes_fifteen_instances():
    assert len(set(traits_of(bbob).axes["instance"])) == 15


def test_it_runs_after_pickling():
    problem = pickle.loads(pickle.dumps(bbob(1, 5, 2)))
    result = optlearn.minimize(problem, "random", budget=100)
    assert result.fun == problem.value(result.x)[0] > problem.optimum
