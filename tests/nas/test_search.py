import numpy as np
import pytest

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import EndOfRun, Stop
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.notation import parse
from optlearn.nas.plan import build_plan
from optlearn.nas.search import NAS
from optlearn.nas.training import Box, draw_inputs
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
    points = Box.of(bowl).points(network.outputs(network.inputs[:100]))
    assert np.abs(points - 30).max() < 2


def test_the_cloud_crosses_local_minima_that_hold_a_descent():
    descent = optlearn.minimize(RASTRIGIN, "lbfgs", budget=100_000)
    assert search(100_000).best_value - RASTRIGIN.optimum < (descent.fun - RASTRIGIN.optimum) / 4


def test_a_search_works_in_a_box_of_any_size_and_place():
    centre = np.array([1e6 + 0.003, -2e-5])
    scale = np.array([0.01, 1e-4])
    problem = optlearn.from_function(
        lambda x: 1e4 * np.sum(((x - centre) / scale) ** 2),
        [(1e6, 1e6 + 0.01), (-1e-4, 0)],
        gradient=lambda x: 2e4 * (x - centre) / scale**2,
    )
    assert np.abs((search(5000, problem).best_point - centre) / scale).max() < 1e-3
