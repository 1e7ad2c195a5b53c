"""The rules of training that every engine follows: inputs, the box, and the gradients' length.

Networks work in coordinates where the problem's box is [-REACH, REACH].
"""

from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.space import Space
from optlearn.nas.plan import PIXELS, Plan

REACH = 100.0
INPUTS = 20_000
# The longest gradient that a row passes back. Overlapping residues give 1e30, and one such row
# would swamp Adam's second moment for good.
GRADIENT_LIMIT = 0.1
# Biases move the cloud of points and kernels shrink it: at one rate, it shrinks before it arrives.
BIAS_FACTOR = 10.0
_RESOLUTION_IN_UNITS = 1e-8  # CEC's, on whose functions the limit was tuned
_VANISHING = 1e-150  # its square is still a float
RATE = 1e-3
PERIODIC_SPREAD = 0.1
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


def draw_inputs(seed: int, count: int = INPUTS) -> Array:
    """The fixed matrices, one a row. Training walks through them in order, and starts again."""
    return np.random.default_rng(seed).uniform(-REACH, REACH, (count, PIXELS))


def fresh_weights(plan: Plan, space: Space, rng: np.random.Generator) -> Array:
    """The outputs start as a wide cloud about the box's centre, unless the box wraps around.

    There a wide cloud covers every angle, and its mean gradient only straightens a chain. So it
    starts narrow, at a random place.
    """
    weights = plan.draw_weights(rng)
    if space.periodic:
        matrix, biases = plan.split_head(weights)
        matrix *= PERIODIC_SPREAD
        biases[:] = draw_place(plan.dim, rng)
    return weights


def draw_place(dim: int, rng: np.random.Generator) -> Array:
    return rng.uniform(-REACH / 2, REACH / 2, dim)


def in_box(point: Array, space: Space) -> Array:
    """Angles meet no wall while they train, so a result may be whole turns outside the box."""
    return space.inside(point)[0] if space.periodic else point


def _unit_of_value(objective: Objective) -> float:
    """Where a problem does not say, no gradient is short, and so only directions count."""
    if objective.resolution:
        return objective.resolution / _RESOLUTION_IN_UNITS
    return objective.shortcuts.hop_temperature or (
        1.0 if objective.space.natural_units else _VANISHING
    )


class OutputMap(NamedTuple):
    """The map from a network's outputs to a problem's points."""

    centre: Array
    scale: Array
    low: Array  # infinite where the problem has no walls
    high: Array
    shortest: float  # a gradient at least this long is rescaled to GRADIENT_LIMIT

    @classmethod
    def of(cls, objective: Objective) -> "OutputMap":
        return cls.onto(objective.space, GRADIENT_LIMIT * _unit_of_value(objective))

    @classmethod
    def onto(cls, space: Space, shortest: float = GRADIENT_LIMIT) -> "OutputMap":
        """A bit's output becomes its probability."""
        (low, high), (lowest, highest) = (
            np.where(space.is_bit, [[0], [1]], ends) for ends in (space.bounds.T, space.walls)
        )
        return cls((low + high) / 2, (high - low) / (2 * REACH), lowest, highest, shortest)

    def points(self, outputs: Array) -> Array:
        """An output that is not finite, from a network that has diverged, becomes the centre."""
        finite = np.where(np.isfinite(outputs), outputs, 0.0)
        return np.clip(self.centre + self.scale * finite, self.low, self.high)

    def inward(self, points: Array, gradients: Array) -> Array:
        """The gradients without their pushes against a wall, which would drive outputs away."""
        blocked = (points <= self.low) & (gradients > 0) | (points >= self.high) & (gradients < 0)
        return np.where(blocked, 0.0, gradients)

    def pull_back(self, gradients: Array) -> Array:
        """Each row's gradient at the outputs, rescaled; nothing if that is not finite."""
        slopes = gradients * self.scale
        lengths = np.linalg.norm(slopes, axis=-1, keepdims=True)
        shrink = GRADIENT_LIMIT / np.maximum(lengths, self.shortest)
        return np.where(np.isfinite(lengths), slopes, 0.0) * np.nan_to_num(shrink)
