"""The point that a model likes best within a region, at a distance from those already tried."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from optlearn.base.arrays import Array, Mask
from optlearn.optimizers.surrogate.archive import Archive
from optlearn.optimizers.surrogate.model import LocalModel, points_needed

_CANDIDATES = 300
_POLISH_STEPS, _DIFFERENCE = 25, 1e-6
_MOST_POLISHED = 50  # real variables


class Proposer:
    def __init__(
        self, archive: Archive, centre: int, radius: float, rng: np.random.Generator
    ) -> None:
        self._archive, self._cube, self._radius, self._rng = archive, archive.cube, radius, rng
        self._centre, outputs = archive.shares[centre], archive.found.outputs
        self._has_failed: Mask = np.isinf(archive.found.violations)
        self._middle = archive.features[[centre]]
        self._from_centre = cdist(self._middle, archive.features)[0]
        valid, count = np.flatnonzero(~self._has_failed), points_needed(archive.features.shape[1])
        if len(distances := self._from_centre[valid]) > count:  # a long run need not sort them all
            valid = valid[distances <= np.partition(distances, count)[count]]
        used = valid[self._from_centre[valid].argsort(kind="stable")[:count]]
        self.model = LocalModel(archive.features[used], outputs[used], archive.features[centre])
        self._inequalities = archive.found.inequalities.shape[1]
        self._proposed: list[Array] = []

    def predict(self, shares: Array) -> Array:
        return self.model(self._cube.features(shares))

    def propose(self, distance: float, margins: Array) -> Array:
        """`distance` is a part of the radius. Each inequality should hold by its margin."""
        least, margins = distance * self._radius, margins / self.model.spreads[1:][: len(margins)]
        candidates = self._candidates()
        if not (is_open := self._is_open(candidates, least)).any():
            candidates = self._cube.snapped(self._rng.random(candidates.shape))
            is_open = self._is_open(candidates, 0.0)
        predicted = self.predict(candidates)
        excess = np.maximum(predicted[:, 1 : 1 + len(margins)] + margins, 0).sum(axis=1)
        excess += np.abs(predicted[:, 1 + len(margins) :]).sum(axis=1)
        best = candidates[np.lexsort((predicted[:, 0], excess, ~is_open))[0]]
        polished = self._polished(best, margins)
        self._proposed.append(polished if self._is_open(polished[None], least)[0] else best)
        return self._proposed[-1]

    def _candidates(self) -> Array:
        """Around the centre at several scales, each changing some of the coordinates."""
        rng, cube, shape = self._rng, self._cube, (_CANDIDATES, len(self._centre))
        scales = self._radius * 10 ** -rng.random((_CANDIDATES, 1))
        candidates = self._centre + scales * rng.uniform(-1, 1, shape)
        if (count := cube.is_discrete.sum()) > 0:  # these must move even when the radius is short
            moves = cube.is_discrete & (rng.random(shape) < 0.5 / count)
            steps = rng.choice([-1, 1], shape) / np.maximum(cube.levels, 1)
            candidates += moves * steps
            choices = np.where(moves, rng.random(shape), self._centre)
            candidates = np.where(cube.is_choice, choices, candidates)
        return cube.snapped(candidates)

    def _is_open(self, candidates: Array, least: float) -> Mask:
        """Not too near to a tried point, and not nearest to one that failed."""
        features = self._cube.features(candidates)
        # The centre was tried, so a candidate's nearest point lies within twice its distance.
        near = self._from_centre <= 2.001 * cdist(self._middle, features).max()
        distances, has_failed = (
            cdist(features, self._archive.features[near]),
            self._has_failed[near],
        )
        is_open = (distances.min(axis=1) > least) & ~has_failed[distances.argmin(axis=1)]
        for other in self._proposed:
            is_open &= np.linalg.norm(candidates - other, axis=1) > least
        return is_open

    def _polished(self, start: Array, margins: Array) -> Array:
        """SLSQP on the model, over the real coordinates, in radii from the centre."""
        real = np.flatnonzero(~self._cube.is_discrete)
        if not 0 < len(real) <= _MOST_POLISHED:
            return start
        centre, radius = self._centre[real], self._radius
        steps = np.vstack([np.zeros(len(real)), _DIFFERENCE * np.eye(len(real))])
        known: dict[bytes, Array] = {}

        def at(z: Array) -> Array:
            """The outputs in the first row, and their slopes in the others."""
            if (key := z.tobytes()) not in known:
                shares = np.tile(start, (len(steps), 1))
                shares[:, real] = centre + radius * (z + steps)
                rows = self.predict(shares)
                known[key] = np.vstack([rows[0], (rows[1:] - rows[0]) / _DIFFERENCE])
            return known[key]

        first = (start[real] - centre) / radius
        split, scale = 1 + len(margins), np.abs(at(first)[1:, 0]).max() or 1.0
        constraints: list[dict[str, Any]] = [
            {
                "type": "ineq",
                "fun": lambda z: -at(z)[0, 1:split] - margins,
                "jac": lambda z: -at(z)[1:, 1:split].T,
            },
            {"type": "eq", "fun": lambda z: at(z)[0, split:], "jac": lambda z: at(z)[1:, split:].T},
        ]
        walls = np.column_stack([-centre / radius, (1 - centre) / radius]).clip(-1, 1)
        result = minimize(
            lambda z: at(z)[0, 0] / scale,
            first,
            jac=lambda z: at(z)[1:, 0] / scale,
            method="SLSQP",
            bounds=walls,
            constraints=[each for each in constraints if len(each["fun"](first))],
            options={"maxiter": _POLISH_STEPS, "ftol": 1e-8},
        )
        polished = start.copy()
        polished[real] = (centre + radius * result.x).clip(0, 1)
        return polished if np.isfinite(polished).all() else start
