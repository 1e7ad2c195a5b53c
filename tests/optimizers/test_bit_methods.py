"""The optimizers on binary variables."""

import warnings

import numpy as np
import pytest
import scipy.stats
from scipy.optimize import milp

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import EndOfRun, Stop
from optlearn.optimizers.bits.annealing import Annealing

NEVERGRAD = {"name": "nevergrad", "algorithm": "DiscreteOnePlusOne"}


def bits(size):
    return {"on": {"type": "binary", "size": size}}


def designs_of(method, size, budget, value=lambda on: 0.0, **arguments):
    seen = []

    def function(on):
        seen.append(on)
        return value(on)

    optlearn.minimize(function, bounds=bits(size), method=method, budget=budget, **arguments)
    return np.array(seen)


@pytest.mark.parametrize("heavy_tailed", [False, True])
def test_one_plus_one_flips_as_many_bits_as_its_law_says(heavy_tailed):
    seen = designs_of({"name": "one_plus_one", "heavy_tailed": heavy_tailed}, 40, 3000)
    flips = (seen[1:] != seen[:-1]).sum(axis=1)[:-2]  # the last may be the check for noise
    rates, counts = np.arange(1, 21 if heavy_tailed else 2)[:, None], np.arange(1, 41)
    law = scipy.stats.binom(40, rates / 40)
    chances = (rates**-1.5 * law.pmf(counts) / law.sf(0)).sum(axis=0) / (rates**-1.5).sum()
    for most in (1, 2, 3, 8):
        share = np.mean(flips[flips > 0] <= most)
        assert share == pytest.approx(chances[:most].sum(), abs=0.04)


def test_ga_flips_one_bit_of_a_child_whatever_the_size():
    method = {"name": "ga", "population": 200, "crossover_chance": 0}
    parents, children = np.split(designs_of(method, 300, 410)[:400], 2)
    flips = (children[:, None] != parents).sum(axis=2).min(axis=1)
    assert flips.mean() == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(
    ("method", "budget"),
    [
        ("one_plus_one", 2000),
        ("ga", 6000),
        ({"name": "ga", "encoding": "real"}, 6000),
        ("pbil", 6000),
        (NEVERGRAD, 900),
    ],
)
@pytest.mark.parametrize("others", [{}, {"gap": (0, 1), "ribs": {"values": [1, 2, 3]}}])
def test_hidden_bits_are_found_alone_and_beside_other_variables(method, budget, others):
    if method is NEVERGRAD:
        pytest.importorskip("nevergrad")
    hidden = np.arange(16) % 3 == 0

    def misses(on, gap=0, ribs=2):
        return np.sum(on != hidden) + 0.4 * gap + abs(ribs - 2)

    bounds = others | bits(16)
    result = optlearn.minimize(misses, bounds=bounds, method=method, budget=budget, target=0.5)
    assert result.variables["on"].tolist() == hidden.tolist()


def test_the_portfolio_tries_few_designs_all_and_then_ends():
    needle = np.arange(9) % 2
    seen = designs_of("portfolio", 9, 5000, lambda on: float((on != needle).any()))
    assert len(np.unique(seen, axis=0)) == 2**9 > len(seen) - 5


def test_the_portfolio_nears_a_knapsacks_optimum_in_any_units_and_repeats_no_design():
    rng = np.random.default_rng(0)
    weights = rng.uniform(1, 10, (2, 40))
    values, limits = weights.mean(axis=0) + rng.uniform(0, 5, 40), 0.4 * weights.sum(axis=1)
    exact = milp(-values, integrality=1, bounds=(0, 1), constraints=(weights, -np.inf, limits))

    def designs(budget, price=1.0, units=1.0):
        excess = {"inequalities": lambda on: units * (weights @ on - limits)}
        return designs_of("portfolio", 40, budget, lambda on: -price * (values @ on), **excess)

    seen = designs(1000)
    assert (seen[(seen @ weights.T <= limits).all(axis=1)] @ values).max() > -0.98 * exact.fun
    assert len(np.unique(seen, axis=0)) > len(seen) - 10
    assert np.array_equal(designs(100), designs(100, 2.0**-30, 2.0**20))


def test_the_portfolio_chooses_an_exact_number_of_bits_though_some_designs_fail():
    costs = np.random.default_rng(0).normal(size=40)
    result = optlearn.minimize(
        lambda on: np.nan if on[0] else costs @ on,
        bounds=bits(40),
        equalities=lambda on: on.sum() - 6.0,
        budget=1000,
    )
    assert result.fun == pytest.approx(np.sort(costs[1:])[:6].sum())


def test_annealing_takes_a_small_and_falling_share_of_uphill_moves():
    rng, tried, held = np.random.default_rng(0), [], []
    bonds = 1e-6 * rng.normal(size=(60, 60))
    problem = optlearn.from_function(
        lambda on: tried.append(on @ bonds @ on) or tried[-1], bits(60)
    )
    objective = Objective(problem, Stop(budget=2500), np.zeros(60))
    walk = Annealing(objective, rng)
    objective.on_iteration = lambda _: held.append((tried[-1], walk._outputs[0]))
    with pytest.raises(EndOfRun):
        walk.anneal(objective)
    trial, value = np.transpose(held)
    is_taken = (trial == value)[1:][trial[1:] > value[:-1]]
    early, late = np.array_split(is_taken, 2)
    assert 0.004 < late.mean() < 0.85 * early.mean() < 0.07


def test_the_portfolio_sets_reals_and_choices_beside_bits():
    hidden = np.arange(40) % 3 == 0

    def loss(on, gap, lid):
        return np.sum(on != hidden) + (gap - on.mean()) ** 2 + (lid != "tin")

    bounds = bits(40) | {"gap": (-5, 5), "lid": {"choices": ["none", "tin", "oak"]}}
    assert optlearn.minimize(loss, bounds=bounds, budget=1500, target=1e-9).fun <= 1e-9


def test_the_portfolio_finds_bits_through_noise():
    rng, hidden = np.random.default_rng(0), np.arange(40) % 2

    def misses(on):
        return (on != hidden).sum(axis=1) + rng.normal(0, 3, len(on))

    result = optlearn.minimize(misses, bounds=bits(40), batch=True, noisy=True, budget=3000)
    assert np.sum(result.x != hidden) <= 4


@pytest.mark.parametrize("size", [2, 40])
def test_residuals_may_depend_on_bits(size):
    hidden = np.arange(size) % 2

    def residuals(on, gain):
        return np.append(on - hidden, [gain - 1, gain - 3])

    bounds = bits(size) | {"gain": (0, 5)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a bit has no standard error
        fit = optlearn.minimize(residuals, bounds=bounds, residuals=True, target=2.001)
    assert fit.x == pytest.approx([*hidden, 2], abs=0.05)


def test_the_most_bits_take_no_matrix():
    result = optlearn.minimize(lambda on: on.sum(), bounds=bits(100_000), budget=20)
    assert result.fun == result.variables["on"].sum() < 50_000
