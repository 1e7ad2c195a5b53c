"""The objective along a direction, as a line search sees it."""

import math
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.machine.calls import call_address
from optlearn.machine.jit import part
from optlearn.machine.ledger import Ledger, evaluate
from optlearn.optimizers.gradient.landscape import Landscape, confine, zero_where_blocked
from optlearn.optimizers.gradient.vectors import assign, dot


class Sample(NamedTuple):
    """A point on a ray. The step and the value are arrays of one number, so they can change."""

    step: Array
    value: Array
    point: Array
    gradient: Array  # in the landscape's units, once the slope has been asked for

    @classmethod
    def of(cls, dim: int) -> "Sample":
        return cls(np.zeros(1), np.zeros(1), np.zeros(dim), np.zeros(dim))


class Ray(NamedTuple):
    """The path x + step p, bent along any wall that it meets. Nothing is evaluated twice."""

    ledger: Ledger
    land: Landscape
    x: Array
    direction: Array
    latest: Sample
    kept: Sample  # the last one with a finite slope, which is where any search ends
    # The address of a function that writes the latest gradient. 0 if each comes with its value.
    fetch_gradient: int


@part
def value_at(ray: Ray, step: float) -> float:
    latest, unit = ray.latest, ray.land.unit
    for i in range(ray.x.size):
        latest.point[i] = ray.x[i] + step * ray.direction[i] * unit[i]
    confine(ray.land, latest.point)
    latest.step[0], latest.value[0] = step, evaluate(ray.ledger, latest.point, latest.gradient)
    return latest.value[0]


@part
def slope_at(ray: Ray) -> float:
    latest, kept = ray.latest, ray.kept
    if ray.fetch_gradient and call_address(ray.fetch_gradient, latest.step[0]):
        return math.nan
    for i in range(ray.x.size):
        latest.gradient[i] *= ray.land.unit[i]
    if not math.isfinite(dot(latest.gradient, ray.direction)):
        return math.nan
    kept.step[0], kept.value[0] = latest.step[0], latest.value[0]
    assign(kept.point, 1.0, latest.point)
    assign(kept.gradient, 1.0, latest.gradient)
    zero_where_blocked(ray.land, latest.point, ray.direction, 1.0, latest.gradient)
    return dot(latest.gradient, ray.direction)
