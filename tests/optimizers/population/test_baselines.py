"""What the population methods outside the thesis have in common, and the rules of IF-ABC."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optlearn.base.errors import InputError
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.core.outline import Outline
from optlearn.core.problem import Problem
from optlearn.core.run import Solver
from optlearn.core.space import Space
from optlearn.core.stop import EndOfRun, Stop
from optlearn.optimizers.population.bee_colony import IFABC
from optlearn.optimizers.population.cmaes import CMAES
from optlearn.optimizers.population.differential import DifferentialEvolution
from optlearn.optimizers.population.sgde import SGDE
from optlearn.optimizers.population.shade import JSO, LSHADE
from optlearn.optimizers.population.success_rate import LSRTDE, RDEx
from optlearn.optimizers.population.swarm import ParticleSwarm
from optlearn.problems.protein.problem import protein

SEEDABLE = [IFABC(), SGDE(), LSHADE(), JSO()]
METHODS = [
    *SEEDABLE,
    LSRTDE(),
    RDEx(),
    CMAES(),
    CMAES(restarts="bipop"),
    DifferentialEvolution(),
    ParticleSwarm(),
]
each_method = pytest.mark.parametrize("method", METHODS, ids=lambda each: each.label)


class Batched(Problem):
    def __init__(self, function, dim, bounded=True):
        super().__init__(Space([(-1, 3)] * dim, bounded=bounded))
        self._function = function

    def evaluate(self, points, gradient=False):
        return Evaluations(points, self._function(points))


class Recorder(Objective):
    """Keeps the batches as they were asked for, before the objective clips them."""

    def __init__(self, problem, budget):
        start = np.zeros(problem.dim) if problem.space.start is None else problem.space.start
        super().__init__(problem, Stop(budget=budget), start)
        self.batches = []

    def value(self, points):
        self.batches.append(points.copy())
        return super().value(points)


def sphere(points):
    return (points**2).sum(axis=1)


def flat(points):
    return np.zeros(len(points))


def record(method, problem, budget, starts=None):
    objective = Recorder(problem, budget)
    if starts is not None:
        objective.begin_at(starts)
    with pytest.raises(EndOfRun), np.errstate(all="ignore"):
        method.minimize(objective, np.random.default_rng(0))
    return objective


@given(method=st.sampled_from(METHODS), dim=st.integers(1, 6), budget=st.integers(1, 300))
@settings(max_examples=60)
def test_any_budget_is_spent_exactly_and_inside_the_box(method, dim, budget):
    objective = record(method, Batched(lambda x: sphere(x - 5), dim), budget)
    points = np.vstack(objective.batches)
    assert objective.account.values == budget
    assert -1 <= points.min() <= points.max() <= 3


@each_method
def test_a_minimum_in_a_corner_is_found(method):
    objective = record(method, Batched(lambda x: x.sum(axis=1), 3), 3000)
    assert objective.best.value == pytest.approx(-3, abs=1e-6)


@each_method
def test_a_box_that_is_only_a_hint_is_left(method):
    objective = record(method, Batched(lambda x: sphere(x - 4), 2, bounded=False), 2000)
    assert objective.best.point.min() > 3.5


@each_method
def test_a_function_with_no_floor_does_no_harm(method):
    objective = record(method, Batched(lambda x: x.sum(axis=1), 2, bounded=False), 6000)
    assert objective.best.value < -2


@each_method
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e300])
def test_bad_values_on_most_of_the_box_are_survived(method, bad):
    problem = Batched(lambda x: np.where(x[:, 0] > 0.2, bad, sphere(x)), 3)
    assert record(method, problem, 2000).best.value < 1e-2


@each_method
@pytest.mark.parametrize("level", [0.0, np.inf])
def test_a_flat_function_spends_the_budget(method, level):
    assert record(method, Batched(lambda x: flat(x) + level, 2), 3000).account.values == 3000


@pytest.mark.parametrize("method", SEEDABLE, ids=lambda each: each.label)
def test_starts_lead_the_first_population(method):
    starts = np.linspace(0, 1, 15 * 4).reshape(15, 4)
    first = record(method, Batched(sphere, 4), 50, starts).batches[0]
    np.testing.assert_array_equal(first[:15], starts)


@each_method
def test_the_problems_start_is_evaluated_first(method):
    problem = Batched(flat, 2).started_at([0.25, 2.0])
    points = np.vstack(record(method, problem, 500).batches)
    assert points[0].tolist() == [0.25, 2.0]


@each_method
def test_too_large_a_state_is_refused_before_any_run(method):
    method.needs.check_problem(Outline(500))
    with pytest.raises(InputError, match="GB"):
        method.needs.check_problem(Outline(10**6))


def test_ifabc_widens_its_moves_while_it_fails_and_then_starts_again():
    dim, size = 4, 200
    start, *batches = record(IFABC(size), Batched(flat, dim, bounded=False), 12 * size).batches
    for counter in range(1, dim + 1):
        employed, onlookers = (batch - start for batch in batches[2 * counter - 2 : 2 * counter])
        assert ((employed != 0).sum(axis=1) == counter).all()
        assert ((onlookers != 0).sum(axis=1) == 1).all()
        # Two uniform coordinates lie a third of the width apart, and the mean of |u| is a half.
        shrinking = 10 ** (-(counter - 1) / (dim - 1))
        assert abs(onlookers).sum() / size == pytest.approx(shrinking * 4 / 6, rel=0.2)
    scouts, employed = batches[2 * dim : 2 * dim + 2]
    assert (scouts != start).all()
    assert ((employed != scouts).sum(axis=1) == 1).all()


def test_ifabc_does_as_well_as_published_on_the_fibonacci_chain():
    """Li, Li and Gong (2014) report means of -1.4 to -1.8 after 1,000 cycles."""
    runs = [Solver(IFABC(), Stop(iterations=1000), seed=seed) for seed in range(6)]
    assert -2.4 < np.mean([run.solve(protein("F13")).best for run in runs]) < -1.4
