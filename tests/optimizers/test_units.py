"""Rescale and shift the variables and the value, and every optimizer's points follow."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import optlearn
from optlearn.core.registry import OPTIMIZERS
from tests.optimizers.everyone import create, runnable_optimizers

# Other libraries' algorithms keep their own absolute constants.
OURS = [name for name in runnable_optimizers() if not OPTIMIZERS.traits(name).libraries]
MIXING = np.array([[2.0, 0.5, 0.1], [0.3, 1.0, -0.4], [0.2, 0.1, 3.0]])
POWERS = st.integers(-30, 30)


def visited(name, budget, has_gradient, scales=1.0, origin=0.0, height=1.0, floor=0.0):
    """The points that it evaluates, in units of 1."""
    seen = []

    def value(x):
        seen.append(x / scales - origin)
        return height * (np.cosh(MIXING @ (seen[-1] - 0.3)).sum() + floor)

    def gradient(x):
        return height * np.sinh(MIXING @ (x / scales - origin - 0.3)) @ MIXING / scales

    bounds = np.transpose([(side * np.ones(3) + origin) * scales for side in (-1, 1)])
    problem = optlearn.from_function(value, bounds, gradient=gradient if has_gradient else None)
    optlearn.minimize(problem, create(name), budget=budget)
    return np.array(seen)


@pytest.mark.filterwarnings("ignore:This optimizer learns only from gradients")
@pytest.mark.parametrize("has_gradient", [True, False], ids=["gradient", "values"])
@pytest.mark.parametrize("name", OURS)
@settings(max_examples=2)
@example([-20, 0, 10], -60)
@given(st.lists(POWERS, min_size=3, max_size=3), st.integers(-60, 60))
def test_powers_of_two_change_no_point(name, has_gradient, powers, height):
    """They round nothing, so even a chaotic run has to repeat."""
    budget = 20 if name in ("surrogate", "bayesian") else 250
    usual = visited(name, budget, has_gradient)
    scaled = visited(name, budget, has_gradient, 2.0 ** np.array(powers), height=2.0**height)
    np.testing.assert_allclose(scaled, usual, atol=1e-6)


@pytest.mark.parametrize("name", OURS)
def test_other_units_and_origins_change_the_first_points_only_by_rounding(name):
    budget, scales = 20, np.array([1e-6, 3.0, 7e4])
    if name in ("ga", "pbil", "gsa", "random", "de", "pso", "lshade", "jso", "lsrtde", "rdex"):
        budget = 250  # past the first population
    if name == "surrogate":
        budget = 12  # each fit to close points magnifies the rounding of the last
    usual = visited(name, budget, True)
    moved = visited(name, budget, True, scales, np.array([10, -3, 0.5]), height=1e-9, floor=-7)
    count = min(len(usual), len(moved))
    np.testing.assert_allclose(moved[:count], usual[:count], atol=1e-4)
