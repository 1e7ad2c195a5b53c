import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optlearn
from optlearn.optimizers.population.epsilon_de_steps import shortest_step

SCIPY = [{"name": "scipy", "method": m} for m in ("SLSQP", "COBYLA", "COBYQA", "trust-constr")]


@given(st.integers(1, 4), st.integers(0, 10**6))
def test_a_repair_is_the_pseudoinverses_step(count, seed):
    rng = np.random.default_rng(seed)
    jacobian, misses, step = rng.normal(size=(count, 6)), rng.normal(size=count), np.empty(6)
    expected = -np.linalg.pinv(jacobian) @ misses
    assert shortest_step(jacobian, misses, count, step)
    np.testing.assert_allclose(step, expected, atol=1e-9)


@pytest.mark.parametrize("function", [1, 3, 6, 11])
def test_epsilon_de_meets_the_best_known_value(function):
    problem = optlearn.problem("cec06", function=function)
    result = optlearn.minimize(problem, "epsilon_de", budget=500_000, gap=1e-4)
    assert (result.message, result.violation) == ("gap", 0)


@pytest.mark.parametrize("optimizer", ["epsilon_de", *SCIPY], ids=str)
def test_the_minimum_on_a_line_within_a_disc_is_found_and_feasible(optimizer):
    calls = []
    problem = optlearn.from_function(
        lambda x: calls.append(1) or x[0] + 2 * x[1],
        [(-2, 2)] * 2,
        inequalities=lambda x: x @ x - 1,
        equalities=lambda x: x[0] - x[1],
        start=[0.5, -0.2],
    )
    result = optlearn.minimize(problem, optimizer, budget=6000)
    assert result.fun == pytest.approx(-3 / np.sqrt(2), abs=1e-3)
    assert (result.violation, result.nfev) == (0, len(calls))


def test_with_no_feasible_point_the_least_violation_is_no_success():
    problem = optlearn.from_function(np.sum, [(0, 1)] * 2, inequalities=lambda x: 3 - x.sum())
    result = optlearn.minimize(problem, "epsilon_de", budget=3000)
    assert (result.success, result.violation) == (False, pytest.approx(1, abs=1e-2))
