import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der, rosen_hess
from scipy.stats import ortho_group

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop
from optlearn.machine.part import part_of
from optlearn.optimizers.hybrid.untangle import structure
from optlearn.optimizers.hybrid.untangle.descent import Descent
from optlearn.optimizers.hybrid.untangle.structure import cost_of_separating, separate
from optlearn.optimizers.population.success_rate import LSRTDE

SEEDS = st.integers(0, 10**6)


def objective(function, dim, side=5):
    problem = optlearn.from_function(function, [(-side, side)] * dim)
    return Objective(problem, Stop(budget=10**6), np.zeros(dim))


def rastrigin(z):
    return np.sum(z**2 + 10 - 10 * np.cos(2 * np.pi * z), axis=-1)


@given(st.lists(st.integers(2, 5), min_size=1, max_size=4), st.integers(0, 3), SEEDS)
def test_planted_groups_are_found(sizes, alone, seed):
    rng = np.random.default_rng(seed)
    dim = sum(sizes) + alone
    *chains, rest = np.split(rng.permutation(dim), np.cumsum(sizes))
    counted = objective(lambda x: sum(rosen(x[each]) for each in chains) + rastrigin(x[rest]), dim)
    found = {frozenset(group) for group in separate(counted, rng)}
    assert found == {frozenset(each) for each in [*chains, rest] if len(each)}
    assert counted.cost <= cost_of_separating(dim)


@pytest.mark.parametrize("function", [np.linalg.norm, lambda x: np.random.random()])
def test_a_function_with_no_groups_is_one_and_costs_a_few_values_a_variable(function):
    counted = objective(function, 40)
    [group] = separate(counted, np.random.default_rng(0))
    assert list(group) == list(range(40))
    assert counted.cost <= 4 * 40


def test_a_hessian_takes_the_fewest_values_and_equals_the_exact_one():
    counted, point = objective(rosen, 6, side=0.5), np.linspace(-0.5, 0.5, 6)
    hessian = structure.hessian_from_values(counted, point)
    np.testing.assert_allclose(hessian, rosen_hess(point), atol=0.1)  # of entries up to 500
    assert counted.cost == 7 * 8 / 2


def test_axes_pass_the_test_only_where_they_separate():
    def misfits(terms):
        for seed in range(9):
            rng = np.random.default_rng(seed)
            mixing = rng.normal(size=(terms, 6))
            mixed = objective(lambda x, mixing=mixing: np.cos(3 * mixing @ x).sum(), 6)
            lines = structure.measure_axes(mixed, *rng.normal(size=(2, 6)))
            yield structure.entanglement(mixed, rng, np.zeros(6) + 1, lines)

    assert np.median(list(misfits(6))) < 0.01 < 0.08 < np.median(list(misfits(30)))


def test_a_descent_from_values_reaches_the_last_digits():
    counted = objective(rosen, 8, side=2)
    point, _ = Descent(counted)(np.full(8, 0.5))
    assert np.abs(rosen_der(point)).max() < 1e-5


def test_it_solves_a_rotated_rastrigin_function_beside_a_valley():
    def is_solved(seed):
        rotation = ortho_group.rvs(4, random_state=seed)
        problem = optlearn.from_function(
            lambda x: rastrigin((x[:, :4] - 1) @ rotation) + 1e3 * rosen(x[:, 4:].T),
            [(-5, 5)] * 7,
            batch=True,
            optimum=0,
        )
        return optlearn.minimize(problem, "untangle", budget=70_000, gap=1e-8, seed=seed).fun < 1e-8

    assert sum(map(is_solved, range(5))) >= 4


@pytest.mark.parametrize(
    ("settings", "price", "uses_it"),
    [({}, 1, True), ({}, "dim", False), ({"gradient": False}, 0, False)],
)
def test_a_gradient_is_used_if_it_is_allowed_and_cheaper_than_differences(settings, price, uses_it):
    problem = optlearn.problem("cec17", function=15, dim=10, instance=1)
    optimizer = {"name": "untangle", **settings}
    result = optlearn.minimize(problem, optimizer, budget=8000, gradient_cost=price)
    assert (result.njev > 0) == uses_it
    assert result.fun == problem.value(result.x)[0]


def test_each_part_can_be_turned_off():
    problem = optlearn.problem("cec17", function=15, dim=10, instance=1)
    changes = [{}, *({part: False} for part in ("groups", "axes", "evolution", "cmaes"))]
    methods = [{"name": "untangle", "gradient": False, **change} for change in changes]
    whole, *without = (optlearn.minimize(problem, each, budget=30_000) for each in methods)
    assert {each.cost for each in without} == {30_000}
    assert whole.fun not in [each.fun for each in without]


def test_it_proposes_no_point_outside_the_box(monkeypatch):
    value, strays = Objective.value, []

    def watched(objective, points):
        strays.append(not np.array_equal(np.clip(points, *objective.bounds.T), points))
        return value(objective, points)

    monkeypatch.setattr(Objective, "value", watched)
    problem = optlearn.problem("classic", function="rastrigin", dim=5, shift=True)
    optlearn.minimize(problem, "untangle", budget=10_000)
    assert strays
    assert not any(strays)


@pytest.mark.parametrize("budget", [333, 2000])
def test_a_part_of_a_compiled_problem_is_searched_and_charged_as_through_python(budget):
    compiled = optlearn.problem("cec17", function=11, dim=10)
    wholes = []
    for problem in (compiled, optlearn.from_function(compiled.value, compiled.bounds, batch=True)):
        wholes.append(whole := Objective(problem, Stop(budget=10**4), np.ones(10)))
        with part_of(whole, np.array([7, 2, 3]), budget, held=np.ones(10)) as part:
            assert (part.shortcuts.value_kernel() is not None) == (problem is compiled)
            LSRTDE().minimize(part, np.random.default_rng(0))
        assert whole.cost == part.cost == budget
    np.testing.assert_array_equal(wholes[0].best.point, wholes[1].best.point)
    assert wholes[0].best.value == compiled.value(wholes[0].best.point)[0]
