"""The planner for several objectives. A design should lie as far ahead of the front as it can."""

from functools import cached_property

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.evaluations import NO_COLUMNS, Evaluations
from optlearn.core.space import Space
from optlearn.core.trade_off import Scale, is_on_front, leads, thinned
from optlearn.optimizers.bayesian.output import OutputModel
from optlearn.optimizers.bayesian.planner import STARTS, Planner, in_one_thread, log_improvement


class FrontPlanner(Planner):
    """To its base, the first objective is the value."""

    def __init__(self, space: Space, found: Evaluations, noisy: bool, seed: int) -> None:
        super().__init__(space, found._replace(vectors=NO_COLUMNS), noisy, seed)
        valid = found.rows(self._rows[self._is_valid])
        self._vectors = valid.vectors
        if len(valid.values):
            self._judge_rows(valid.outputs, valid.vectors)

    @in_one_thread()
    def front(self) -> tuple[Array, Array, Array]:
        """Its points, vectors and standard errors. Under noise the models choose among the rows."""
        points, vectors = self._valid.points, self._vectors
        errors = np.full(vectors.shape, np.nan if self.noisy and not self.has_model else 0.0)
        is_feasible = self._valid.violations == 0
        if self.noisy and self.has_model:
            features = self._designs.features(self._valid_shares)
            vectors, errors = np.stack([e.estimate(features) for e in self._objectives], axis=2)
            is_feasible = self._is_safe(self._models, self._valid_shares)
        rows = np.flatnonzero(is_feasible)
        rows = rows[is_on_front(vectors[rows])]
        rows = rows[vectors[rows, 0].argsort()]
        return points[rows], vectors[rows], errors[rows]

    @cached_property
    def _objectives(self) -> list[OutputModel]:
        designs, rows = self._designs, self._modelled
        features = designs.features(self._valid_shares[rows])
        others = (
            OutputModel(features, column, designs.owners, self.noisy, is_limit=False)
            for column in self._vectors[rows, 1:].T
        )
        return [self._models[0], *others]

    def _most_promising(
        self, waiting: Array, taken: Array, rng: np.random.Generator
    ) -> Array | None:
        """By the expected lead, times the chance of meeting the limits."""
        designs, models, objectives = self._designs, self._models, self._objectives
        if len(waiting):
            features = designs.features(waiting)
            models = [each.expecting(features) for each in models]
            objectives = [each.expecting(features) for each in objectives]
        shares = np.vstack([self._valid_shares[self._modelled], waiting])
        shares = shares[self._is_safe(models, shares, margin=0.0)]
        if not len(shares):
            return super()._most_promising(waiting, taken, rng)
        vectors = self._predict(objectives, shares)[0].T
        rows = np.flatnonzero(is_on_front(vectors))
        scale = Scale.around(vectors)
        front = scale.applied(vectors[rows])

        def score(shares: Array) -> Array:
            means, errors = self._predict(objectives, shares)
            error = (errors.T / scale.widths).mean(axis=1)
            gains = np.log(error) + log_improvement(leads(scale.applied(means.T), front) / error)
            scores = gains + self._log_chances(*self._predict(models, shares))
            return np.where(designs.are_same(shares, taken).any(axis=1), -np.inf, scores)

        return designs.highest(score, shares[rows[thinned(front, STARTS)]], rng)
