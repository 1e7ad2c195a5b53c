import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop

BOX = [(-2, 2)] * 2
numbers = st.sampled_from([-1e40, -1.0, 0.0, 1e-30, 5e-5, 2e-4, 1.0, 3.0, 1e40, np.nan])


@given(st.lists(st.tuples(numbers, numbers, numbers), min_size=1, max_size=12), st.integers(1, 5))
def test_points_are_ordered_by_violation_and_then_value(rows, size):
    f, g, h = (lambda x, k=k: rows[int(x[0])][k] for k in range(3))
    problem = optlearn.from_function(f, [(0, 20)], inequalities=g, equalities=h)
    objective = Objective(problem, Stop(budget=20), np.zeros(1))
    points = np.arange(len(rows), dtype=float)[:, None]
    seen = np.concatenate(
        [objective.value(points[k : k + size]) for k in range(0, len(rows), size)]
    )

    standings = [
        (np.inf, np.inf) if np.isnan(f + g + h) else (max(g, 0) + max(abs(h) - 1e-4, 0), f)
        for f, g, h in rows
    ]
    assert objective.best.standing == min(standings)
    assert objective.account.invalid == standings.count((np.inf, np.inf))
    if objective.account.invalid < len(rows):
        assert standings[int(objective.best.point[0])] == min(standings)
    for merit, (violation, value) in zip(seen, standings, strict=True):
        assert merit == value or violation > 0
        assert all(merit < seen[k] for k, other in enumerate(standings) if violation < other[0])


def test_an_optimizer_that_knows_no_constraints_finds_the_edge_of_a_disc():
    problem = optlearn.from_function(np.sum, BOX, inequalities=lambda x: x @ x - 1, maximize=True)
    result = optlearn.minimize(problem, "lshade", budget=4000)
    assert (result.success, result.violation) == (True, 0)
    assert result.fun == pytest.approx(2**0.5, abs=1e-4)
    assert result.x @ result.x <= 1


def test_an_impossible_constraint_is_no_success():
    problem = optlearn.from_function(np.sum, BOX, inequalities=lambda x: [5 - x[0]], optimum=9)
    result = optlearn.minimize(problem, "lshade", budget=1000, gap=0, seconds=1000)
    assert (result.success, result.message) == (False, "budget")
    assert result.violation == 5 - result.x[0] == pytest.approx(3, abs=0.05)
    assert result.fun == result.x.sum()
    assert np.isinf(result.trace[:, 1]).all()


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (lambda x: x[0] < 1, "not true or false"),
        (lambda x: x[: 1 + (x[0] > 0)], "inequalities must return"),
        (lambda x: None, "returned None"),
    ],
)
def test_a_bad_constraint_is_explained(constraint, message):
    problem = optlearn.from_function(np.sum, BOX, inequalities=constraint)
    with pytest.raises(optlearn.InputError, match=message):
        optlearn.minimize(problem, "random", budget=100)


@pytest.mark.parametrize("unit", [1e-12, 1e-6, 1.0, 1e9])
@pytest.mark.parametrize("reach", [2, 1000])
def test_an_equality_s_units_and_a_wide_box_do_not_change_the_answer(unit, reach):
    problem = optlearn.from_function(
        np.sum, [(-reach, reach)] * 2, equalities=lambda x: unit * (x @ x - 1), start=[1, 0]
    )
    result = optlearn.minimize(problem, {"name": "scipy", "method": "SLSQP"}, budget=2000)
    assert result.violation == 0
    assert result.x == pytest.approx([-(0.5**0.5)] * 2, abs=1e-3)


@pytest.mark.parametrize("reach", [1e-3, 1, 100])
def test_an_equality_with_no_constant_term_is_met_closely(reach):
    problem = optlearn.from_function(
        lambda x: x[1] - x[0],
        [(-reach, reach)] * 2,
        equalities=lambda x: x[0] ** 2 - x[1] * min(reach, 1),
    )
    result = optlearn.minimize(problem, {"name": "scipy", "method": "SLSQP"}, budget=2000)
    assert result.violation == 0
    assert result.fun == pytest.approx(-min(reach, 1) / 4, rel=1e-3)


def test_a_run_tries_the_same_points_in_any_units_and_with_a_journal(tmp_path):
    def points_tried(units, **options):
        points = []
        problem = optlearn.from_function(
            lambda x: points.append(x) or x.sum(),
            BOX,
            equalities=lambda x: np.multiply(units, [x @ x - 1, x[0] - x[1]]),
            **options,
        )
        result = optlearn.minimize(problem, "de", budget=200)
        assert result.nfev == 200
        return np.unique(points, axis=0).tolist(), result.violation

    expected = points_tried([1, 1])
    assert points_tried([2.0**-30, 2.0**20]) == expected
    assert points_tried([2.0**20, 2.0**-30], journal=tmp_path / "calls") == expected


def test_a_suite_s_equality_keeps_the_benchmarks_tolerance():
    suite = optlearn.Suite("Mine", budget=10)
    problem = optlearn.from_function(np.sum, BOX, equalities=lambda x: 1e-6 * x[0], suite=suite)
    assert optlearn.minimize(problem, "random", budget=10).violation == 0
