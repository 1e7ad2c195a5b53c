"""Small problems that are not built like BBOB: curve fits, and kinks, plateaus and holes.

A seed draws the data and the start. Each problem has a box around the true parameters.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares


class Case(NamedTuple):
    name: str
    function: Callable
    bounds: np.ndarray
    start: np.ndarray
    lowest: float


def _peaks(p, t):
    heights, places, widths = np.reshape(p, (-1, 3)).T
    return np.exp(-0.5 * ((t[:, None] - places) / widths) ** 2) @ heights


def _network(p, t):
    return np.tanh(np.outer(t, p[0:3]) + p[3:6]) @ p[6:9] + p[9]


# The model, its true parameters, and the range of its input.
_CURVES = {
    "decay": (lambda p, t: p[0] * np.exp(-p[1] * t), [240, 0.013], (0, 300)),
    "enzyme": (lambda p, t: p[0] * t / (p[1] + t), [0.8, 35], (1, 200)),
    "arrhenius": (lambda p, t: np.exp(p[0] - p[1] / t), [9, 3000], (280, 400)),
    "growth": (lambda p, t: p[0] / (1 + np.exp(p[1] - p[2] * t)), [70, 2.6, 0.07], (0, 90)),
    "power law": (lambda p, t: p[0] * t ** p[1] + p[2], [2, 0.7, 5], (1, 50)),
    "dose": (lambda p, t: p[0] + p[1] / (1 + (t / p[2]) ** p[3]), [5, 90, 3, 1.5], (0.1, 20)),
    "two decays": (lambda p, t: np.exp(-np.outer(t, p[2:])) @ p[:2], [3, 1, 2, 0.3], (0, 8)),
    "ringing": (
        lambda p, t: p[0] * np.exp(-p[1] * t) * np.cos(p[2] * t + p[3]) + p[4],
        [2, 0.5, 2, 0.6, 0.4],
        (0, 5),
    ),
    "rational": (
        lambda p, t: np.polyval(p[:3], t) / (1 + p[3] * t + p[4] * t**2),
        [0.5, 2, 1, 0.7, 0.2],
        (0, 10),
    ),
    "polynomial": (np.polyval, [1, -2, 0.5, 3, -1, 2], (0, 2)),
    "two peaks": (lambda p, t: _peaks(p[:6], t) + p[6], [5, 2, 0.8, 3, 5, 1.2, 1], (0, 9)),
    "seasons": (
        lambda p, t: p[0] + p[1] * t + np.sin(np.outer(t, p[2:4]) + p[4:6]) @ p[6:8],
        [10, 0.3, 0.5, 1.4, 1, -0.5, 3, 1],
        (0, 8),
    ),
    "network": (_network, [1.5, -0.8, 2, 1, 0.5, -2, 1, 2, -1.5, 0.5], (-3, 3)),
    "four peaks": (_peaks, [4, 1, 0.6, 2, 2.5, 0.7, 5, 5, 1, 3, 9, 1.5], (0, 13)),
}


def _valley(x):
    return np.append(10 * (x[1:] - x[:-1] ** 2), 1 - x[:-1])


def _singular(x):
    a, b, c, d = x
    return np.array([a + 10 * b, 5**0.5 * (c - d), (b - 2 * c) ** 2, 10**0.5 * (a - d) ** 2])


def smooth_fits(seed: int) -> list[Case]:
    """Sums of squares in 2 to 12 variables. In two, the best point is on a bound."""
    rng, cases = np.random.default_rng(seed), []

    def add(name, residuals, bounds, start, near):
        near = np.clip(near, *bounds.T)
        fit = least_squares(residuals, near, bounds=bounds.T, x_scale="jac", ftol=1e-15, xtol=1e-15)
        cases.append(Case(name, lambda x: np.sum(residuals(x) ** 2), bounds, start, 2 * fit.cost))

    for name, (model, truth, (first, last)) in _CURVES.items():
        truth, t = np.array(truth, dtype=float), np.linspace(first, last, 40)
        clean = model(truth, t)
        data = clean + 0.01 * clean.std() * rng.standard_normal(len(t))
        factors = rng.uniform([[0.1], [2]], [[0.5], [5]], (2, len(truth)))
        start = truth * np.exp(rng.uniform(-0.4, 0.4, len(truth)))

        def residuals(p, model=model, t=t, data=data):
            return model(p, t) - data

        add(name, residuals, np.sort(truth * factors, axis=0).T, start, truth)
        if name in ("dose", "two peaks"):
            factors[1, :2], start[:2] = 0.9, 0.7 * truth[:2]
            add(f"{name}, on a bound", residuals, (truth * factors).T, start, truth)
    for name, residuals, near in [
        ("short valley", _valley, np.ones(2)),
        ("long valley", _valley, np.ones(8)),
        ("singular", _singular, np.zeros(4)),
    ]:
        add(
            name, residuals, np.tile([-3.0, 4], (len(near), 1)), rng.uniform(-1, 2, len(near)), near
        )
    return cases


def rough_problems(seed: int) -> list[Case]:
    """Each has a lowest value of 0."""
    rng = np.random.default_rng(seed)
    rows, truth, t = rng.normal(size=(30, 6)), rng.uniform(-1, 1, 6), np.linspace(0, 6, 40)

    def misses(x):
        return rows @ (x - truth)

    def wave(x):
        return (2 + x[0]) * np.sin((7 + 3 * x[1]) * t + x[2]) + np.sin((15 + 3 * x[3]) * t + x[4])

    def with_holes(x):
        return np.nan if x[0] > truth[0] + 0.01 or x[1] < -1.5 else np.sum(misses(x) ** 2)

    functions = {
        "absolute errors": lambda x: np.abs(misses(x)).sum(),
        "largest error": lambda x: np.abs(misses(x)).max(),
        "robust loss": lambda x: np.log1p((10 * misses(x)) ** 2).sum(),
        "rounded": lambda x: np.floor(5 * np.abs(misses(x))).sum(),
        "saturated": lambda x: min(np.sum(misses(x) ** 2), 60.0),
        "holes": with_holes,
        "steep": lambda x: np.sum(np.cosh(4 * misses(x)) - 1) ** 0.5,
        "frequencies": lambda x: np.sum((wave(x) - wave(truth)) ** 2) + (x[5] - truth[5]) ** 2,
    }
    bounds, start = np.tile([-2.0, 2], (6, 1)), rng.uniform(-1.5, 1.5, 6)
    start[0] = -1.2
    return [Case(name, function, bounds, start, 0.0) for name, function in functions.items()]
