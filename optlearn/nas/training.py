"""The rules of training that every engine follows: inputs, the box, clipping and Adam.

Networks work in coordinates where the problem's box is [-REACH, REACH].
"""

import math
from typing import NamedTuple

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.problem import Problem
from optlearn.nas.plan import PIXELS, Plan

REACH = 100.0
INPUTS = 20_000
# The longest gradient that a row passes back. Overlapping residues give 1e30, and one such row
# would swamp Adam's second moment for good.
GRADIENT_LIMIT = 0.1
# Biases move the cloud of points and kernels shrink it: at one rate, it shrinks before it arrives.
BIAS_PACE = 10.0
RATE = 1e-3
PERIODIC_SPREAD = 0.1
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


def draw_inputs(seed: int, count: int = INPUTS) -> Array:
    """The fixed matrices, one a row. Training walks through them in order, and starts again."""
    return np.random.default_rng(seed).uniform(-REACH, REACH, (count, PIXELS))


def fresh_weights(plan: Plan, problem: Problem, rng: np.random.Generator) -> Array:
    """The outputs start as a wide cloud about the box's centre, unless the box wraps around.

    There a wide cloud covers every angle, and its mean gradient only straightens a chain. So it
    starts narrow, at a random place.
    """
    weights = plan.draw_weights(rng)
    if problem.periodic:
        matrix, biases = plan.split_head(weights)
        matrix *= PERIODIC_SPREAD
        biases[:] = draw_place(plan.dim, rng)
    return weights


def draw_place(dim: int, rng: np.random.Generator) -> Array:
    return rng.uniform(-REACH / 2, REACH / 2, dim)


def rate_factors(plan: Plan) -> Array:
    """What multiplies Adam's rate for each weight."""
    factors = np.ones(plan.size)
    for layer in plan.layers:
        factors[layer.bias] = BIAS_PACE
    factors[-plan.dim :] = BIAS_PACE
    return factors


class Box(NamedTuple):
    """The map from a network's outputs to a problem's points."""

    centre: Array
    scale: Array
    low: Array  # infinite where the problem has no walls
    high: Array

    @classmethod
    def of(cls, problem: Problem) -> "Box":
        low, high = problem.bounds.T.copy()
        far = np.full(problem.dim, np.inf)
        walls = (low, high) if problem.bounded else (-far, far)
        return cls((low + high) / 2, (high - low) / (2 * REACH), *walls)

    def points(self, outputs: Array) -> Array:
        """An output that is not finite, from a network that has diverged, becomes the centre."""
        finite = np.where(np.isfinite(outputs), outputs, 0.0)
        return np.clip(self.centre + self.scale * finite, self.low, self.high)

    def inward(self, points: Array, gradients: Array) -> Array:
        """The gradients without their pushes against a wall, which would drive outputs away."""
        blocked = (points <= self.low) & (gradients > 0) | (points >= self.high) & (gradients < 0)
        return np.where(blocked, 0.0, gradients)

    def pull_back(self, gradients: Array) -> Array:
        """Each row's gradient at the outputs, clipped in length; nothing if that is not finite."""
        slopes = gradients * self.scale
        lengths = np.linalg.norm(slopes, axis=-1, keepdims=True)
        shrink = GRADIENT_LIMIT / np.maximum(lengths, GRADIENT_LIMIT)
        return np.where(np.isfinite(lengths), slopes, 0.0) * np.nan_to_num(shrink)


class Adam:
    """Kingma and Ba's update in the form that ends their section 2, as in Keras."""

    def __init__(self, shape: int | tuple[int, ...]) -> None:
        self._mean, self._square = np.zeros(shape), np.zeros(shape)
        self._steps = 0

    def update(self, weights: Array, gradient: Array, rate: float = RATE) -> None:
        """Move the weights in place."""
        self._steps += 1
        self._mean += (1 - BETA_1) * (gradient - self._mean)
        self._square += (1 - BETA_2) * (gradient**2 - self._square)
        size = rate * math.sqrt(1 - BETA_2**self._steps) / (1 - BETA_1**self._steps)
        weights -= size * self._mean / (np.sqrt(self._square) + EPSILON)
