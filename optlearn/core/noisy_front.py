"""Under noise a front is the luckiest draws, so some of its designs are measured afresh."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.best import Result
from optlearn.core.evaluations import Evaluations, Standing, joined
from optlearn.core.front import Front
from optlearn.core.noise import FEWEST_DRAWS, WIDEST_MARGIN, Remeasured, tightened
from optlearn.core.trade_off import is_on_front, thinned


class RemeasuredFront(Remeasured, Front):
    """The result is the front of the fresh means. `front_errors` has their standard errors."""

    def _measured_result(self, draws: int, reason: str, must_keep_point: bool) -> Result:
        if not (samples := self._samples(draws) if draws else []):
            return self._unmeasured_result(reason, must_keep_point)
        means = joined([each.mean() for each in samples])
        nearest = means.violations.argmin()  # is reported if none is feasible
        self.point, self.standing = means.points[nearest], Standing(means.violations.item(nearest))
        self._replace_front(means)
        result = Front.result(self, reason, must_keep_point)
        errors = dict(zip(map(tuple, means.vectors), map(_errors, samples), strict=True))
        vectors = result.artifacts["front_vectors"]
        kept = np.reshape([errors[tuple(each)] for each in vectors], vectors.shape)
        return result._replace(
            notes=result.notes | {"front_draws": max(len(each.values) for each in samples)},
            artifacts={**result.artifacts, "front_errors": kept},
        )

    def _samples(self, draws: int) -> list[Evaluations]:
        """The valid fresh draws of each design that has any."""
        end = self._account.values + draws
        margins = WIDEST_MARGIN * self._deviations(draws // 6)
        draws = end - self._account.values
        # Few draws go to the extremes and one design between them, at the cost of precision.
        most = max(draws // FEWEST_DRAWS, min(draws, len(self._trade_off.names) + 1))
        points = self._finalists(most, margins)
        found = self._evaluate(points[np.arange(draws) % len(points)])
        samples = (found.rows(slice(row, None, len(points))).valid() for row in range(len(points)))
        return [each for each in samples if len(each.values)]

    def _finalists(self, most: int, margins: Array) -> Array:
        """Designs spread along the front of those that seemed safely feasible."""
        found = self._history.ranked()
        found = found.rows(found.violations == found.violations[0])
        risks = tightened(found, margins).violations
        found = found.rows(risks <= np.sort(risks)[:most].max())  # the safest, if few are safe
        found = found.rows(is_on_front(found.vectors))
        designs = self._problem.space.decode(found.points)
        found = found.rows(np.unique(designs, axis=0, return_index=True)[1])
        return found.points[thinned(found.vectors, most)]


def _errors(sample: Evaluations) -> Array:
    if (count := len(sample.values)) < 2:
        return np.full(sample.vectors.shape[1], np.nan)
    return sample.vectors.std(axis=0, ddof=1) / np.sqrt(count)
