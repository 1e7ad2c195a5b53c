import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from optlearn.base.errors import InputError
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.space import Space
from optlearn.core.stop import Stop
from optlearn.optimizers.population.base import shares
from optlearn.optimizers.population.binary import BitGrid, distinct, sample_codes
from optlearn.optimizers.population.genetic import one_point, roulette, tournament
from optlearn.optimizers.population.gravitational import accelerate

GAS = [
    ("ga", {"encoding": encoding, "selection": selection, "crossover": crossover})
    for encoding in ("binary", "real")
    for selection in ("tournament", "roulette")
    for crossover in ("one_point", "uniform")
]
METHODS = [*GAS, ("pbil", {}), ("gsa", {}), ("random", {})]
each_method = pytest.mark.parametrize(("name", "settings"), METHODS, ids=str)


class Sphere(Problem):
    def __init__(self, dim, height=1.0):
        super().__init__([(-50, 50)] * dim)
        self.height, self.batches = height, []

    def evaluate(self, points, gradient=False):
        self.batches.append(points.copy())
        return Evaluations(points, self.height * np.sum((points - 10) ** 2, axis=1))


def solve(name, settings, problem, **stop):
    return Solver(OPTIMIZERS.create(name, **settings), Stop(**stop)).solve(problem)


def bits_of(codes, bits):
    return ((codes[..., None] >> np.arange(bits)[::-1]) & 1).reshape(len(codes), -1)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("name", "settings"), METHODS[:-1], ids=str)
def test_each_method_beats_random_search(name, settings):
    blind = solve("random", {}, Sphere(8), iterations=150)
    assert solve(name, settings, Sphere(8), iterations=150).best < blind.best / 2


@each_method
@pytest.mark.parametrize(("dim", "height", "size"), [(3, 0.0, 8), (3, 1.0, 7), (1, 1.0, 2)])
def test_equal_values_an_odd_population_and_one_parameter(name, settings, dim, height, size):
    problem = Sphere(dim, height)
    outcome = solve(name, {**settings, "population": size}, problem, iterations=20)
    assert [batch.shape for batch in problem.batches] == [(size, dim)] * 20 or name == "pbil"
    assert outcome.iterations == len(problem.batches) == 20
    assert np.isfinite(np.concatenate(problem.batches)).all()


@each_method
@pytest.mark.parametrize("budget", [10, 105])
def test_a_budget_that_splits_a_generation_is_spent_exactly(name, settings, budget):
    problem = Sphere(3)
    outcome = solve(name, {**settings, "population": 50}, problem, budget=budget)
    assert (outcome.stop, sum(map(len, problem.batches))) == ("budget", budget)


@each_method
def test_a_start_is_evaluated_as_given(name, settings):
    problem = Sphere(2)
    problem.space.start = np.array([np.pi, 0.1])
    solve(name, settings, problem, iterations=2)
    assert problem.batches[0][0].tolist() == [np.pi, 0.1]


@each_method
def test_a_population_too_large_for_memory_is_refused(name, settings):
    with pytest.raises(InputError, match="smaller population"):
        solve(name, {**settings, "population": 10**9}, Sphere(3), budget=10)


@given(st.integers(1, 32), st.floats(0, 1))
def test_codes_run_from_wall_to_wall_and_survive_a_round_trip(bits, fraction):
    grid, top = BitGrid(np.array([[-3.0, 5.0]]), bits), 2**bits - 1
    codes = np.array([[0], [round(fraction * top)], [top]], dtype=np.uint32)
    assert grid.decode(codes) == pytest.approx(-3 + 8 * (codes / top))
    assert np.array_equal(grid.encode(grid.decode(codes)), codes)


def test_sampled_bits_are_independent_and_have_their_chances(rng):
    chances = rng.uniform(0.05, 0.95, (2, 32))
    chances[0, :2] = 1, 0
    bits = bits_of(sample_codes(chances, 20_000, rng), 32)
    assert bits.mean(axis=0) == pytest.approx(chances.ravel(), abs=0.015)
    assert (bits[:, :2] == [1, 0]).all()
    neighbours = np.hstack([bits[1:, 2:], bits[:-1, 2:]])
    assert np.corrcoef(neighbours.T) == pytest.approx(np.eye(124), abs=0.035)


def test_distinct_rows_keep_their_order():
    codes = np.array([[7, 0], [0, 0], [7, 0], [0, 7], [0, 0]], dtype=np.uint32)
    assert distinct(codes).tolist() == [[7, 0], [0, 0], [0, 7]]


