"""What every registered optimizer owes its users, on each kind of problem."""

from functools import cache

import numpy as np
import pytest

from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.registry import PROBLEMS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.learning.training import load_dataset, training_problem
from tests.optimizers.everyone import create, runnable_optimizers

BUDGET = 405
NAMES = runnable_optimizers()
# These take up to milliseconds an evaluation.
SHORT_BUDGETS = {"optuna": 55, "nevergrad": 105, "surrogate": 45, "bayesian": 18}

pytestmark = pytest.mark.parametrize("name", NAMES)


@cache
def real_problem(kind):
    if kind == "supervised":
        model = Spec("mlp", {"hidden": 2})
        return training_problem(load_dataset(Spec("xor")), 0, model, Spec("mse"), Instance())
    settings = {"cec17": {"function": 5, "dim": 10}, "protein": {"sequence": "ABBABBAB"}}
    return PROBLEMS.create(kind, **settings[kind])


class Watched(Problem):
    """A bowl, centred outside the box, that logs its points and is NaN left of `edge`."""

    has_gradient = True

    def __init__(self, edge=-np.inf):
        super().__init__([(-5, 5), (1, 2), (-300, -100)])
        self.edge, self.seen = edge, []

    def evaluate(self, points, gradient=False):
        self.seen.extend(points.copy())
        offsets = np.where(points[:, :1] < self.edge, np.nan, points - 3)
        return Evaluations(points, np.sum(offsets**2, axis=1), gradients=2 * offsets)


def solve(name, problem, budget=BUDGET, run=0):
    budget = min(budget, SHORT_BUDGETS.get(name, budget))
    optimizer = create(name)
    return Solver(optimizer, Stop(budget=budget), seed=run, instance=Instance(0, run)).solve(
        problem
    )


def inside(points, problem):
    low, high = problem.bounds.T
    return bool(np.all((low <= points) & (points <= high)))


@pytest.mark.parametrize("kind", ["supervised", "cec17", "protein"])
def test_a_run_keeps_to_budget_and_box_and_repeats(name, kind):
    problem = real_problem(kind)
    outcome, again, other = (solve(name, problem, run=run) for run in (0, 0, 1))
    assert outcome.values + outcome.gradients == outcome.cost <= BUDGET
    assert inside(outcome.point, problem) or not problem.space.bounded
    assert problem.value(outcome.point)[0] == pytest.approx(outcome.best, rel=1e-9, abs=1e-12)
    assert np.array_equal(again.point, outcome.point)
    assert np.array_equal(again.trace, outcome.trace)
    if "discarded_best" in outcome.notes:  # the straight chain is the same in every run
        assert other.notes.get("discarded_best") != outcome.notes["discarded_best"]
    else:
        assert not np.array_equal(other.point, outcome.point)


@pytest.mark.parametrize("budget", [10, 105])
def test_every_evaluation_is_charged_and_in_the_box(name, budget):
    problem = Watched()
    outcome = solve(name, problem, budget)
    evaluated = np.array(problem.seen)
    assert len(evaluated) == outcome.values <= outcome.cost <= budget
    assert inside(evaluated, problem)
    assert outcome.best == problem.value(evaluated).min()
    assert outcome.stop in {"budget", "converged", "stalled"}


@pytest.mark.parametrize("run", range(3))
def test_nan_on_half_the_box_is_never_the_best(name, run):
    problem = Watched(edge=0.0)
    outcome = solve(name, problem, run=run)
    assert inside(np.array(problem.seen), problem)
    assert outcome.best == problem.value(outcome.point)[0] < np.inf


def test_nan_everywhere_fails_the_run(name):
    problem = Watched(edge=np.inf)
    with pytest.raises(InputError, match="NaN"):
        solve(name, problem)
    assert inside(np.array(problem.seen), problem)
