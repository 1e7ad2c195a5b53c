import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.population.sgde import SGDE, Surrogate, build_trials
from optlearn.optimizers.population.sgde_genes import DONORS, GenePool, express
from optlearn.optimizers.population.shade import LSHADE
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.problem import CecFunction

seeds = st.integers(0, 2**32)


def test_the_surrogate_passes_through_the_ranks_of_its_window():
    points = np.random.default_rng(0).normal(size=(7, 30))
    surrogate = Surrogate(window=5, widths=np.ones(30))
    surrogate.remember(points[:4], np.array([0, 1, np.inf, 1e30]))
    surrogate.remember(points[4:], np.array([-2.0, 7, 7]))
    np.testing.assert_allclose(surrogate.predict_ranks(points[2:]), [4, 3, 0, 1, 1], atol=1e-4)


def test_the_surrogate_ignores_the_units_of_each_variable():
    rng, widths = np.random.default_rng(0), np.array([1e-6, 1, 1e6])
    (points, candidates), values = rng.random((2, 20, 3)), rng.random(20)
    plain, scaled = Surrogate(20, np.ones(3)), Surrogate(20, widths)
    plain.remember(points, values)
    scaled.remember((points + 7) * widths, values)
    expected = plain.predict_ranks(candidates)
    np.testing.assert_allclose(scaled.predict_ranks((candidates + 7) * widths), expected, atol=1e-3)


def test_a_gene_is_read_level_by_level():
    gene = ("-", "+", "mean", "best-parent", "r1-r2", "r2-r3", "r3-r4")
    parent, best, _, r1, r2, r3, r4 = np.eye(len(DONORS))
    expected = ((best - parent) + (r1 - r2)) - ((r2 - r3) + (r3 - r4)) / 2
    np.testing.assert_array_equal(express(gene), expected)
    np.testing.assert_array_equal(express(gene[4:]), r1 - r2)


@given(seeds)
def test_breeding_keeps_the_pool_varied_and_spares_what_works(seed):
    pool = GenePool(8, np.random.default_rng(seed))
    founders = dict(pool.members)
    for _ in range(30):
        pool.reward(np.array([3, 3]), np.array([1.0, np.inf]))
        pool.breed()
    assert pool.members[3] == founders[3]
    assert pool.members != founders
    assert len({(each.gene[0], *express(each.gene[1:])) for each in pool.members.values()}) == 8
    np.testing.assert_allclose(pool.weights.sum(axis=1), 1)  # so a shift moves mutants with it


@given(seeds, st.integers(5, 9), st.integers(1, 20))
def test_trials_follow_the_rules_of_differential_evolution(seed, size, dim):
    rng = np.random.default_rng(seed)
    points, circle, pool = rng.random((size, dim)), rng.permutation(size), GenePool(3, rng)
    coins = rng.integers(2**16, size=(size, 3, dim + 1), dtype=np.uint16)
    trials, elite, walls = np.empty((size, 3, dim)), np.array([2, 4]), np.tile([[0.0], [1.0]], dim)
    build_trials(trials, points, elite, circle, pool.weights, pool.rates, coins, walls)
    for place, parent in enumerate(circle):
        donors = points[[parent, 2, elite[place % 2], *np.roll(circle, -place)[1:5]]]
        own, mutants = points[parent], pool.weights @ donors
        mutants = np.select([mutants < 0, mutants > 1], [own / 2, (own + 1) / 2], mutants)
        crossed = coins[parent, :, :dim] / 2**16 < pool.rates[:, None]
        crossed[range(3), coins[parent, :, dim] % dim] = True
        np.testing.assert_allclose(trials[parent], np.where(crossed, mutants, own), atol=1e-12)


@pytest.mark.parametrize("rival", [LSHADE(), SGDE(trials=1)], ids=["L-SHADE", "no choice"])
def test_it_beats_plain_differential_evolution_on_a_small_budget(rival):
    def typical_error(method):
        runs = [Solver(method, Stop(budget=1500), seed=seed) for seed in range(5)]
        return np.median([run.solve(CecFunction(CEC17, 1, 10, seed=5)).gap for run in runs])

    assert typical_error(SGDE()) < typical_error(rival) / 10
