"""Autodiff through the TensorFlow form is the oracle for the analytic gradients."""

from types import FunctionType

import numpy as np
import pytest
import tensorflow as tf

from optlearn.problems.cec import tensorflow_basic
from optlearn.problems.cec.compiled import kernels_of
from optlearn.problems.cec.components import Component
from optlearn.problems.cec.problem import CecFunction, cec17
from optlearn.problems.cec.tensorflow_form import tensorflow_form
from optlearn.problems.compiled.problem import KernelProblem
from tests.problems.cec.years import COMPETITIONS, FUNCTIONS

BASIC = [
    name
    for name, function in vars(tensorflow_basic).items()
    if isinstance(function, FunctionType) and not name.startswith("_")
]


class Alone(KernelProblem):
    def __init__(self, name, size):
        super().__init__([(-100, 100)] * size)
        self.components = [Component(np.zeros(size), np.eye(size), ((name, size),))]

    def _compile(self):
        return kernels_of(self.components, 0.0)


def autodiff(form, points):
    with tf.GradientTape() as tape:
        tape.watch(points)
        values = form(points)
    return values, tape.gradient(values, points)


def assert_agreement(problem, differentiate):
    rng = np.random.default_rng(problem.function)
    centres = np.array([each.shift for each in problem.components])
    near = [centres + radius * rng.normal(size=centres.shape) for radius in (1e-2, 3)]
    points = np.vstack([*near, rng.uniform(-100, 100, (6, problem.dim)), centres])
    expected_values, expected = differentiate(problem.tensorflow_form(), tf.constant(points))
    values, gradients = problem.value_and_gradient(points)
    np.testing.assert_allclose(values, expected_values, rtol=1e-10)
    assert np.isfinite(expected).all()
    # Weierstrass's last terms turn rounding in z into 1e-5 of the slope. Centres are kinks.
    names = [name for each in problem.components for name, _ in each.terms]
    tolerance = 1e-3 if "weierstrass" in names else 1e-8
    errors = np.linalg.norm(gradients - expected, axis=1)[: -len(centres)]
    assert (errors <= tolerance * np.linalg.norm(expected, axis=1)[: -len(centres)]).all()


@pytest.mark.parametrize("name", BASIC)
def test_each_basic_function_alone(name):
    """In a hybrid, a steep neighbour would hide an error in a gentle function."""
    size = 11
    alone = Alone(name, size)
    radii = np.array([[0.1], [3], [1000 if name == "schwefel" else 10]])
    points = radii * np.random.default_rng(0).uniform(-1, 1, (3, size))
    expected_values, expected = autodiff(
        tensorflow_form(alone.components, 0.0), tf.constant(points)
    )
    values, gradients = alone.value_and_gradient(points)
    np.testing.assert_allclose(values, expected_values, rtol=1e-9)
    np.testing.assert_allclose(gradients, expected, rtol=1e-2 if name == "weierstrass" else 1e-7)


@pytest.mark.parametrize(
    ("year", "function", "dim"),
    [*((*each, 10) for each in FUNCTIONS), (2017, 7, 100), (2017, 13, 30), (2017, 29, 50)],
)
def test_gradients_match_autodiff(year, function, dim):
    assert_agreement(CecFunction(COMPETITIONS[year], function, dim), autodiff)


def test_the_form_compiles_under_xla():
    assert_agreement(cec17(22, 10), tf.function(autodiff, jit_compile=True, autograph=False))
