"""What CMA-ES learns from a generation. Equation numbers are those of Hansen's tutorial."""

import math
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.machine.jit import jit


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
    weights: Array,
    mu_eff: float,
    c_sigma: float,
    d_sigma: float,
    c_c: float,
    c_1: float,
    c_mu: float,
) -> tuple[Array, float]:
    """Update the covariance and the paths. Returns the mean's step and sigma's growth."""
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
