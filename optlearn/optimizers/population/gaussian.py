"""One run of CMA-ES. Equation numbers are those of Hansen's tutorial (arXiv:1604.00772).

Samples come from a Cholesky factor of the covariance, not from its eigenvectors (Krause,
Arbones and Igel 2016). The distribution is the same, and the factor costs a tenth as much.
"""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf

from optlearn.base.arrays import Array, IntArray
from optlearn.core.objective import Objective
from optlearn.machine.jit import jit

VALUE_NOISE = 1e-14  # values that differ by less than this part differ only by rounding
_LEAST_SHRINKING = 1e-12  # of the first step
_LEAST_INDEPENDENCE = 1e-7  # the part of a coordinate's spread that the others do not explain
_LONGEST_STEP_IN_A_BOX, _LONGEST_STEP = 1e4, 1e30  # in widths
_GENERATIONS_BETWEEN_CHECKS = 5
_LONGEST_HISTORY = 20_000
_INTEGER_SPREAD = 0.2  # of the distance to the next value


class Rates(NamedTuple):
    """Table 1. The weights are by rank, and those of the worse half are negative."""

    weights: Array
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float

    @classmethod
    def of(cls, size: int, n: int, active: bool) -> "Rates":
        raw = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))  # eq. 49
        good, bad = raw[: size // 2], raw[size // 2 :]
        mu_eff, mu_bad = (float(half.sum() ** 2 / (half @ half)) for half in (good, bad))
        c_sigma = (mu_eff + 2) / (n + mu_eff + 5)  # eq. 55
        d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
        c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)  # eq. 56
        c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)  # eq. 57
        c_mu = min(1 - c_1 - 1e-8, 2 * (mu_eff - 2 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
        limits = 1 + c_1 / c_mu, 1 + 2 * mu_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu)
        weights = np.append(good / good.sum(), active * min(limits) * bad / -bad.sum())  # 50 to 53
        return cls(weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu)


@jit
def learn(
    covariance: Array,
    paths: Array,
    normals: Array,
    steps: Array,
    order: IntArray,
    generation: int,
    rates: Rates,
) -> tuple[Array, float]:
    """Update the covariance and the paths. Returns the mean's step and sigma's growth."""
    weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu = rates
    size, n = steps.shape
    step, shares = np.empty(n), np.empty(size)
    squared_length = 0.0
    for j in range(n):
        mean_normal = step[j] = 0.0
        for rank in range(size // 2):  # eq. 41
            step[j] += weights[rank] * steps[order[rank], j]
            mean_normal += weights[rank] * normals[order[rank], j]
        paths[0, j] *= 1 - c_sigma  # eq. 43
        paths[0, j] += math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * mean_normal
        squared_length += paths[0, j] * paths[0, j]
    stretch = math.sqrt(squared_length / n) / (1 - 1 / (4 * n) + 1 / (21 * n * n))
    warmth = math.sqrt(1 - (1 - c_sigma) ** (2.0 * generation))
    h_sigma = 1.0 if stretch < (1.4 + 2 / (n + 1)) * warmth else 0.0
    for j in range(n):  # eq. 45
        paths[1, j] *= 1 - c_c
        paths[1, j] += h_sigma * math.sqrt(c_c * (2 - c_c) * mu_eff) * step[j]

    decay = 1 - c_1 + (1 - h_sigma) * c_1 * c_c * (2 - c_c)
    for rank in range(size):  # eq. 46
        k, squared_length = order[rank], 0.0
        for j in range(n):
            squared_length += normals[k, j] * normals[k, j]
        shares[k] = c_mu * weights[rank] * (n / squared_length if weights[rank] < 0 else 1.0)
        decay -= c_mu * weights[rank]
    for i in range(n):  # eq. 47
        share = c_1 * paths[1, i]
        for j in range(n):
            covariance[i, j] = decay * covariance[i, j] + share * paths[1, j]
        for k in range(size):
            share = shares[k] * steps[k, i]
            for j in range(n):
                covariance[i, j] += share * steps[k, j]
    return step, math.exp(min(c_sigma / d_sigma * (stretch - 1), 1.0))  # eq. 44


def usual_size(dim: int) -> int:
    return 4 + int(3 * math.log(dim))  # eq. 48


def state_size(size: int, dim: int) -> int:
    return (5 * dim + 8 * size) * dim


class Gaussian:
    """A normal distribution that learns from its best samples. Call `advance` until `has_ended`.

    `sigma` and the covariance are in widths of the box. Samples are mirrored at the walls: to draw
    again until one is inside nearly always fails in many dimensions.
    """

    def __init__(
        self,
        objective: Objective,
        rng: np.random.Generator,
        mean: Array,
        sigma: float,
        size: int,
        active: bool = True,
    ) -> None:
        self._objective, self._rng, dim = objective, rng, objective.dim
        self.mean, self.sigma, self.covariance = mean.astype(float), sigma, np.eye(dim)
        self.has_ended = False
        self._rates = rates = Rates.of(size, dim, active)
        self._widths, self._least_step = np.ptp(objective.bounds, axis=1), _LEAST_SHRINKING * sigma
        self._factor = np.eye(dim)  # upper triangular
        self._refactor_period = max(1, int(1 / (10 * dim * (rates.c_1 + rates.c_mu))))
        self._paths = np.zeros((2, dim))  # of the step size, and of the covariance
        self._generations = 0
        variables = objective.space.variables
        self._has_integers = variables is not None and variables.is_discrete.any()
        self._history: deque[tuple[float, float]] = deque(maxlen=_LONGEST_HISTORY)  # best, median

    def advance(self) -> tuple[Array, Array]:
        """One generation's points and values."""
        size = len(self._rates.weights)
        if self._has_integers:
            self._keep_integers_moving()
        normals = self._draw(size)
        steps, lengths = normals @ self._factor, self.sigma * self._widths
        points = mirrored(self.mean + lengths * steps, self._objective.space.walls)  # eqs. 38 to 40
        values = self._values(points)
        order = values.argsort(kind="stable")
        self._generations += 1
        self._history.append((values.item(order[0]), values.item(order[size // 2])))
        step, growth = learn(
            self.covariance, self._paths, normals, steps, order, self._generations, self._rates
        )
        self.mean += lengths * step
        self.sigma *= growth
        if self._generations % self._refactor_period == 0:
            factor, failed = dpotrf(self.covariance.T)
            self._factor, self.has_ended = self._factor if failed else factor, bool(failed)
        if self._generations % _GENERATIONS_BETWEEN_CHECKS == 0:
            self.has_ended = self.has_ended or self._is_degenerate() or self._is_stuck()
        return points, values

    def _draw(self, size: int) -> Array:
        return self._rng.standard_normal((size, len(self.mean)))

    def _values(self, points: Array) -> Array:
        return self._objective.value(points)

    def _keep_integers_moving(self) -> None:
        """Once all samples round to one value, nothing could move a discrete coordinate again. So
        its spread has a floor, as in pycma (Marty et al. 2024)."""
        variables = self._objective.space.variables
        assert variables
        cells = variables.least_steps(mirrored(self.mean, self._objective.space.walls))
        floor = min(_INTEGER_SPREAD, self._rates.mu_eff / len(self.mean)) * cells
        spreads = self.sigma * np.sqrt(self.covariance.diagonal())
        self._widths = np.maximum(self._widths, floor / spreads)

    def _is_degenerate(self) -> bool:
        """The steps have vanished, exploded, or grown too flat to compute with."""
        spreads = np.sqrt(self.covariance.diagonal())
        deviations = self.sigma * spreads
        space = self._objective.space
        is_boxed = space.bounded and not space.is_open
        longest = _LONGEST_STEP_IN_A_BOX if is_boxed else _LONGEST_STEP
        return bool(
            not self._least_step < deviations.max() < longest
            or (self._factor.diagonal() < _LEAST_INDEPENDENCE * spreads).any()
            or spreads.min() < VALUE_NOISE * spreads.max()
            or (self.mean + 0.2 * deviations * self._widths == self.mean).all()
        )

    def _is_stuck(self) -> bool:
        """The tutorial's TolFun and Stagnation, with rounding in place of an absolute tolerance."""
        history, extra = self._history, math.ceil(30 * len(self.mean) / len(self._rates.weights))
        if len(history) >= 10 + extra:
            (best, middle), earlier = history[-1], history[-10 - extra][0]
            change = abs(earlier - best) + (middle - best)
            if best == middle == earlier or change <= VALUE_NOISE * abs(best) < math.inf:
                return True
        window = min(max(120 + extra, self._generations // 5), _LONGEST_HISTORY)
        if len(history) < window or self._generations % (10 * _GENERATIONS_BETWEEN_CHECKS):
            return False
        part = int(0.3 * window)
        columns = zip(*list(history)[-window:], strict=True)
        return all(median(column[-part:]) >= median(column[:part]) for column in columns)


def mirrored(points: Array, walls: Array) -> Array:
    """Coordinates reflected at the walls until they are inside."""
    low, high = walls
    nearest = np.minimum(np.maximum(points, low), high)
    if not np.count_nonzero(excess := points - nearest):
        return points
    span = high - low
    depth = np.abs(excess) % (2 * span)
    return nearest - np.copysign(np.minimum(depth, 2 * span - depth), excess)
