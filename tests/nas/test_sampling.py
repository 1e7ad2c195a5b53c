"""The search on fronts and on bits."""

from itertools import product

import numpy as np
import pytest

import optlearn
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.plan import stored_plan
from optlearn.nas.sampling import draw, rank_gradient
from optlearn.nas.search import NAS
from optlearn.nas.training import OutputMap

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # no gradient is missed here

CENTRES = np.array([[-3.0, 1.0, 2.0], [3.0, -2.0, 2.0]])
PATTERN = np.arange(24) % 3 == 0
BITS = {"x": {"type": "binary", "size": len(PATTERN)}}


def spheres(units=(1, 1), origins=(0, 0), **settings):
    def distances(x):
        return np.sum((x[:, None] - CENTRES) ** 2, axis=2) * units + origins

    return optlearn.from_function(distances, [(-5, 5)] * 3, objectives=2, batch=True, **settings)


def learned(problem, budget, weightings):
    """What the network that a run leaves puts out."""
    kept = Solver(NAS(), Stop(budget=budget)).solve(problem).artifacts
    inputs = 100 * np.cos(weightings @ kept["waves"])
    network = NativeNetwork(stored_plan(kept, problem.dim), kept["weights"], inputs)
    return OutputMap(*kept["output_map"], 0.0).points(network.outputs(inputs))


def test_the_estimate_is_the_gradient_of_the_expected_rank_by_the_log_odds():
    strings, values = np.array(list(product([0, 1], repeat=3))), np.array([3, 0, 5, 5, 1, 9, 2, 4])
    log_odds = np.array([-1.0, 0.3, 0.8])

    def chances(log_odds):
        ones = 1 / (1 + np.exp(-log_odds))
        return np.where(strings, ones, 1 - ones).prod(axis=1)

    ranks = np.sign(values[:, None] - values) @ chances(log_odds)
    exact = [
        (chances(log_odds + h) - chances(log_odds - h)) @ ranks / 2e-6 for h in 1e-6 * np.eye(3)
    ]
    outputs = np.tile(100 * np.tanh(log_odds / 2), (20_000, 1))
    bits = draw(outputs, np.ones(3, bool), 1.0, np.random.default_rng(0)) > 0
    estimates = rank_gradient(bits, values[bits @ [4, 2, 1]])
    assert np.abs(exact).min() > 0.01
    np.testing.assert_allclose(estimates.mean(axis=0), exact, atol=0.004)  # five standard errors


def test_one_network_gives_each_weighting_its_optimum():
    """At a share t of the way between the centres, the scaled objectives are t^2 and (1 - t)^2."""
    weightings = np.column_stack([np.linspace(0.1, 0.9, 9), np.linspace(0.9, 0.1, 9)])
    t = np.linspace(0, 1, 1001)[:, None]
    terms = weightings[:, None] * (np.hstack([t, 1 - t]) ** 2 + 0.3)
    optima = CENTRES[0] + t[terms.max(axis=2).argmin(axis=1)] * (CENTRES[1] - CENTRES[0])
    assert np.abs(learned(spheres(), 6000, weightings) - optima).max() < 0.8  # they span 6


def test_on_bits_it_puts_out_probabilities():
    problem = optlearn.from_function(lambda x: np.sum(x != PATTERN, axis=1), BITS, batch=True)
    [chances] = learned(problem, 800, np.ones((1, 1)))
    assert np.all((chances >= 0) & (chances <= 1))
    assert np.abs(chances - PATTERN).mean() < 0.1


def test_the_objectives_units_and_origins_do_not_matter():
    plain, other = (
        optlearn.minimize(problem, "nas", budget=500, seed=0)
        for problem in (spheres(), spheres(units=(1e-7, 3e9), origins=(2e-5, -4e10)))
    )
    np.testing.assert_array_equal(plain.x, other.x)


@pytest.mark.parametrize("budget", [1, 9, 603])
def test_every_call_is_charged_with_bits_reals_constraints_and_failures(budget):
    calls = []

    def both(x, size):
        calls.append(size)
        return (x.sum() + size, np.sum(x != PATTERN) / size) if len(calls) % 7 else (np.nan, 0)

    found = optlearn.minimize(
        both,
        "nas",
        bounds=BITS | {"size": (1, 9)},
        inequalities=lambda x, size: x.sum() - 3,  # which one in 7,000 random strings meets
        objectives=2,
        budget=budget,
        seed=0,
    )
    assert len(calls) == found.cost == budget
    assert found.success == (budget > 9)


def test_inheritance_is_refused():
    with pytest.raises(optlearn.InputError, match="'inherit' is for one objective"):
        optlearn.minimize(spheres(), NAS(inherit=True), budget=50)
