"""The Gaussian process against scikit-learn's, and the optimizer that is built on it."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

import optlearn
from optlearn.optimizers.bayesian.planner import log_improvement
from optlearn.optimizers.bayesian.process import JITTER, LEVEL, Kernel, Process, likeliest_kernel

KERNEL = Kernel(np.array([0.3, 0.8, 2.0]), signal=1.7, noise=0.05 + JITTER)
POINTS, OTHERS = np.random.default_rng(0).random((2, 25, 3))
VALUES = np.sin(5 * POINTS[:, 0]) + POINTS[:, 1]


def peer(points, values):
    smooth = ConstantKernel(KERNEL.signal) * Matern(KERNEL.lengths, nu=2.5)
    kernel = ConstantKernel(LEVEL, "fixed") + smooth + WhiteKernel(KERNEL.noise - JITTER)
    return GaussianProcessRegressor(kernel, alpha=JITTER, optimizer=None).fit(points, values)


def test_the_posterior_and_the_evidence_are_scikit_learn_s():
    ours, theirs = Process(KERNEL, POINTS, VALUES), peer(POINTS, VALUES)
    (means, errors), expected = ours.predict(OTHERS), theirs.predict(OTHERS, return_std=True)
    np.testing.assert_allclose([means, np.sqrt(errors**2 + 0.05)], expected, atol=1e-8)
    evidence, slopes = theirs.log_marginal_likelihood(theirs.kernel_.theta, eval_gradient=True)
    assert ours.evidence()[0] - 25 / 2 * np.log(2 * np.pi) == pytest.approx(evidence)
    np.testing.assert_allclose(ours.evidence()[1], slopes[[1, 2, 3, 0, 4]], rtol=1e-6)


def test_a_surprise_is_the_miss_of_a_process_without_that_row():
    mean, deviation = peer(POINTS[1:], VALUES[1:]).predict(POINTS[:1], return_std=True)
    surprise = Process(KERNEL, POINTS, VALUES).surprises()[0]
    assert surprise == pytest.approx((VALUES[0] - mean[0]) / deviation[0], rel=1e-5)


def test_the_fit_finds_the_noise_and_the_idle_variable():
    rng = np.random.default_rng(0)
    points = rng.random((120, 2))
    values = np.sin(6 * points[:, 0]) + rng.normal(0, 0.2, 120)
    kernel = likeliest_kernel(points, values, np.arange(2), noisy=True)
    assert np.sqrt(kernel.noise) == pytest.approx(0.2, rel=0.25)
    assert kernel.lengths[1] > 3 * kernel.lengths[0]


@pytest.mark.parametrize("z", [-30.0, -2.0, 0.0, 0.5, 6.0])
def test_expected_improvement_is_its_integral(z):
    area = integrate.quad(lambda t: t * stats.norm.pdf(t - z), 0, 20, epsabs=0, points=[0.1, 6])
    assert log_improvement(np.array([z]))[0] == pytest.approx(np.log(area[0]), abs=1e-6)


def test_under_noise_a_run_reports_the_model_s_design_with_a_fresh_mean():
    rng, gaps = np.random.default_rng(0), []
    problem = optlearn.from_function(
        lambda x: np.sum((x - 0.3) ** 2) + rng.normal(0, 0.05), [(0, 1)] * 2, noisy=True
    )
    for seed in range(3):
        result = optlearn.minimize(problem, {"name": "bayesian", "batch": 5}, budget=50, seed=seed)
        gaps.append(np.sum((result.x - 0.3) ** 2))
        assert result.nfev == 50
        assert abs(result.fun - gaps[-1]) < 0.07
    assert np.median(gaps) < 0.02


def test_under_a_noisy_limit_it_ends_just_inside():
    rng = np.random.default_rng(0)
    problem = optlearn.from_function(
        lambda x: x @ x + rng.normal(0, 0.02),
        [(0, 1)] * 2,
        inequalities=lambda x: [1 - x.sum() + rng.normal(0, 0.02)],
        noisy=True,
    )
    result = optlearn.minimize(problem, {"name": "bayesian", "batch": 5}, budget=50)
    assert 0.99 < result.x.sum() < 1.08
    assert result.x @ result.x < 0.6


def test_it_is_the_default_for_a_noisy_costly_problem(tmp_path):
    rng = np.random.default_rng(0)
    result = optlearn.minimize(
        lambda x: x[0] + rng.normal(0, 0.02),
        bounds=[(0, 1)],
        noisy=True,
        journal=tmp_path / "calls.jsonl",
        budget=20,
    )
    assert result.method == "It used bayesian."
    assert result.nfev == 20
    assert result.x[0] < 0.1


def test_it_tries_each_design_that_is_not_known_once_and_ends():
    calls = []

    def cost(size, metal):
        calls.append((size, metal))
        return (size - 2) ** 2 + (metal == "tin")

    variables = {"size": {"values": [1, 2, 5]}, "metal": {"choices": ["tin", "zinc"]}}
    known = pd.DataFrame({"size": [1, 5], "metal": "tin", "value": [2, 10]})
    result = optlearn.minimize(optlearn.from_function(cost, variables, known=known), "bayesian")
    assert (result.message, result.variables) == ("converged", {"size": 2, "metal": "zinc"})
    assert sorted(calls[:4]) == [(1, "zinc"), (2, "tin"), (2, "zinc"), (5, "zinc")]
