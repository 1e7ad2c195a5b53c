import numpy as np
import pytest

from optlearn.core.suite import Suite
from optlearn.core.trace import Trace, usual_marks


def traced(values, batch, **terms):
    trace, costs = Trace(len(values), **terms), np.arange(1.0, len(values) + 1)
    for start in range(0, len(values), batch):
        if batch == 1:
            trace.add_one(values[start], costs[start])
        else:
            trace.add(values[start : start + batch], costs[start : start + batch])
    return trace.finish(len(values), values.min())


def gains(values):
    return np.flatnonzero(values < np.minimum.accumulate(np.append(np.inf, values[:-1])))


@pytest.mark.parametrize("batch", [1, 37])
def test_every_gain_is_at_the_evaluation_that_made_it(batch):
    values = np.random.default_rng(0).normal(size=5000) - np.arange(5000) / 300
    costs, bests = traced(values, batch).T
    assert 50 < len(gains(values)) < 256
    assert list(costs[gains(bests)]) == list(gains(values) + 1)
    assert set(usual_marks(5000)) <= set(costs)


@pytest.mark.parametrize("batch", [1, 37])
def test_a_long_descent_stays_small_and_keeps_each_targets_first_hit(batch):
    gaps = np.geomspace(1e4, 1e-10, 30_000) * np.random.default_rng(0).uniform(1, 1.01, 30_000)
    values = 7 + gaps
    trace = traced(values, batch, optimum=7, gap=0.0123, suite=Suite("Mine", resolution=3e-9))
    costs, bests = trace.T
    assert trace.nbytes < 5000
    assert np.array_equal(bests, np.minimum.accumulate(values)[costs.astype(int) - 1])
    assert set(costs[gains(bests)]) <= set(gains(values) + 1)
    for target in [0.0123, 3e-9, *10 ** (np.arange(-40, 16) / 5)]:
        assert costs[np.argmax(bests - 7 <= target)] == np.argmax(values - 7 <= target) + 1
