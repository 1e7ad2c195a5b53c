import pickle

import numpy as np
import pytest

import optlearn
from optlearn.base.errors import InputError
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.steps import Step, Steps
from optlearn.core.stop import Stop
from optlearn.report.analysis.steps import steps_of
from tests.optimizers.everyone import create, runnable_optimizers

OURS = [name for name in runnable_optimizers() if not OPTIMIZERS.traits(name).libraries]


def bowl(dim=3, **settings):
    return optlearn.from_function(
        lambda x: x @ x, [(-4, 6)] * dim, gradient=lambda x: 2 * x, **settings
    )


def recorded(optimizer, problem, **stop):
    return Solver(optimizer, Stop(**stop), records=True).solve(problem).artifacts


class Walker:
    def __init__(self, **own):
        self.own = own

    def minimize(self, objective, rng):
        while True:
            points = np.array([[1.0, 0, 0], [3, 0, 0]]) / (objective.account.iterations + 1)
            objective.value(points)
            objective.end_iteration(population=points, **self.own)


@pytest.mark.parametrize("name", OURS)
def test_recording_changes_no_result(name):
    problem = optlearn.problem("cec17", function=4, dim=10)
    stop = Stop(budget=30 if name in ("surrogate", "bayesian") else 1500)
    plain, kept = (Solver(create(name), stop, records=on).solve(problem) for on in (False, True))
    assert (kept.best, kept.cost, kept.iterations) == (plain.best, plain.cost, plain.iterations)
    assert (kept.point == plain.point).all()
    assert "steps" not in plain.artifacts
    assert ("steps" in kept.artifacts) == (plain.iterations > 0)


def test_a_decreasing_step_is_recorded_as_its_closed_form_says():
    method = OPTIMIZERS.create("steepest_descent", line_search="decreasing", step=0.01)
    steps = steps_of(recorded(method, bowl(start=[2, 0, 0]), iterations=5, budget=100))
    points = np.stack(steps["x"])[:, 0]
    rates = 0.01 / (1 + 0.01 * np.arange(5))
    assert list(points) == pytest.approx(2 * np.cumprod(1 - 2 * rates))
    assert list(steps["value"]) == pytest.approx(points**2)
    assert list(steps["gradient_norm"]) == pytest.approx(2 * points)
    assert list(steps["step_length"]) == pytest.approx(-np.diff([2, *points]))


def test_a_plug_in_records_its_population_and_its_own_numbers():
    steps = steps_of(recorded(Walker(heat=7), bowl(), iterations=4, budget=100))
    assert list(steps["spread"]) == pytest.approx([1, 1 / 2, 1 / 3, 1 / 4])
    assert list(steps["cost"]) == [2, 4, 6, 8]
    assert list(steps["heat"]) == [7] * 4
    assert steps["population"][1].tolist() == [[0.5, 0, 0], [1.5, 0, 0]]
    with pytest.raises(InputError, match="'heat' is not one"):
        recorded(Walker(heat="high"), bowl(), budget=100)


def test_a_million_iterations_keep_under_five_megabytes():
    """At the largest size that keeps points. Only a step that is due costs room."""
    point = np.zeros(100)
    steps = Steps(bowl(100), point)
    for iteration in np.unique(np.geomspace(1, 10**6, 20_000).round().astype(int)):
        steps.add(Step(iteration, iteration, 1.0, 1.0, 1.0, point, np.ones((50, 100)), {}))
    kept = steps.artifacts()
    iterations = steps_of(kept)["iteration"]
    assert list(iterations[:100]) == list(range(1, 101))
    assert iterations.iloc[-1] == 10**6
    assert len(iterations) < 1200
    assert len(pickle.dumps(kept)) < 5e6
