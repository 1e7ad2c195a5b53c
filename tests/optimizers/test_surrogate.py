import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import optlearn
from optlearn.optimizers.surrogate.model import LocalModel, points_needed


@given(st.integers(1, 5), st.integers(0, 10**6))
def test_the_model_of_a_quadratic_constraint_is_exact(dim, seed):
    rng = np.random.default_rng(seed)
    curvature, points = rng.normal(size=(dim, dim)), rng.random((points_needed(dim) + 5, dim))
    levels = np.vecdot(points @ curvature, points) + points[:, 0] - 1
    outputs = np.column_stack([points.sum(axis=1), levels])
    model = LocalModel(points[5:], outputs[5:], points[5])
    np.testing.assert_allclose(model(points[:5])[:, 1] * model.spreads[1], levels[:5], atol=1e-4)


def test_it_finds_slsqps_constrained_minimum_in_sixty_evaluations():
    def value(x):
        return np.exp(x[0]) + (x[1] - 2) ** 2 + x[2] ** 2

    def outside(x):
        return x @ x - 1

    box = [(-2, 2)] * 3
    inside = {"type": "ineq", "fun": lambda x: -outside(x)}
    peer = minimize(value, np.zeros(3), bounds=box, constraints=inside, tol=1e-12)
    problem = optlearn.from_function(value, box, inequalities=outside)
    results = [optlearn.minimize(problem, "surrogate", budget=60, seed=seed) for seed in range(3)]
    assert all(each.success for each in results)
    assert np.median([each.fun for each in results]) == pytest.approx(peer.fun, abs=1e-2)


def test_it_handles_integers_choices_and_failures_and_repeats_no_design():
    def best_of(seed):
        designs = []

        def cost(width, ribs, alloy):
            designs.append((width, ribs, alloy))
            extra = {"steel": 1, "tin": 2, "zinc": 0}[alloy]
            return np.nan if width > 0.8 else (width - 0.3) ** 2 + (ribs - 7) ** 2 / 9 + extra

        variables = {
            "width": (0, 1),
            "ribs": {"low": 2, "high": 12, "type": "integer"},
            "alloy": {"choices": ["steel", "zinc", "tin"]},
        }
        problem = optlearn.from_function(cost, variables)
        result = optlearn.minimize(problem, "surrogate", budget=60, seed=seed)
        assert len(set(designs)) == 60
        return result.fun

    assert np.median([best_of(seed) for seed in range(3)]) < 1e-3


def test_a_batch_holds_distinct_points_and_a_longer_run_begins_as_a_shorter_one():
    def batches(budget):
        seen = []
        problem = optlearn.from_function(
            lambda rows: seen.append(rows.tolist()) or (rows**2).sum(axis=1),
            [(-1, 2)] * 2,
            batch=True,
        )
        optlearn.minimize(problem, {"name": "surrogate", "batch": 4}, budget=budget)
        return seen

    short, long = batches(16), batches(24)
    assert [len(set(map(tuple, batch))) for batch in long] == [8, 4, 4, 4, 4]
    assert long[:3] == short
