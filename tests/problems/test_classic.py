"""The oracles are the formulas as textbooks print them, and their complex-step derivatives."""

import numpy as np
import pytest
from numpy import cos, exp, pi, sin, sqrt
from scipy.optimize import rosen

from optlearn.problems import PROBLEMS
from optlearn.problems.classic.catalog import FUNCTIONS


def ranks(x):
    return np.arange(1, len(x) + 1)


def levy(x):
    w = 1 + (x - 1) / 4
    body = sum((w[:-1] - 1) ** 2 * (1 + 10 * sin(pi * w[:-1] + 1) ** 2))
    return sin(pi * w[0]) ** 2 + body + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


def branin(x):
    valley = x[1] - 5.1 / (4 * pi**2) * x[0] ** 2 + 5 / pi * x[0] - 6
    return valley**2 + 10 * (1 - 1 / (8 * pi)) * cos(x[0]) + 10


PRINTED = {
    "sphere": lambda x: x @ x,
    "ellipsoid": lambda x: np.logspace(0, 6, len(x)) @ x**2,
    "zakharov": lambda x: x @ x + (ranks(x) @ x / 2) ** 2 + (ranks(x) @ x / 2) ** 4,
    "rosenbrock": rosen,
    "rastrigin": lambda x: sum(x**2 - 10 * cos(2 * pi * x) + 10),
    "ackley": lambda x: (
        20 + np.e - 20 * exp(-0.2 * sqrt(np.mean(x**2))) - exp(np.mean(cos(2 * pi * x)))
    ),
    "griewank": lambda x: 1 + x @ x / 4000 - np.prod(cos(x / sqrt(ranks(x)))),
    "levy": levy,
    "schwefel": lambda x: sum(418.9828872724338 - x * sin(sqrt(x * np.sign(x.real)))),
    "styblinski_tang": lambda x: sum(x**4 - 16 * x**2 + 5 * x) / 2,
    "himmelblau": lambda x: (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2,
    "beale": lambda x: sum(([1.5, 2.25, 2.625] - x[0] + x[0] * x[1] ** np.arange(1, 4)) ** 2),
    "branin": branin,
    "six_hump_camel": lambda x: (
        (4 - 2.1 * x[0] ** 2 + x[0] ** 4 / 3) * x[0] ** 2
        + x[0] * x[1]
        + 4 * x[1] ** 2 * (x[1] ** 2 - 1)
    ),
}


def classic(function, **settings):
    return PROBLEMS.create("classic", function=function, **settings)


def sample(problem, size):
    return np.random.default_rng(problem.dim).uniform(*problem.bounds.T, (size, problem.dim))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_gradients_are_the_textbook_s(name):
    for dim in (each for each in (1, 2, 7, 300) if each in FUNCTIONS[name].dims):
        problem, printed = classic(name, dim=dim), PRINTED[name]
        points = sample(problem, 3)
        values, gradients = problem.value_and_gradient(points)
        np.testing.assert_allclose(values, list(map(printed, points)), rtol=1e-10)
        np.testing.assert_allclose(problem.value(points), values, rtol=1e-13)
        expected = [printed(x).imag / 1e-30 for x in points[0] + 1e-30j * np.eye(dim)]
        np.testing.assert_allclose(gradients[0], expected, rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize("shift", [False, True, 0.25])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_optimum_is_the_least_value_in_the_box(name, shift):
    problem = classic(name, shift=shift)
    value, gradient = problem.value_and_gradient(problem.minimizer)
    assert value[0] == pytest.approx(problem.optimum, abs=1e-11)
    assert np.abs(gradient).max() < 1e-6
    assert problem.value(sample(problem, 20_000)).min() > problem.optimum
    assert np.array_equal(problem.minimizer, classic(name).minimizer) == (shift is False)


def test_a_start_sets_the_dimension_or_fills_it():
    assert classic("rosenbrock", start=[-1.2, 1, 0]).dim == 3
    assert classic("Six-hump camel", start=[1, -1]).space.start.tolist() == [1, -1]
    assert classic("sphere", dim=3, start=2).space.start.tolist() == [2, 2, 2]


def test_a_million_variables():
    values, gradients = classic("rosenbrock", dim=10**6).value_and_gradient(np.zeros(10**6))
    assert (values[0], gradients.sum()) == (10**6 - 1, -2 * (10**6 - 1))
