import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optlearn.optimizers.gradient.directions import InverseHessian, Steepest, TwoLoop
from optlearn.optimizers.gradient.trust_region import dogleg, next_radius

DIM = 6
seeds = st.integers(0, 10_000)


def convex(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(DIM, DIM))
    hessian = root @ root.T + np.eye(DIM)
    return hessian, [(s, hessian @ s) for s in rng.normal(size=(8, DIM))], rng.normal(size=DIM)


def equation_2_2(inverse, pairs):
    for s, y in pairs:
        left = np.eye(DIM) - np.outer(s, y) / (s @ y)
        inverse = left @ inverse @ left.T + np.outer(s, s) / (s @ y)
    return inverse


def after(directions, pairs, gradient):
    for s, y in pairs:
        directions.learn(s, y)
    return directions.at(gradient, np.linalg.norm(gradient))


@given(seeds)
def test_bfgs_is_equation_2_2(seed):
    _, pairs, gradient = convex(seed)
    found = after(InverseHessian(np.inf, DIM, reset=100), pairs, gradient)
    assert found == pytest.approx(-equation_2_2(np.eye(DIM), pairs) @ gradient)


@given(seeds)
def test_lbfgs_is_equation_2_2_on_its_last_pairs(seed):
    _, pairs, gradient = convex(seed)
    s, y = pairs[-1]
    inverse = equation_2_2(np.eye(DIM) * (s @ y) / (y @ y), pairs[-3:])
    found = after(TwoLoop(np.inf, DIM, memory=3), pairs, gradient)
    assert found == pytest.approx(-inverse @ gradient)


def test_bfgs_returns_to_the_identity():
    _, pairs, gradient = convex(0)
    assert after(InverseHessian(np.inf, DIM, reset=8), pairs, gradient) == pytest.approx(-gradient)


@pytest.mark.parametrize("kind", [InverseHessian, TwoLoop])
@pytest.mark.parametrize("factor", [-1.0, 0.0, np.nan])
def test_a_pair_without_positive_curvature_is_skipped(kind, factor):
    _, pairs, gradient = convex(0)
    spoilt = [*pairs, (gradient, factor * gradient)]
    expected = after(kind(np.inf, DIM, 20), pairs, gradient)
    assert np.array_equal(after(kind(np.inf, DIM, 20), spoilt, gradient), expected)


def test_only_a_gradient_beyond_reach_is_shortened():
    assert after(Steepest(10), [], np.array([3.0, 4.0])) == pytest.approx([-3, -4])
    assert after(Steepest(10), [], np.array([3e30, 4e30])) == pytest.approx([-6, -8])


@given(seeds, st.floats(0.01, 2))
def test_the_dogleg_keeps_to_the_region_and_beats_the_cauchy_point(seed, fraction):
    hessian, _, gradient = convex(seed)
    newton = np.linalg.solve(hessian, -gradient)
    radius = fraction * np.linalg.norm(newton)
    step = dogleg(gradient, hessian, radius)

    def model(s):
        return gradient @ s + 0.5 * s @ hessian @ s

    downhill = np.linspace(0, radius, 50)[:, None] * -gradient / np.linalg.norm(gradient)
    assert model(step) <= min(map(model, downhill)) + 1e-12
    if fraction >= 1:
        assert step == pytest.approx(newton)
    else:
        assert np.linalg.norm(step) == pytest.approx(radius)


def test_the_dogleg_refuses_an_indefinite_model():
    assert dogleg(np.ones(2), np.diag([1.0, -1.0]), 1.0) is None


def test_the_radius_follows_the_models_record():
    assert [next_radius(4, 4, ratio) for ratio in (-1, 0.5, 0.9)] == [1, 4, 8]
    assert next_radius(4, 1, 0.9) == 4
