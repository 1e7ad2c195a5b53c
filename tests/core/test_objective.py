import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import EndOfRun, Stop
from optlearn.problems.function.problem import from_function


def recording(stop, price=1.0):
    """An objective whose value is its one coordinate, and the values that it was asked for."""
    seen = []
    problem = from_function(lambda x: seen.append(x[0]) or x[0], [(0, 1)], gradient=np.ones_like)
    return Objective(problem, stop, np.zeros(1), price), seen


@given(
    budget=st.integers(4, 300),
    price=st.sampled_from([0, 0.5, 1, 3]),
    batches=st.lists(st.tuples(st.integers(1, 60), st.booleans()), min_size=1, max_size=5),
)
def test_accounts_and_trace_equal_a_tally_of_single_rows(budget, price, batches):
    objective, seen = recording(Stop(budget=budget), price)
    rng, prices = np.random.default_rng(budget), []

    def spend():
        for rows, gradient in itertools.cycle(batches):
            prices.extend([1 + price * gradient] * rows)
            (objective.value_and_gradient if gradient else objective.value)(rng.random((rows, 1)))

    with pytest.raises(EndOfRun, match="budget"):
        spend()
    totals = np.cumsum([0, *prices])
    assert objective.cost == totals[len(seen)] <= budget < totals[len(seen) + 1]
    assert objective.best.value == min(seen)
    known_at = totals[: len(seen)] + 1
    for cost, best in objective.best.result("budget", False).trace:
        assert best == np.array(seen)[known_at <= cost].min()


def test_a_point_outside_the_box_is_evaluated_at_the_wall():
    objective, seen = recording(Stop(budget=5))
    objective.value([[-3.0], [7.0]])
    assert (seen, objective.best.point.tolist()) == ([0, 1], [0])


def test_a_share_ends_its_block_and_charges_the_whole():
    objective, _ = recording(Stop(budget=100))
    with objective.share(7) as part:
        part.value(np.full((20, 1), 0.5))
    assert (objective.cost, objective.best.value) == (7, 0.5)


def test_patience_counts_iterations_since_the_last_gain():
    objective, _ = recording(Stop(patience=2))
    for value in (0.5, 0.6, 0.4, 0.4):
        objective.value([value])
        objective.end_iteration()
    with pytest.raises(EndOfRun, match="patience"):
        objective.end_iteration()


def test_a_suites_samples_can_be_read_from_a_trace_that_skips_repeats():
    values = np.random.default_rng(0).random(5000)
    suite = optlearn.Suite("Mine", samples=1000)
    problem = optlearn.from_function(lambda x: values[int(x[0])], [(0, 5000)], suite=suite)
    objective = Objective(problem, Stop(budget=5000), np.zeros(1))
    objective.value(np.arange(5000.0)[:, None])
    costs, bests = objective.best.result("budget", False).trace.T
    read = bests[costs.searchsorted(np.arange(5, 5001, 5), side="right") - 1]
    assert np.array_equal(read, np.minimum.accumulate(values)[4::5])
    assert len(costs) < 120
