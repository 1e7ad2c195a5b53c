"""What IF-ABC, SGDE and CMA-ES have in common, and the rules of the two simpler ones."""

import numpy as np
import pytest
from cmaes import CMA
from hypothesis import given
from hypothesis import strategies as st

from optlearn.core.errors import InputError
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Solver
from optlearn.core.problem import Problem
from optlearn.core.stop import EndOfRun, Stop
from optlearn.optimizers.population.bee_colony import IFABC
from optlearn.optimizers.population.cmaes import CMAES, Strategy
from optlearn.optimizers.population.sgde import SGDE
from optlearn.problems.cec17.problem import fresh_instance
from optlearn.problems.protein.problem import protein

each_method = pytest.mark.parametrize("method", [IFABC(), SGDE(), CMAES()], ids=lambda m: m.label)


class Batched(Problem):
    has_gradient = False

    def __init__(self, function, dim, bounded=True):
        super().__init__([(-1, 3)] * dim)
        self._function, self.bounded = function, bounded

    def _value(self, points):
        return self._function(points)


class Recorder(Objective):
    """Keeps the batches as they were asked for, before the objective clips them."""

    def __init__(self, problem, budget):
        super().__init__(problem, Stop(budget=budget), np.zeros(problem.dim))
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
    with pytest.raises(EndOfRun), np.errstate(all="ignore"):
        method.minimize(objective, np.random.default_rng(0), starts)
    return objective


@each_method
@given(dim=st.integers(1, 6), budget=st.integers(1, 300))
def test_any_budget_is_spent_exactly_and_inside_the_box(method, dim, budget):
    objective = record(method, Batched(lambda x: sphere(x - 5), dim), budget)
    points = np.vstack(objective.batches)
    assert objective.values == budget
    assert -1 <= points.min() <= points.max() <= 3


@each_method
def test_a_minimum_in_a_corner_is_found(method):
    objective = record(method, Batched(lambda x: x.sum(axis=1), 3), 3000)
    assert objective.best_value == pytest.approx(-3, abs=1e-6)


@each_method
def test_a_box_that_is_only_a_hint_is_left(method):
    objective = record(method, Batched(lambda x: sphere(x - 4), 2, bounded=False), 2000)
    assert objective.best_point.min() > 3.5


@each_method
def test_a_function_with_no_floor_does_no_harm(method):
    objective = record(method, Batched(lambda x: x.sum(axis=1), 2, bounded=False), 6000)
    assert objective.best_value < -2


@each_method
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e300])
def test_bad_values_on_most_of_the_box_are_survived(method, bad):
    problem = Batched(lambda x: np.where(x[:, 0] > 0.2, bad, sphere(x)), 3)
    assert record(method, problem, 2000).best_value < 1e-2


@each_method
@pytest.mark.parametrize("level", [0.0, np.inf])
def test_a_flat_function_spends_the_budget(method, level):
    assert record(method, Batched(lambda x: flat(x) + level, 2), 3000).values == 3000


@each_method
def test_starts_lead_the_first_population(method):
    starts = np.linspace(0, 1, 15 * 4).reshape(15, 4)
    first = record(method, Batched(sphere, 4), 50, starts).batches[0]
    np.testing.assert_array_equal(first[:15], starts)


@pytest.mark.parametrize("method", [IFABC(population=10**5), SGDE(), CMAES()])
def test_too_large_a_state_is_refused_at_once(method):
    objective = Recorder(Batched(sphere, 5000), 100)
    with pytest.raises(InputError, match=f"{method.label}.*GB"):
        method.minimize(objective, np.random.default_rng(0))
    assert not objective.batches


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


def test_a_strategy_is_the_librarys_in_the_units_of_the_box():
    objective, centre = Recorder(Batched(sphere, 3, bounded=False), 1000), np.ones(3)
    strategy = Strategy(objective, np.random.default_rng(0), centre, 0.25, 8)
    seed = int(np.random.default_rng(0).integers(2**32))
    library = CMA(centre, 0.25 * 4, seed=seed, population_size=8)
    for _ in range(5):
        expected = np.array([library.ask() for _ in range(8)])
        library.tell(list(zip(expected, sphere(expected), strict=True)))
        np.testing.assert_allclose(strategy.advance()[0], expected, atol=1e-9)


def test_cmaes_solves_the_bent_cigar():
    outcome = Solver(CMAES(), Stop(budget=10_000, gap=1e-8)).solve(fresh_instance(1, 10, seed=0))
    assert outcome.stop == "gap"


def test_cmaes_doubles_its_population_at_each_restart():
    batches = record(CMAES(population=6), Batched(sphere, 2), 3000).batches
    assert list(dict.fromkeys(map(len, batches)))[:3] == [6, 12, 24]
