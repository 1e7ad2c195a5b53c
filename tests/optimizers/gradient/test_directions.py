import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from optlearn.core.shortcuts import Kernel
from optlearn.optimizers.gradient import directions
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


@given(seeds)
def test_bfgs_is_equation_2_2(seed):
    _, pairs, _ = convex(seed)
    inverse = np.eye(DIM)
    for s, y in pairs:
        directions.update_inverse(inverse, s, y, directions.curvature(s, y), np.empty(DIM))
    assert inverse == pytest.approx(equation_2_2(np.eye(DIM), pairs))


@given(seeds)
def test_lbfgs_is_equation_2_2_on_its_last_pairs(seed):
    _, pairs, gradient = convex(seed)
    history, found = directions.History.of(DIM, memory=3), gradient.copy()
    for count, (s, y) in enumerate(pairs):
        directions.remember(history, count, s, y, directions.curvature(s, y))
    directions.two_loop(history, len(pairs), 0.7, Kernel(0, None, None), None, found)
    assert found == pytest.approx(equation_2_2(0.7 * np.eye(DIM), pairs[-3:]) @ gradient)


@pytest.mark.parametrize("factor", [-1.0, 0.0, np.nan])
def test_a_pair_without_positive_curvature_is_skipped(factor):
    assert directions.curvature(np.ones(DIM), factor * np.ones(DIM)) == 0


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
