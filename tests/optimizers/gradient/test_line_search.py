import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optlearn.optimizers.gradient import descent_settings as choices
from optlearn.optimizers.gradient import line_search
from optlearn.optimizers.gradient.descent_settings import Settings
from optlearn.optimizers.gradient.line_search import Trial, first_trial


def backtracking(curve, step, shrink=0.5):
    return line_search.backtracking(
        curve, Curve.value, curve.origin, step, Settings(c1=0.5, shrink=shrink)
    )


def wolfe(curve, step):
    def slope_at(curve):
        return curve.slope(curve.tried[-1])

    return line_search.wolfe(curve, Curve.value, slope_at, curve.origin, step, Settings())


def fixed(curve, step):
    return line_search.fixed(curve, Curve.value, step)


both = pytest.mark.parametrize("search", [backtracking, wolfe])
scales = st.floats(-3, 3).map(lambda power: 10**power)


class Curve:
    def __init__(self, value, slope):
        self._value, self.slope = value, slope
        self.origin = Trial(0.0, value(0.0), slope(0.0))
        self.tried = []

    def value(self, step):
        self.tried.append(step)
        return self._value(step)

    def search(self, method, step=1.0):
        return method(self, step)


def parabola(bottom):
    return Curve(lambda t: (t - bottom) ** 2, lambda t: 2 * (t - bottom))


def test_backtracking_halves_until_the_decrease_is_sufficient():
    # With c1 = 0.5, a parabola accepts exactly the steps up to its bottom.
    curve = parabola(0.2)
    assert curve.search(backtracking) == 0.125
    assert curve.tried == [1, 0.5, 0.25, 0.125]


def test_backtracking_by_parabolas_finds_the_bottom_of_one():
    curve = parabola(0.25)
    assert backtracking(curve, 1.0, shrink=0.0) == 0.25
    assert curve.tried == [1, 0.25]


def test_wolfe_grows_a_short_step_until_the_slope_has_eased():
    curve = parabola(30)
    assert curve.search(wolfe) == 3.375
    assert curve.tried == [1, 1.5, 2.25, 3.375]


def test_wolfe_interpolates_to_the_bottom_of_a_parabola():
    curve = parabola(0.3)
    curve.search(wolfe)
    assert curve.tried == pytest.approx([1, 0.3])


@given(bottom=scales, first=scales, height=st.floats(-30, 30), power=st.sampled_from([2, 4, 12]))
def test_wolfe_meets_the_strong_conditions_at_any_scale(bottom, first, height, power):
    curve = Curve(
        lambda t: 10**height * (t / bottom - 1) ** power,
        lambda t: 10**height * power * (t / bottom - 1) ** (power - 1) / bottom,
    )
    step = curve.search(wolfe, first * bottom)
    assert curve.value(step) <= curve.origin.value + 1e-4 * step * curve.origin.slope
    assert abs(curve.slope(step)) <= 0.9 * abs(curve.origin.slope)


@both
@pytest.mark.parametrize("slope", [1.0, 0.0, math.nan])
def test_an_uphill_direction_costs_nothing(search, slope):
    curve = Curve(lambda t: t, lambda t: slope)
    assert curve.search(search) == 0
    assert curve.tried == []


@both
def test_a_flat_function_ends_after_two_trials(search):
    curve = Curve(lambda t: 1.0, lambda t: -1.0)
    assert curve.search(search) == 0
    assert len(curve.tried) == 2


@both
def test_landing_on_the_far_rim_is_not_taken_for_flatness(search):
    assert parabola(0.5).search(search) == 0.5


@pytest.mark.parametrize("search", [backtracking, wolfe, fixed])
def test_infinity_at_every_step_ends_after_ten_trials(search):
    curve = Curve(lambda t: math.inf if t else 0.0, lambda t: -1.0)
    assert curve.search(search) == 0
    assert len(curve.tried) == 10


@pytest.mark.parametrize("search", [backtracking, wolfe, fixed])
def test_a_step_into_infinity_is_taken_back(search):
    curve = Curve(lambda t: (t - 1) ** 2 if t < 2 else math.inf, lambda t: 2 * (t - 1))
    assert curve.search(search, 500.0) == 0.5


def test_wolfe_never_accepts_a_point_without_a_slope():
    curve = Curve(lambda t: (t - 1) ** 2, lambda t: 2 * (t - 1) if t < 0.5 else math.nan)
    assert 0 < curve.search(wolfe) < 0.5


@both
def test_a_decrease_lost_in_rounding_is_not_sought(search):
    curve = Curve(lambda t: 1e20 - t, lambda t: -1.0)
    assert curve.search(search) == 0
    assert curve.tried == []


@both
def test_a_wrong_slope_runs_out_of_trials(search):
    curve = Curve(lambda t: t, lambda t: -1.0)
    assert curve.search(search) == 0
    assert len(curve.tried) <= 40


def test_wolfe_settles_beside_a_kink():
    curve = Curve(lambda t: abs(t - 1.1), lambda t: math.copysign(1, t - 1.1))
    step = curve.search(wolfe)
    assert step == pytest.approx(1.1, rel=0.1)
    assert len(curve.tried) <= 5


def test_wolfe_keeps_its_last_step_on_an_endless_slope():
    step = Curve(lambda t: -t, lambda t: -1.0).search(wolfe)
    assert step == pytest.approx(1.5**29)


def test_a_fixed_step_is_taken_even_uphill():
    assert parabola(0.1).search(fixed, 3.0) == 3.0


@pytest.mark.parametrize(
    ("backtracks", "quasi_newton", "after_short", "after_long"),
    [
        (True, False, 0.3, 6),
        (True, True, 1, 6),
        (False, False, 0.105, 2.1),
        (False, True, 0.105, 1),
    ],
)
def test_the_increment_rule(backtracks, quasi_newton, after_short, after_long):
    rate = 3 if backtracks else 1.05
    search, trial = choices.BACKTRACKING if backtracks else choices.WOLFE, Trial(0, 1, -1)
    rule = Settings(int(quasi_newton), search=search, first_trial=choices.INCREMENT, increment=rate)
    guesses = [first_trial(rule, step, trial, trial) for step in (0.1, 2.0)]
    assert guesses == pytest.approx([after_short, after_long])


def test_the_first_order_rule_repeats_the_change():
    rule = Settings(first_trial=choices.FIRST_ORDER)
    assert first_trial(rule, 0.5, Trial(0, 9, -8), Trial(0, 7, -2)) * -2 == 0.5 * -8


def test_the_quadratic_rule_finds_the_bottom_when_the_decrease_repeats():
    rule = Settings(first_trial=choices.QUADRATIC)
    assert first_trial(rule, 1.0, Trial(0, 18, -1), parabola(3).origin) == 3
