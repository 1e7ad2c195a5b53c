"""What a user's function returns in place of a real number."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import optlearn

NOT_REAL = [
    *(np.ma.masked, np.ma.array([0.0], mask=True), [np.ma.masked], None, pd.NA, pd.NaT),
    *("failed", "0", 1j, np.complex64(1j), np.timedelta64(0, "s"), 10**400),
]
POINTS = [[-1.0], [0.5]]


@pytest.mark.parametrize("odd", NOT_REAL, ids=lambda odd: repr(odd)[:20])
def test_what_is_not_a_real_number_is_invalid(tmp_path, odd):
    def value(x):
        return odd if x[0] < 0 else 1 + x[0]

    for options in ({}, {"journal": tmp_path / "calls"}):
        problem = optlearn.from_function(value, [(-1, 1)], **options)
        np.testing.assert_array_equal(problem.value(POINTS), [np.nan, 1.5])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.ma.masked_less(x[:, 0], 0),
        lambda x: list(np.ma.masked_less(x[:, 0], 0)),
        lambda x: np.emath.sqrt(x[:, 0] / 2),
        lambda x: ["diverged", 0.5],
        lambda x: pd.Series([pd.NA, 0.5]),
    ],
)
def test_one_invalid_value_leaves_the_rest_of_a_batch(function):
    problem = optlearn.from_function(function, [(-1, 1)], batch=True)
    np.testing.assert_array_equal(problem.value(POINTS), [np.nan, 0.5])


@pytest.mark.parametrize("real", [Fraction(1, 2), Decimal("0.5"), 0.5 + 0j, np.ma.array(0.5)])
def test_a_real_number_may_have_any_type(real):
    assert optlearn.from_function(lambda x: real, [(0, 1)]).value([0.0]) == 0.5


@pytest.mark.parametrize("odd", [None, np.ma.masked, [np.ma.masked, -1], np.ma.masked_all(2)])
@pytest.mark.parametrize("optimizer", ["random", "surrogate"])
def test_an_invalid_constraint_is_not_met_even_at_the_first_point(odd, optimizer):
    problem = optlearn.from_function(
        lambda x: x[0], [(-1, 1)], inequalities=lambda x: odd if x[0] < 0 else [-1, -2]
    )
    result = optlearn.minimize(problem, optimizer, x0=[-0.5], budget=15)
    assert result.fun >= 0
    assert result.violation == 0


def test_a_function_that_returns_nothing_is_named(tmp_path):
    for options in ({}, {"journal": tmp_path / "calls"}):
        problem = optlearn.from_function(lambda x: None, [(0, 1)], **options)
        with pytest.raises(optlearn.InputError, match="the function returned None"):
            optlearn.minimize(problem, "random", budget=20)
