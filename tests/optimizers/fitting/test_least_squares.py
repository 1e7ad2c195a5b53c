"""`residuals=True`. nist.json has data, starts and certified values from NIST's Statistical
Reference Datasets for nonlinear regression."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.polynomial.polynomial import polyval

from optlearn import InputError, minimize

NIST = json.loads(Path(__file__).with_name("nist.json").read_text())
MODELS = {
    "MGH09": lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "MGH10": lambda b, x: b[0] * np.exp(b[1] / (x + b[2])),
    "BoxBOD": lambda b, x: b[0] * (1 - np.exp(-b[1] * x)),
    "Misra1a": lambda b, x: b[0] * (1 - np.exp(-b[1] * x)),
    "Rat43": lambda b, x: b[0] / (1 + np.exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Eckerle4": lambda b, x: b[0] / b[1] * np.exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Thurber": lambda b, x: polyval(x, b[:4]) / polyval(x, [1, *b[4:]]),
}
T = np.linspace(0, 5, 40)
NOISE = 0.05 * np.random.default_rng(0).normal(size=len(T))
Y = 3 * np.exp(-T) + NOISE


def decay(p):
    return p[0] * np.exp(-p[1] * T) - Y


def decay_by_scipy():
    return scipy.optimize.curve_fit(lambda t, a, k: a * np.exp(-k * t), T, Y, [1, 2])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", MODELS)
def test_nist_s_certified_values_for_at_most_twice_scipy_s_calls(name, start):
    data, calls = {key: np.array(value) for key, value in NIST[name].items()}, []

    def residuals(b):
        calls.append(b)
        return MODELS[name](b, data["x"]) - data["y"]

    fit = minimize(residuals, data["starts"][start], residuals=True)
    assert fit.x == pytest.approx(data["values"], rel=1e-4)
    assert fit.stderr == pytest.approx(data["errors"], rel=1e-2)
    assert (fit.success, fit.nfev) == (True, len(calls))
    scipy.optimize.least_squares(residuals, data["starts"][start])
    assert fit.nfev <= 2 * (len(calls) - fit.nfev)


@settings(max_examples=10)
@given(st.lists(st.integers(-12, 12), min_size=3, max_size=3))
def test_the_covariance_is_curve_fit_s_in_any_units(powers):
    *units, scale = 10.0 ** np.array(powers)
    fit = minimize(lambda p: scale * decay(p / units), np.multiply([1, 2], units), residuals=True)
    values, covariance = decay_by_scipy()
    assert fit.x / units == pytest.approx(values, rel=1e-5)
    assert fit.covariance / np.outer(units, units) == pytest.approx(covariance, rel=1e-3)


@pytest.mark.parametrize(
    "terms",
    [
        {"jac": lambda p: np.column_stack([np.exp(-p[1] * T), -T * p[0] * np.exp(-p[1] * T)])},
        {"constraints": {"type": "ineq", "fun": lambda p: 9 - p[0]}, "budget": 300},
        {"journal": "calls.jsonl", "budget": 100},
    ],
)
def test_with_a_jacobian_a_constraint_or_a_journal(terms, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit, (values, covariance) = minimize(decay, [1, 2], residuals=True, **terms), decay_by_scipy()
    assert fit.x == pytest.approx(values, rel=1e-3)
    assert fit.covariance == pytest.approx(covariance, rel=1e-2)
    assert fit.fun == pytest.approx(decay(fit.x) @ decay(fit.x))


def test_errors_are_in_the_users_units_and_a_fixed_parameter_has_none():
    bounds = {"a": (0, 10), "c": 0.0, "k": {"low": 1e-3, "high": 1e3, "scale": "log"}}
    fit = minimize(lambda a, c, k: decay([a, k]) + c, bounds=bounds, residuals=True)
    errors = np.sqrt(decay_by_scipy()[1].diagonal())
    assert fit.stderr == pytest.approx([errors[0], 0, errors[1]], rel=1e-3)


@pytest.mark.parametrize(
    ("combined", "named"),
    [(np.prod, r"tell x\[0\] and x\[1\] apart"), (np.sum, "apart"), (min, r"determine x\[1\]")],
)
def test_what_the_data_cannot_tell_has_an_infinite_error(combined, named):
    with pytest.warns(UserWarning, match=named):
        fit = minimize(lambda p: decay([combined(p[:2]), p[2]]), [1, 9, 2], residuals=True)
    assert fit.stderr[1] == np.inf
    assert fit.stderr[2] == pytest.approx(np.sqrt(decay_by_scipy()[1][1, 1]), rel=1e-3)


def test_a_parameter_that_ends_at_zero_keeps_its_error():
    y = 2 * T + NOISE - np.polyval(np.polyfit(T, NOISE, 1), T)
    fit = minimize(lambda p: np.polyval(p, T) - y, [1, 1], residuals=True)
    assert fit.covariance == pytest.approx(np.polyfit(T, y, 1, cov=True)[1], rel=1e-4)


def test_in_a_box_it_leaves_the_start_s_basin():
    def wave(p):
        return p[0] * np.sin(p[1] * T + p[2]) - 2 * np.sin(11 * T + 1) - NOISE

    start, box = [1, 2, 0], [(0, 5), (0, 20), (-3.2, 3.2)]
    assert minimize(wave, start, residuals=True).fun > 10
    fits = [minimize(wave, start, bounds=box, residuals=True, seed=seed) for seed in range(3)]
    assert np.median([fit.x for fit in fits], axis=0) == pytest.approx([2, 11, 1], abs=0.05)


def test_any_optimizer_minimises_the_sum():
    fit = minimize(decay, [1, 2], residuals=True, method="lbfgs")
    assert fit.x == pytest.approx(decay_by_scipy()[0], rel=1e-4)


def test_residuals_without_the_keyword_get_a_hint():
    with pytest.raises(InputError, match="residuals=True"):
        minimize(decay, [1, 2])


@pytest.mark.parametrize(
    "bounds", [(0, 2), ([0, 0], [2, 5]), ([-np.inf, 0], 2), [(0, 2), (1, 5)], ((0, 2), (0, 2))]
)
def test_bounds_may_be_lows_and_highs_as_in_least_squares(bounds):
    fit = minimize(lambda p: [*(p - [3, 1.5]), 1], [1, 1], bounds=bounds, residuals=True)
    assert fit.x == pytest.approx([2, 1.5], abs=1e-4)


def test_bounds_that_can_be_read_in_two_ways_are_refused():
    with pytest.raises(InputError, match="lows, highs"):
        minimize(decay, [2, 2], bounds=([0, 1.5], [3, 4]), residuals=True)


def test_a_jacobian_may_be_sparse():
    design = scipy.sparse.csr_array(np.vander(T, 2))
    fit = minimize(lambda p: design @ p - Y, [0, 0], jac=lambda p: design, residuals=True)
    assert fit.x == pytest.approx(np.polyfit(T, Y, 1))


def test_a_start_on_a_plateau_ends_at_once_and_is_no_success():
    with pytest.warns(UserWarning, match="infinite"):
        fit = minimize(lambda p: p[0] * p[1] * T - Y, [0, 0], residuals=True)
    assert (fit.success, fit.nfev < 20) == (False, True)
