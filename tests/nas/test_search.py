import numpy as np
import pytest

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import EndOfRun, Stop
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.notation import parse
from optlearn.nas.plan import build_plan
from optlearn.nas.search import NAS
from optlearn.nas.training import OutputMap, draw_inputs
from optlearn.problems.cec17.problem import fresh_instance

RASTRIGIN = fresh_instance(5, 10, seed=0)


def search(budget, problem=RASTRIGIN, **settings):
    objective = Objective(problem, Stop(budget=budget), np.zeros(problem.dim), gradient_cost=0)
    with pytest.raises(EndOfRun, match="budget"):
        NAS(**settings).minimize(objective, np.random.default_rng(0))
    return objective


@pytest.mark.parametrize("strategy", ["mac", "random", "rl", "pnas"])
def test_a_search_spends_its_budget_and_logs_distinct_candidates(strategy):
    objective = search(6000, strategy=strategy)
    log = objective.artifacts["candidates"]
    assert objective.cost == 6000
    assert objective.notes["candidates"] == len(log) >= 4
    assert len({parse(each["architecture"]).key for each in log}) == len(log)
    assert sum(each["cost"] for each in log) < 6000
    assert objective.best_value <= min(each["score"] for each in log)


@pytest.mark.parametrize("budget", [1, 63, 130])
def test_a_tiny_budget_is_kept(budget):
    assert search(budget).cost == budget


def test_the_kept_network_maps_its_inputs_to_the_solution():
    bowl = optlearn.from_function(
        lambda x: np.sum((x - 30) ** 2), [(-100, 100)] * 5, gradient=lambda x: 2 * (x - 30)
    )
    objective = search(20_000, bowl, strategy="fixed")
    kept = objective.artifacts
    plan = build_plan(parse(kept["architecture"]).graph, bowl.dim)
    network = NativeNetwork(plan, kept["weights"], draw_inputs(kept["input_seed"]))
    points = OutputMap.of(bowl).points(network.outputs(network.inputs[:100]))
    assert np.abs(points - 30).max() < 2


def test_the_cloud_crosses_local_minima_that_hold_a_descent():
    descent = optlearn.minimize(RASTRIGIN, "lbfgs", budget=100_000)
    assert search(100_000).best_value - RASTRIGIN.optimum < (descent.fun - RASTRIGIN.optimum) / 4


def ripples(scale=1.0, origin=0.0, unit=1.0, calls=None):
    """A rippled bowl, with its variables and its value in other units."""

    def value_and_gradient(x):
        z = (x - origin) / scale - [0.3, -0.2]
        if calls is not None:
            calls.append(x)
        value, slope = np.sum(z**2 - np.cos(9 * z) / 9), 2 * z + np.sin(9 * z)
        return unit * (value + 5), unit * slope / scale

    bounds = np.transpose([origin - scale * np.ones(2), origin + scale * np.ones(2)])
    return optlearn.from_function(value_and_gradient, bounds, gradient=True)


@pytest.mark.parametrize("unit", [1e-18, 1e12])
def test_units_and_origins_change_nothing(unit):
    scale, origin = np.array([1e-6, 1e3]), np.array([2e-5, -4e3])
    usual, other = (
        search(200, p, dtype="float64") for p in (ripples(), ripples(scale, origin, unit))
    )
    assert (other.best_point - origin) / scale == pytest.approx(usual.best_point, abs=1e-6)


@pytest.mark.parametrize("engine", ["native", "tensorflow"])
def test_the_counts_are_the_calls(engine):
    calls = []
    objective = search(150, ripples(calls=calls), engine=engine, strategy="fixed")
    assert objective.values == objective.gradients == len(calls) == 150
