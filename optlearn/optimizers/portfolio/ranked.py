"""CMA-ES that evaluates only as much of a generation as a model needs to rank it (Hansen 2019)."""

import math

import numpy as np
from scipy.linalg.lapack import dposv, dtrtri

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.population.gaussian import Gaussian
from optlearn.optimizers.portfolio.step import step_in_ball

_AGREEMENT = 0.85  # Kendall's tau between the model and the latest values, at which it is trusted
_LATEST = 15
_POINTS_A_TERM = 2  # that are remembered
_FITTED = 0.75  # the part of them that is fitted, from the best down
_MOST_EMPHASIS = 20  # of the best point in a fit. The worst has 1


class RankedGaussian(Gaussian):
    """The model is a plane, then has squares, and then all products, as points come in.

    It is fitted in coordinates in which the distribution is round. Its lowest point joins the next
    generation.
    """

    def __init__(
        self, objective: Objective, rng: np.random.Generator, mean: Array, sigma: float, size: int
    ) -> None:
        super().__init__(objective, rng, mean, sigma, size)
        dim = objective.dim
        self._pairs = np.triu_indices(dim, 1)
        self._most = max(size, _POINTS_A_TERM * (dim + 1) * (dim + 2) // 2)
        self._seen, self._seen_values = np.empty((0, dim)), np.empty(0)  # the newest first
        self._lowest: Array | None = None

    def _draw(self, size: int) -> Array:
        normals = super()._draw(size)
        self._rounding = dtrtri(self._factor)[0] / (self.sigma * self._widths[:, None])
        if self._lowest is not None:
            z, dim = (self._lowest - self.mean) @ self._rounding, len(self.mean)
            # No longer than a likely sample, or it would upset the step size.
            normals[0] = z / max(1, np.linalg.norm(z) / (math.sqrt(dim) + 2 * dim / (dim + 2)))
        return normals

    def _values(self, points: Array) -> Array:
        """The model's values, from the best true one up; or the true ones, if all were needed."""
        (size, dim), batch = points.shape, self._objective.parallel
        terms, earlier = self._terms(points), self._terms(self._seen)
        values, is_waiting = np.full(size, np.inf), np.ones(size, bool)
        known, count = self._seen_values, 1
        weights = _fit(earlier, known, dim)
        while is_waiting.any():
            order = (terms @ weights).argsort(kind="stable")
            chosen = order[is_waiting[order]][: batch * math.ceil(count / batch)]
            values[chosen], is_waiting[chosen] = self._objective.value(points[chosen]), False
            made, new = size - is_waiting.sum(), values.argsort()[: (values < np.inf).sum()]
            rows = np.concatenate([terms[new], earlier])[: self._most]
            known = np.concatenate([values[new], self._seen_values])[: self._most]
            weights = _fit(rows, known, dim)
            latest = slice(max(_LATEST, made))
            # A model knows nothing of where values are invalid.
            if len(new) == made and _agrees(rows[latest] @ weights, known[latest]):
                break
            count = math.ceil(made / 2)
        self._seen, self._seen_values = np.vstack([points[new], self._seen])[: self._most], known
        self._lowest = self._lowest_point(weights) if weights.any() else None
        if not is_waiting.any():
            return values
        predicted = terms @ weights
        return predicted - predicted.min() + values.min()

    def _terms(self, points: Array) -> Array:
        z, (first, second) = (points - self.mean) @ self._rounding, self._pairs
        return np.hstack([np.ones((len(z), 1)), z, z * z, z[:, first] * z[:, second]])

    def _lowest_point(self, weights: Array) -> Array:
        dim = len(self.mean)
        half = np.diag(weights[dim + 1 : 2 * dim + 1])
        half[self._pairs] = weights[2 * dim + 1 :]
        z = step_in_ball(weights[1 : dim + 1], half + half.T, 2 * math.sqrt(dim))
        lowest = self.mean + self.sigma * self._widths * (z @ self._factor)
        return lowest.clip(*self._objective.space.walls)


def _fit(terms: Array, values: Array, dim: int) -> Array:
    """The weight of each term, or zeros if the points are too few even for a plane."""
    weights, count = np.zeros(terms.shape[1]), _FITTED * len(values)
    if len(values) < dim + 2:
        return weights
    size = max((n for n in (2 * dim + 1, len(weights)) if count >= 1.1 * n), default=dim + 1)
    best = values.argsort(kind="stable")[: max(size + 2, math.ceil(count))]
    emphasis = _MOST_EMPHASIS - (_MOST_EMPHASIS - 1) / len(best) * np.arange(len(best))
    rows = terms[best, :size] * emphasis[:, None]
    normal = rows.T @ rows
    normal.flat[:: size + 1] *= 1 + 1e-12
    _, solution, failed = dposv(normal, (values[best] - values[best[0]]) * emphasis @ rows)
    if not failed and np.isfinite(solution.sum()):
        weights[:size] = solution
    return weights


def _agrees(predicted: Array, true: Array) -> bool:
    concordance = np.sign(predicted - predicted[:, None]) * np.sign(true - true[:, None])
    return bool(concordance.sum() > _AGREEMENT * len(true) * (len(true) - 1))