def test_pbil_moves_its_chances_towards_the_best_sample():
    problem = Sphere(16)
    settings = {"population": 3000, "bits": 1, "rate": 0.2, "mutation_chance": 0}
    solve("pbil", settings, problem, iterations=2)
    first, second = problem.batches
    best = first[np.sum((first - 10) ** 2, axis=1).argmin()]
    assert (second > 0).mean(axis=0) == pytest.approx(0.4 + 0.2 * (best > 0), abs=0.035)


def test_pbil_pays_once_for_copies_and_only_mutation_makes_more():
    assert solve("pbil", {"rate": 1, "mutation_chance": 0}, Sphere(3), iterations=5).values == 104
    assert solve("pbil", {"rate": 1, "mutation_chance": 1}, Sphere(3), iterations=5).values > 300


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 3, 4], [0.75, 0.25, 0]),
        ([2, 2], [0.5, 0.5]),
        ([np.inf, np.inf], [0.5, 0.5]),
        ([1, np.inf, 3, 4], [0.75, 0, 0.25, 0]),
        ([np.inf, 5], [0, 1]),
        ([-np.inf, 5], [1, 0]),
    ],
)
def test_shares(values, expected):
    assert shares(np.array(values, dtype=float)) == pytest.approx(expected)


def test_selection_has_the_textbook_frequencies(rng):
    values = np.tile([0.0, 1.0, 2.0], 5000)
    spun, won = roulette(values, rng), tournament(values, 2, rng)
    assert np.bincount(spun % 3) / 15_000 == pytest.approx([2 / 3, 1 / 3], abs=0.015)
    assert np.bincount(won % 3) / 15_000 == pytest.approx([5 / 9, 3 / 9, 1 / 9], abs=0.015)


def test_one_point_crossover_cuts_between_any_two_bits(rng):
    masks = {tuple(row) for row in bits_of(one_point(500, 3, 4, rng), 4)}
    assert masks == {(0,) * cut + (1,) * (12 - cut) for cut in range(1, 12)}


@pytest.mark.parametrize("chance", [0, 1])
def test_crossover_happens_at_its_chance_and_invents_no_coordinate(chance):
    problem = Sphere(6)
    settings = {"encoding": "real", "crossover_chance": chance, "mutation_chance": 0}
    solve("ga", settings, problem, iterations=2)
    parents, children = problem.batches
    assert np.isin(children, parents).all()
    copies = np.mean([child in parents.tolist() for child in children.tolist()])
    assert copies == pytest.approx(1 - chance, abs=0.1)


def test_gaussian_mutation_takes_a_variance():
    problem = Sphere(4000)
    settings = {"encoding": "real", "population": 2, "crossover_chance": 0, "variance": 1e-4}
    solve("ga", {**settings, "mutation_chance": 0.5}, problem, iterations=2)
    parents, children = problem.batches
    change = min(children[0] - parents, key=np.linalg.norm)
    assert np.mean(change != 0) == pytest.approx(0.5, abs=0.03)
    assert change[change != 0].var() == pytest.approx(1e-4, rel=0.1)


@pytest.mark.parametrize("natural", [False, True])
def test_gravity_is_absolute_only_in_natural_units(natural):
    wide, narrow = Sphere(3), Sphere(3)
    wide.space = Space(1000 * wide.bounds, natural_units=natural)
    for problem in (wide, narrow):
        solve("gsa", {"decay": 0, "gravity": 1}, problem, iterations=2)
    far, near = (np.abs(np.diff(each.batches, axis=0)).mean() for each in (wide, narrow))
    assert far / near == pytest.approx(1 if natural else 1000, rel=0.3)


def test_gsa_accelerates_as_algorithm_17_does(rng):
    bodies, pulls, heaviest = rng.normal(size=(2, 5)), np.array([0, 1, 2, 3, 4.0]), [2, 3, 4]
    ours, literal = np.full((2000, 2, 5), 1.5), 1.5 * rng.random((2000, 2, 5))
    for velocities in ours:
        accelerate(velocities, bodies, pulls, np.array(heaviest), int(rng.integers(2**32)))
    for i in range(5):
        for b in set(heaviest) - {i}:
            gap = bodies[:, b] - bodies[:, i]
            literal[:, :, i] += rng.random((2000, 2)) * pulls[b] * gap / np.linalg.norm(gap)
    assert stats.ks_2samp(ours, literal).pvalue.min() > 1e-3


@pytest.mark.parametrize("stop", [{"iterations": 300}, {"budget": 30_000}])
def test_gravity_fades_over_the_length_of_the_run(stop):
    assert solve("gsa", {}, Sphere(5), **stop).best < 1e-12
