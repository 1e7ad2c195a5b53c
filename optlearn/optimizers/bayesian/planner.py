"""From the evaluations so far to the next designs, and to the best one with its estimate."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import erfcx, log_ndtr
from threadpoolctl import ThreadpoolController

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.core.evaluations import Evaluations, merits, ranking
from optlearn.core.space import Space
from optlearn.optimizers.bayesian.designs import Designs
from optlearn.optimizers.bayesian.output import OutputModel

MOST_ROWS = 600  # of a model, whose time grows with their cube
_FEWEST_ROWS = 4
_MOST_SPREAD = 10  # results before the model chooses, or one for each variable if that is fewer
STARTS = 10
# In standard errors of the estimate.
_CAUTION = 1.0  # against a design of which little is known
_MARGIN = 1.5  # by which the best design meets its limits

# On matrices of this size, threads gain little, and on a busy machine they lose many times over.
in_one_thread = partial(ThreadpoolController().wrap, limits=1, user_api="blas")


class Estimate(NamedTuple):
    point: Array
    value: float
    error: float
    violation: float


class Planner:
    """It is a function of the evaluations, in whatever order, and of the seed."""

    def __init__(self, space: Space, found: Evaluations, noisy: bool, seed: int) -> None:
        self._designs, self._seed = Designs(space), seed
        shares = self._designs.shares(found.points)
        order = np.lexsort((found.values, *shares.T))
        self._rows = order[np.random.default_rng(seed).permutation(len(order))]
        self._shares, self._found = shares[self._rows], found.rows(self._rows)
        self._is_valid = self._found.violations < np.inf
        self._valid, self._valid_shares = self._found.valid(), self._shares[self._is_valid]
        self.noisy = noisy
        self._judge_rows(self._valid.outputs, self._valid.values)

    def _judge_rows(self, outputs: Array, results: Array) -> None:
        """A design that gave two results shows noise, whether or not it was declared."""
        distinct = partial(np.unique, axis=0)
        both = np.column_stack([self._valid_shares, results])
        self.noisy |= len(distinct(both)) > len(distinct(self._valid_shares))
        is_enough = len(self._valid.values) >= _FEWEST_ROWS
        self.has_model = is_enough and bool(np.ptp(outputs, axis=0).any())

    @in_one_thread()
    def propose(self, count: int, under_way: Array) -> Array:
        """Points, and fewer of them if the space runs out. Under noise one may be a repeat."""
        designs, rng = self._designs, self._rng(len(under_way))
        failed = self._shares[~self._is_valid]
        failed = failed[~designs.are_same(failed, self._valid_shares).any(axis=1)]
        waiting = designs.shares(under_way)
        for _ in range(count):
            taken = np.vstack([waiting, failed if self.noisy else self._shares])
            if self.has_model and len(self._valid.values) > min(designs.dim, _MOST_SPREAD):
                chosen = self._doubtful(taken)
                chosen = self._most_promising(waiting, taken, rng) if chosen is None else chosen
            else:
                chosen = self._unexplored(waiting, taken)
            if chosen is None:
                break
            waiting = np.vstack([waiting, chosen])
        return designs.points(waiting[len(under_way) :])

    @in_one_thread()
    def best(self, draws: float = np.inf) -> Estimate | None:
        """Without noise, the best row. With it, the model's: the best row was partly luck.

        The mean of so many more `draws` should meet the limits as well.
        """
        if not len((ranked := self._valid.ranked()).values):
            return None
        if not (self.noisy and self.has_model):
            error = np.nan if self.noisy and len(ranked.values) < _FEWEST_ROWS else 0.0
            return Estimate(ranked.points[0], ranked.values[0], error, ranked.violations[0])

        def score(shares: Array) -> Array:
            means, errors = self._predict(self._models, shares)
            scatter = np.array([[each.noise] for each in self._models]) / np.sqrt(draws)
            excess = self._excess(means, np.hypot(errors, scatter), _MARGIN)
            return -merits(means[0] + _CAUTION * errors[0], excess)

        shares = self._designs.highest(score, self._leaders, self._rng())
        assert shares is not None
        means, errors = self._predict(self._models, shares[None])
        misses = self._misses(means, errors, 0.0)
        violation = misses[int(not self._is_valid.all()) :].sum()  # failure has no units
        values, errors = self.estimate(point := self._designs.points(shares[None]))
        return Estimate(point[0], values[0], errors[0], violation)

    @in_one_thread()
    def estimate(self, points: Array) -> tuple[Array, Array]:
        """The value, and its standard error."""
        return self._models[0].estimate(self._designs.features(self._designs.shares(points)))

    @property
    def outliers(self) -> IntArray:
        """The rows whose values the model leaves out."""
        if not (self.noisy and self.has_model):
            return np.empty(0, np.int64)
        return np.sort(self._rows[self._is_valid][self._modelled][self._models[0].is_outlier])

    @cached_property
    def _modelled(self) -> IntArray:
        """Of too many rows, those near the best, and a sample of the others.

        They are chosen by place, as a choice by value would keep the lucky ones.
        """
        features, found = self._designs.features(self._valid_shares), self._valid
        if len(features) <= MOST_ROWS:
            return np.arange(len(features))
        leaders = features[ranking(found.values, found.violations)[: 5 * STARTS]]
        centre = leaders[np.median(cdist(leaders, leaders), axis=1).argmin()]
        sample = MOST_ROWS // 2
        nearest = cdist(centre[None], features[sample:])[0].argsort(kind="stable")[:sample]
        return np.append(np.arange(sample), sample + np.sort(nearest))

    @cached_property
    def _models(self) -> list[OutputModel]:
        """Of the value, of failure if there was any, the inequalities and the equalities."""
        designs, rows = self._designs, self._modelled
        features = designs.features(self._valid_shares[rows])
        models = [
            OutputModel(features, column, designs.owners, self.noisy, is_limit=place > 0)
            for place, column in enumerate(self._valid.outputs[rows].T)
        ]
        if not self._is_valid.all():
            signs = np.where(self._is_valid, -1.0, 1.0)[:MOST_ROWS]
            features = designs.features(self._shares[:MOST_ROWS])
            models.insert(1, OutputModel(features, signs, designs.owners, True, is_limit=True))
        return models

    @cached_property
    def _leaders(self) -> Array:
        """The evaluated designs that the models like best."""
        shares = self._valid_shares[self._modelled]
        means, errors = self._predict(self._models, shares)
        return shares[ranking(means[0], self._excess(means, errors, 0.0))[:STARTS]]

    def _unexplored(self, waiting: Array, taken: Array) -> Array | None:
        designs, used = self._designs, np.vstack([self._shares, waiting])
        candidates = designs.spread_out(len(used), self._seed)
        for avoided in (used, taken):
            if (is_free := ~designs.are_same(candidates, avoided).any(axis=1)).any():
                return candidates[is_free.argmax()]
        return None

    def _doubtful(self, taken: Array) -> Array | None:
        """A result that is too good to believe is a slip or a discovery. A repeat tells which."""
        model, rows = self._models[0], self._modelled[self._models[0].is_outlier]
        best = self._predict([model], self._leaders[:1])[0].item()
        for shares in self._valid_shares[rows[self._valid.values[rows] < best]]:
            if self._designs.are_same(shares[None], np.vstack([self._shares, taken])).sum() == 1:
                return shares
        return None

    def _most_promising(
        self, waiting: Array, taken: Array, rng: np.random.Generator
    ) -> Array | None:
        """By expected improvement, lessened for noise, times the chance of meeting the limits.

        Designs under way count as having come out as predicted.
        """
        designs, models = self._designs, self._models
        if len(waiting):
            models = [each.expecting(designs.features(waiting)) for each in models]
        means, errors = self._predict(models, np.vstack([self._leaders, waiting]))
        to_beat = means[0, self._excess(means, errors, 0.0) == 0].min(initial=np.inf)

        def score(shares: Array) -> Array:
            means, errors = self._predict(models, shares)
            scores = self._log_chances(means, errors)
            if to_beat < np.inf:
                error, noise = errors[0], models[0].noise
                scores += np.log(error) + log_improvement((to_beat - means[0]) / error)
                total = np.hypot(error, noise)  # one more row tells little where noise is the most
                scores += np.log(error / total) + np.log(error / (total + noise))
            return np.where(designs.are_same(shares, taken).any(axis=1), -np.inf, scores)

        return designs.highest(score, self._leaders, rng)

    def _log_chances(self, means: Array, errors: Array) -> Array:
        """Of meeting all the limits."""
        margins = -means[1:] / errors[1:]
        return log_ndtr(margins).sum(axis=0) + log_ndtr(-margins[self._equalities]).sum(axis=0)

    def _is_safe(self, models: list[OutputModel], shares: Array, margin: float = _MARGIN) -> Mask:
        means, errors = self._predict(models, shares)
        return self._excess(means, errors, margin) == 0

    @property
    def _equalities(self) -> slice:
        """Their place among the limits."""
        return slice(len(self._models) - 1 - self._valid.equalities.shape[1], None)

    def _misses(self, means: Array, errors: Array, margin: float) -> Array:
        """A row for each limit. An equality is met within its standard error."""
        misses, equal = means[1:] + margin * errors[1:], self._equalities
        misses[equal] = np.abs(means[1:][equal]) - errors[1:][equal]
        return np.maximum(misses, 0)

    def _excess(self, means: Array, errors: Array, margin: float) -> Array:
        """The misses in all, free of their units."""
        units = np.array([each.spread for each in self._models[1:]])
        return np.log1p(self._misses(means, errors, margin) / units[:, None]).sum(axis=0)

    def _predict(self, models: list[OutputModel], shares: Array) -> Array:
        """The means and the errors, each with a row for each model."""
        features = self._designs.features(shares)
        return np.stack([each.predict(features) for each in models], axis=1)

    def _rng(self, *more: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, len(self._shares), *more])


def log_improvement(z: Array) -> Array:
    """The logarithm of E max(z + N, 0) for a standard normal N, even where that underflows."""
    below = -np.abs(z).clip(max=1e6)
    ratio = np.sqrt(np.pi / 2) * erfcx(-below / np.sqrt(2))  # Mills's
    logs = np.log1p(below * ratio) - below**2 / 2 - np.log(2 * np.pi) / 2
    return np.where(z > 0, np.log(np.abs(z) + np.exp(logs)), logs)
