from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optlearn
from optlearn.core.variables import Variable, Variables

PARTS = {
    "R": {"values": [1800, 1000, 1200, 1500.5]},
    "C": {"series": "E12", "low": 1e-10, "high": 1e-7},
    "gap": {"low": 0.1, "high": 3, "step": 0.05},
}


def values(**settings):
    return Variable.read(settings).in_order


def test_series_have_the_standards_numbers():
    assert values(series="E6", low=1, high=10) == [1, 1.5, 2.2, 3.3, 4.7, 6.8, 10]
    assert values(series="e12", low=2e-9, high=5e-9) == [2.2e-9, 2.7e-9, 3.3e-9, 3.9e-9, 4.7e-9]
    assert values(series="E24", low=24, high=51) == [24, 27, 30, 33, 36, 39, 43, 47, 51]
    assert values(series="E48", low=100, high=130) == [100, 105, 110, 115, 121, 127]
    assert values(series="E96", low=4500, high=5000) == [4530, 4640, 4750, 4870, 4990]
    assert values(series="E192", low=9, high=9.5) == [9.09, 9.2, 9.31, 9.42]
    for count in (6, 12, 24, 48, 96, 192):
        assert len(values(series=f"E{count}", low=1e-12, high=1e6)) == 18 * count + 1


@given(st.integers(-999, 999), st.integers(1, 99), st.integers(0, 40), st.integers(-12, 3))
def test_steps_are_the_decimals_that_one_would_type(first, stride, count, power):
    typed = [float(Decimal(first + k * stride).scaleb(power)) for k in range(count + 1)]
    assert values(low=typed[0], high=typed[-1], step=float(f"{stride}e{power}")) == typed


def test_steps_end_within_the_range_and_are_integers_where_whole():
    assert values(low=0, high=1, step=0.3) == [0, 0.3, 0.6, 0.9]
    assert values(low=0, high=1, step=1 / 3) == [0, 1 / 3, 2 / 3, 1]
    assert repr(values(low=20, high=30, step=5)) == "[20, 25, 30]"


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3).map(np.array))
def test_a_design_and_an_x_hold_the_value_and_lead_back_to_the_point(shares):
    variables = Variables(Variables(PARTS).facts())
    design = variables.design_at(shares)
    x = variables.decode(point := variables.encode(design))
    assert x.tolist() == list(design.values())
    assert variables.encode(x).tolist() == point.tolist() == variables.snap(point + 0.3).tolist()


def test_the_facts_of_other_variables_have_no_new_keys():
    facts = Variables({"a": (0, 1)}).facts()
    assert facts == {"a": {"low": 0, "high": 1, "type": "real", "scale": "linear"}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"values": [1, "4k7"]}, "words are 'choices'"),
        ({"values": [1, 1.0]}, "one value twice"),
        ({"values": [1, 2], "low": 0}, "'values' alone"),
        ({"series": "E13", "low": 1, "high": 2}, "E12"),
        ({"series": "E6", "low": 0, "high": 2}, "above 0"),
        ({"series": "E6", "low": 7, "high": 9}, "no value from 7 to 9"),
        ({"low": 1, "high": 2, "step": 0}, "greater than 0"),
        ({"low": 1, "high": 2, "step": 1e-9}, "leave 'step' out"),
        ({"low": 1, "high": 2, "step": 0.1, "scale": "log"}, "no log scale"),
        ({"low": 1, "high": 2, "step": 0.5, "type": "integer"}, "whole"),
    ],
)
def test_a_bad_variable_is_named(settings, message):
    with pytest.raises(optlearn.InputError, match=f"the variable 'R'.*{message}"):
        Variables({"R": settings})


def test_a_start_between_values_is_refused_with_its_neighbours():
    with pytest.raises(optlearn.InputError, match=r"'C'.*4\.7e-09 and 5\.6e-09"):
        Variables(PARTS).encode({"R": 1000, "C": 5e-9, "gap": 0.1 * 3})


@pytest.mark.parametrize("optimizer", ["surrogate", "cmaes", "optuna", "pycma"])
def test_a_function_gets_the_values_from_its_start_on(optimizer):
    seen = []

    def miss(**design):
        seen.append(design)
        return abs(np.log(design["R"] * design["C"] / 5.64e-6)) + design["gap"]

    start = {"R": 1200, "C": 4.7e-9, "gap": 0.75}
    result = optlearn.minimize(optlearn.from_function(miss, PARTS), optimizer, x0=start, budget=15)
    assert repr(seen[0]) == repr(start)
    assert all(each[name] in values(**PARTS[name]) for each in seen for name in PARTS)
    assert result.x.tolist() == list(result.variables.values())
    assert result.fun == miss(**result.variables)
