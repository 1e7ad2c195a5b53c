import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optlearn.core.objective import Objective
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.population import cmaes
from optlearn.optimizers.population.cmaes import CMAES
from optlearn.optimizers.population.gaussian import Gaussian, mirrored
from optlearn.problems.function.problem import from_function
from tests.optimizers.mixed import mixed_ellipsoid


def ellipsoid(points):
    return points.cumsum(axis=-1) ** 2 @ np.logspace(0, 4, points.shape[-1])


def objective_of(function, bounds, budget=10**6):
    problem = from_function(function, bounds, batch=True)
    return Objective(problem, Stop(budget=budget), np.zeros(problem.dim))


@pytest.mark.parametrize(("dim", "size"), [(2, 6), (5, 9), (8, 40)])
def test_updates_are_those_of_the_cmaes_library(dim, size):
    library = pytest.importorskip("cmaes").CMA(np.ones(dim), 0.5, population_size=size)
    objective = objective_of(ellipsoid, [(-50, 50)] * dim)
    ours = Gaussian(objective, np.random.default_rng(0), np.ones(dim), 0.005, size)
    for generation in range(4):
        library.tell(list(zip(*ours.advance(), strict=True)))
        np.testing.assert_allclose(ours.mean, library.mean, atol=1e-9)
        np.testing.assert_allclose(ours.covariance, library._C, atol=1e-6)
        # Once the covariance has left the identity, the two roots of it differ by a rotation.
        assert 100 * ours.sigma == pytest.approx(library._sigma, rel=0.1 if generation else 1e-9)
        library._sigma = 100 * ours.sigma


def test_it_needs_as_many_evaluations_as_the_library():
    def library_cost(seed):
        library = pytest.importorskip("cmaes").CMA(np.ones(5), 2.0, seed=seed)
        while True:
            points = np.array([library.ask() for _ in range(8)])
            library.tell(list(zip(points, ellipsoid(points), strict=True)))
            if ellipsoid(points).min() < 1e-8:
                break
        return 8 * library.generation

    problem = from_function(ellipsoid, [(-50, 50)] * 5, batch=True, optimum=0, start=np.ones(5))
    solvers = [Solver(CMAES(0.02), Stop(budget=9999, gap=1e-8), seed=seed) for seed in range(6)]
    ours = np.mean([solver.solve(problem).cost for solver in solvers])
    assert ours == pytest.approx(np.mean([library_cost(seed) for seed in range(6)]), rel=0.25)


@pytest.mark.parametrize(("scale", "height"), [(1, 1), (1e-6, 1e-18), (1e9, 1e18)])
def test_a_run_ends_only_when_it_has_converged_whatever_the_units(scale, height):
    units = np.array([scale, 1, 1 / scale])
    objective = objective_of(lambda x: height * ellipsoid(x / units), np.outer(units, [-1, 2]))
    gaussian = Gaussian(objective, np.random.default_rng(0), units, 0.2, 7)
    while not gaussian.has_ended:
        gaussian.advance()
    assert objective.best.value / height < 1e-18
    assert objective.cost < 5000


@given(st.floats(-100, 100))
def test_mirroring_folds_a_line_between_two_walls_or_at_one(x):
    walls = np.array([[1, 1, -np.inf, -np.inf], [3, np.inf, 3, np.inf]])
    expected = [3 - abs((x - 1) % 4 - 2), 1 + abs(x - 1), 3 - abs(3 - x), x]
    assert mirrored(np.full((1, 4), x), walls)[0] == pytest.approx(expected, abs=1e-12)


def test_an_open_side_is_searched_far_beyond_the_start():
    problem = from_function(lambda x: (x[0] / 1e6 - 1) ** 2 + x[1], [(0, None)] * 2, start=[1, 1])
    point = Solver(CMAES(), Stop(budget=4000)).solve(problem).point
    assert point == pytest.approx([1e6, 0], rel=1e-3, abs=1e-6)


def runs_of(settings, monkeypatch):
    """The size, first step and cost of each finished run."""
    objective, starts = objective_of(lambda x: np.floor(ellipsoid(x)), [(-1, 2)] * 2), []

    def note(objective, rng, mean, sigma, size, active):
        starts.append((size, sigma, objective.cost - size))
        return Gaussian(objective, rng, mean, sigma, size, active)

    monkeypatch.setattr(cmaes, "Gaussian", note)
    with objective.share(8000) as share:
        settings.minimize(share, np.random.default_rng(0))
    assert objective.cost == 8000
    sizes, sigmas, costs = np.transpose(starts)
    return sizes[:-1], sigmas[:-1], np.diff(costs)


def test_ipop_doubles_its_population_at_each_restart(monkeypatch):
    assert runs_of(CMAES(population=6), monkeypatch)[0][:4].tolist() == [6, 12, 24, 48]


def test_bipop_gives_small_runs_as_much_as_large_ones(monkeypatch):
    sizes, sigmas, costs = runs_of(CMAES(population=6, restarts="bipop"), monkeypatch)
    is_large = sigmas == 0.2
    assert sizes[is_large][:4].tolist() == [6, 12, 24, 48]
    assert ((sigmas >= 0.002) & (sigmas <= 0.2)).all()
    assert (sizes[~is_large] <= np.maximum.accumulate(sizes)[~is_large] / 2).all()
    lead = np.where(is_large, costs, -costs)[1:].cumsum()
    assert ((lead[:-1] <= 0) == is_large[2:]).all()


def test_another_optimizer_can_give_the_mean_and_the_step():
    objective = objective_of(ellipsoid, [(-1, 2)] * 3)
    with objective.share(7) as share:
        share.begin_at(np.ones((1, 3)))
        CMAES(sigma=1e-6).minimize(share, np.random.default_rng(0))
    assert objective.best.point == pytest.approx(np.ones(3), abs=1e-4)


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_one_run_finds_the_integers_of_a_mixed_ellipsoid(scale):
    problem = mixed_ellipsoid(scale)
    runs = [Solver(CMAES(), Stop(budget=6000, gap=1e-8), seed=s).solve(problem) for s in range(3)]
    assert np.median([run.best for run in runs]) <= 1e-8
