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
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.problem import CecFunction

RASTRIGIN = CecFunction(CEC17, 5, 10, seed=0)


def search(budget, problem=RASTRIGIN, seed=0, **settings):
    objective = Objective(problem, Stop(budget=budget), np.zeros(problem.dim), gradient_cost=0)
    with pytest.raises(EndOfRun, match="budget"):
        NAS(**settings).minimize(objective, np.random.default_rng(seed))
    return objective


@pytest.mark.parametrize("strategy", ["mac", "random", "rl", "pnas"])
def test_a_search_spends_its_budget_and_logs_distinct_candidates(strategy):
    objective = search(6000, strategy=strategy)
    log = objective.artifacts["candidates"]
    assert objective.cost == 6000
    assert objective.notes["candidates"] == len(log) >= 4
    assert len({parse(each["architecture"]).key for each in log}) == len(log)
    assert sum(each["cost"] for each in log) < 6000
    assert objective.best.value <= min(each["score"] for each in log)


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
    points = OutputMap.of(objective).points(network.outputs(network.inputs[:100]))
    assert np.abs(points - 30).max() < 2


def test_the_cloud_crosses_local_minima_that_hold_a_descent():
    descents = [optlearn.minimize(RASTRIGIN, "lbfgs", budget=30_000, seed=s).fun for s in range(9)]
    searches = [search(30_000, seed=seed).best.value for seed in range(3)]
    assert np.median(searches) - 500 < (np.median(descents) - 500) / 3


def test_inheritance_folds_a_chain_lower_and_is_the_default_only_for_angles():
    chain = optlearn.problem("protein", sequence="ABAABBAABABBAAAB")
    with_it, without = (
        np.mean([search(15_000, chain, seed, inherit=inherit).best.value for seed in range(4)])
        for inherit in ("auto", False)
    )
    assert with_it < without - 1
    assert search(500).best.value == search(500, inherit=False).best.value


@pytest.mark.parametrize(
    "settings", [{}, {"strategy": "fixed"}, {"round_size": 3}, {"candidates": 9}]
)
@pytest.mark.parametrize("budget", [1, 7, 3000])
def test_an_inheriting_search_keeps_its_budget_and_its_log(budget, settings):
    objective = search(budget, inherit=True, **settings)
    log = objective.artifacts["candidates"]
    assert 0 < sum(each["cost"] for each in log) <= objective.cost == budget
    assert objective.best.value <= min(each["score"] for each in log)
    assert all(each["architecture"].endswith("@1") for each in log)


@pytest.mark.parametrize("strategy", ["mac", "random", "rl", "pnas"])
@pytest.mark.parametrize("inherit", [False, True])
def test_the_number_of_candidates_and_the_space_are_settings(strategy, inherit):
    space = {
        "nodes": 7,
        "edges": 6,
        "blocks": 2,
        "operations": ("max", "sep3"),
        "batch_sizes": (2,),
    }
    kept = search(
        2000, strategy=strategy, inherit=inherit, candidates=17, channels=8, **space
    ).artifacts
    tried = [parse(each["architecture"]) for each in kept["candidates"]]
    assert len({each.key for each in tried}) == len(tried) == 17
    assert {node.operation for each in tried for node in each.graph.nodes} <= {"max", "sep3", "id"}
    assert {each.batch_size for each in tried} == {1 if inherit else 2}
    assert len(kept["weights"]) == build_plan(parse(kept["architecture"]).graph, 10, 8).size


@pytest.mark.parametrize(
    "settings",
    [{"rate": 1e-4}, {"polish_rate": 0.1}, {"screening": 0.5}, {"hop_rate": 5, "inherit": True}],
)
def test_each_rate_is_used(settings):
    def visited(**settings):
        seen = []
        bowl = optlearn.from_function(
            lambda x: seen.append(x[0]) or x @ x, [(-9, 5)] * 3, gradient=lambda x: 2 * x
        )
        search(3000, bowl, **settings)
        return seen

    usual = {"inherit": settings.get("inherit", False)}
    assert visited(**usual) == visited(**usual) != visited(**settings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"channels": 6}, "multiple of 4"),
        ({"nodes": 9}, "nodes"),
        ({"operations": ["conv", "conv"]}, "none twice"),
        ({"batch_sizes": []}, "at least one"),
        ({"strategy": "mack"}, "Did you mean 'mac'"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(settings, cause):
    with pytest.raises(optlearn.InputError, match=cause):
        optlearn.minimize(RASTRIGIN, {"name": "nas", **settings}, budget=10)


def test_a_candidate_that_ends_the_run_is_logged_and_kept():
    found = optlearn.minimize(RASTRIGIN, {"name": "nas", "candidates": 24}, budget=10**6, gap=150)
    best = min(found.candidates, key=lambda each: each["score"])
    assert (found.message, found.fun, found.architecture) == (
        "gap",
        best["score"],
        best["architecture"],
    )
    assert sum(each["cost"] for each in found.candidates) == found.cost


def test_it_warns_of_a_problem_with_no_gradient_and_scores_have_the_users_sign():
    hill = optlearn.from_function(lambda x: 5 - x @ x, [(-1, 1)] * 2, maximize=True)
    with pytest.warns(UserWarning, match="no better than random"):
        found = optlearn.minimize(hill, "nas", budget=500)
    assert 3 <= max(each["score"] for each in found.candidates) <= found.fun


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
    assert (other.best.point - origin) / scale == pytest.approx(usual.best.point, abs=1e-6)


@pytest.mark.parametrize("inherit", [False, True])
def test_the_counts_are_the_calls(inherit):
    calls = []
    objective = search(150, ripples(calls=calls), inherit=inherit)
    assert objective.account.values == objective.account.gradients == len(calls) == 150
