"""The portfolio for several objectives.

It opens widely, and descends on each objective. Then its moves take turns, each as often as it has
lately paid: by the hypervolume that it adds for an evaluation. Last, it fills gaps in the front.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from optlearn.base import clock
from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.stop import EndOfRun, Stop, ending_only
from optlearn.optimizers.fronts.baselines import NSGA2
from optlearn.optimizers.fronts.variation import Variation
from optlearn.optimizers.population.gaussian import Gaussian, usual_size
from optlearn.optimizers.portfolio.front_archive import FrontArchive, Scalarised
from optlearn.optimizers.portfolio.front_gaps import Gaps
from optlearn.optimizers.portfolio.front_model import modelled_points
from optlearn.optimizers.portfolio.parts import Parts

_MOST_FOR_MODEL, _MOST_FOR_MATRICES = 30, 200  # variables
# Evaluations a variable: of one turn, the least budget for a part, and the terms with no limit.
_DESCENT, _ADAPTATION, _CLOSING_IN = 20, 60, 100
_LEAST_FOR_CLOSING_IN, _LEAST_FOR_TURNS, _LEAST_FOR_GROWTH = 60, 300, 500
_USUAL_BUDGET, _MOST_UNASKED = 400, 10_000
_LEAST_FOR_EVOLUTION = 250  # evaluations, for any number of variables
# The most of the budget for each part of the opening.
_CLOSING_IN_SHARE, _EVOLUTION_SHARE, _DESCENTS_SHARE = 0.45, 0.25, 0.22
_CONSTRAINED_SHARE = 0.1  # of evolution. Such a front lies along limits, which a model follows
# A move's share if it does not pay, beside 1 that the paying ones divide. Late, little is left for
# such moves, as a new part of the front could not be filled in any more.
_LEAST_SHARE, _LEAST_WIDE_SHARE, _LEAST_LATE_SHARE = 0.12, 0.36, 0.03
_LATE = 0.4  # what is left then, as a part of what is spent
_DENSE, _LAST_GREED = 50, 3  # on a front of so many points, a move's gain is steady enough to trust
_WIDE_MOVES, _LONG_MOVES = ("genetic variation", "CMA-ES"), ("descents", "CMA-ES")
_MODELLED = 8  # the most points from one model, as they all lie near to each other
_MEMORY = 0.2  # the latest part of the run, by which a move is judged
_BATCH, _LARGEST_BATCH = 0.015, 100  # a batch is this part of the evaluations so far
_NEIGHBOURS, _WIDE_STEPS = 6, 0.3
_SOFTNESS = 0.1  # of the maximum over the objectives, in ranges of the front
_ENOUGH = 1e-3  # with no limit, it ends when doubling the evaluations adds less hypervolume

Value = Callable[[Array], Array]  # of vectors
Moves = dict[str, Callable[[], None]]


class FrontSearch:
    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective, self._rng, self._dim = objective, rng, objective.dim
        self._archive, self._variation = FrontArchive(objective), Variation(objective.space, rng)
        variables, self._began = objective.space.variables, clock.now()
        self._is_real = not (variables and variables.is_discrete.any())
        self._has_limit = objective.budget is not None or objective.account.deadline < math.inf

    def search(self) -> str:
        objective, archive = self._objective, self._archive
        self._open()
        moves = self._moves()
        objective.notes["method"] = f"It took turns between {', '.join(moves)}."
        next_check, checked = 2 * max(objective.cost, _CLOSING_IN), archive.vectors
        for best in self._turns(moves, greed=1):
            if objective.objectives == 2 and len(archive.vectors) >= _DENSE and self._is_late():
                self._finish({n: m for n, m in moves.items() if n == best or n not in _LONG_MOVES})
            if not self._has_limit and objective.cost >= next_check:
                now, then = map(archive.scale.hypervolume, (archive.vectors, checked))
                if archive.is_feasible and now - then < _ENOUGH:
                    return "converged"
                if objective.cost >= _MOST_UNASKED * self._dim:
                    break
                next_check, checked = 2 * objective.cost, archive.vectors
        return "budget"

    def _finish(self, moves: Moves) -> None:
        """Until the limit ends the run. The moves are judged afresh."""
        fills = {
            "gaps, by the hull": partial(self._fill, Gaps(by_hull=True)),
            "gaps, by their ends": partial(self._fill, Gaps(by_hull=False)),
        }
        for _ in self._turns(fills | moves, _LAST_GREED):
            pass

    def _turns(self, moves: Moves, greed: int) -> Iterator[str]:
        """After each, the move that pays best. Shares go by rate of gain, to the power `greed`."""
        objective, names = self._objective, list(moves)
        least = [_LEAST_WIDE_SHARE if name in _WIDE_MOVES else _LEAST_SHARE for name in moves]
        gains, costs, credits = np.zeros((3, len(moves)))
        while True:
            chosen, before = int(credits.argmax()), objective.cost
            moves[names[chosen]]()
            gain, cost = max(0.0, self._archive.settle()), max(1.0, objective.cost - before)
            objective.end_iteration()
            is_chosen = np.arange(len(moves)) == chosen
            kept = math.exp(-cost / (_MEMORY * objective.cost + 1))
            gains, costs = kept * gains + gain * is_chosen, kept * costs + cost * is_chosen
            rates = (gains / costs.clip(1e-300)) ** greed
            shares = rates / (rates.sum() or 1.0)
            shares += _LEAST_LATE_SHARE if self._is_late() else least
            credits += cost * (shares / shares.sum() - is_chosen)
            yield names[rates.argmax()]

    def _moves(self) -> Moves:
        moves = {"steps between neighbours": self._step_between}
        if not self._objective.space.is_open:
            moves["genetic variation"] = self._breed
            if self._dim <= _MOST_FOR_MODEL:
                moves = {"a local model": self._follow_model} | moves
        is_long = self._objective.cost + self._affordable() >= _LEAST_FOR_TURNS * self._dim
        if is_long and self._dim <= _MOST_FOR_MATRICES:
            moves |= {"descents": self._descend, "CMA-ES": self._adapt}
        return moves

    def _open(self) -> None:
        """Known rows take the place of all that they would have paid for."""
        objective, archive, dim = self._objective, self._archive, self._dim
        known = self._find_first_points()
        budget = self._affordable()
        is_plain = self._is_real and not objective.is_constrained and dim <= _MOST_FOR_MATRICES
        growth = np.clip(budget / (_LEAST_FOR_GROWTH * dim), 1, 2)  # more points pass over ripples
        turn = min(_CLOSING_IN_SHARE * budget, growth * _CLOSING_IN * dim)
        if is_plain and budget >= _LEAST_FOR_CLOSING_IN * dim and known < turn:
            self._close_in(turn)
        turn = (_CONSTRAINED_SHARE if objective.is_constrained else _EVOLUTION_SHARE) * budget
        if not objective.space.is_open and turn > max(known, _LEAST_FOR_EVOLUTION):
            self._evolve(turn)
        turn = min(_DESCENTS_SHARE * budget / objective.objectives, _DESCENT * dim)
        if self._is_real and turn >= 10 * dim and known < turn:
            for column in range(objective.objectives):
                start = archive.front.points[archive.vectors[:, column].argmin()]
                with self._single(partial(np.take, indices=column, axis=1), start, turn) as single:
                    Parts(single, self._rng, repeats_minima=True).descend(start, 0.2)
                archive.settle()

    def _find_first_points(self) -> int:
        """Until one is valid. Returns how many were known."""
        objective, archive, space = self._objective, self._archive, self._objective.space
        archive.settle()
        known, starts = len(archive.recent.values), np.isnan(objective.known.values)
        count = self._in_batches(max(0, min(2 * self._dim + 2, _LARGEST_BATCH) - known))
        points = np.vstack([objective.known.points[starts], space.uniform_points(self._rng, count)])
        while len(points) or not len(archive.vectors):
            if not self._has_limit and objective.cost >= _USUAL_BUDGET * self._dim:
                raise EndOfRun("budget", objective.account)
            archive.evaluate(self._inside(points))
            archive.settle()
            points = space.uniform_points(self._rng, 0 if len(archive.vectors) else self._batch())
        return known

    def _close_in(self, budget: float) -> None:
        """CMA-ES on the sum of the objectives, in the ranges that the front has at the time."""
        archive = self._archive
        start = (self._objective.bounds.mean(axis=1) + archive.front.points.mean(axis=0)) / 2
        size = self._in_batches(max(usual_size(self._dim), budget / (10 * math.sqrt(self._dim))))
        with self._single(lambda v: archive.scale.applied(v).sum(axis=1), start, budget) as single:
            gaussian = Gaussian(single, self._rng, start, 0.2, size)
            while not gaussian.has_ended:
                gaussian.advance()
                archive.settle()
        archive.settle()

    def _evolve(self, budget: float) -> None:
        """NSGA-II from new points. It keeps many basins in view, where the front has few."""
        objective, end = self._objective, self._objective.cost + budget
        size = self._in_batches(min(0.85 * math.sqrt(budget), 2 * _LARGEST_BATCH))
        for _ in NSGA2(population=size).generations(
            objective.space.uniform_points(self._rng, size),
            lambda points: objective.vectors_of(self._archive.evaluate(points)),
            objective.space,
            self._rng,
        ):
            self._archive.settle()
            objective.end_iteration()
            if objective.cost >= end:
                return

    def _follow_model(self) -> None:
        self._try(
            modelled_points(
                self._archive, self._rng, min(self._batch(), self._in_batches(_MODELLED))
            )
        )

    def _breed(self) -> None:
        """With mates from the front, or from the latest points while that is small."""
        archive, count = self._archive, self._batch(2)
        parents = archive.front.points[archive.draw(self._rng, count)]
        pool = archive.front if len(archive.vectors) > 2 * _NEIGHBOURS else archive.recent
        children = self._variation.crossed(parents, self._rng.choice(pool.points, count))
        self._try(self._variation.mutated(children[:count]))

    def _step_between(self) -> None:
        """Towards a neighbour on the front or away from it, and aside as two other points lie."""
        archive, rng, count = self._archive, self._rng, self._batch(2)
        rows, points = archive.draw(rng, count), archive.front.points
        scaled, most = archive.scale.applied(archive.vectors), min(_NEIGHBOURS, len(points) - 1)
        nearest = cdist(scaled[rows], scaled).argpartition(range(most + 1), axis=1)
        lowest, highest = [min(1, most), 0, 0], [min(3, most), most, most]
        places = rng.integers(lowest, highest, (count, 3), endpoint=True)
        mate, one, other = points[np.take_along_axis(nearest, places, axis=1).T]
        is_wide = rng.random(count) < (1 if most < 2 else _WIDE_STEPS)
        one[is_wide], other[is_wide] = rng.choice(archive.recent.points, (2, is_wide.sum()))
        along = rng.uniform(-0.5, 1, (count, 1)) * (mate - points[rows])
        aside = 10 ** -rng.uniform(0, 2, (count, 1)) * (one - other)
        self._try(points[rows] + along + aside)

    def _fill(self, gaps: Gaps) -> None:
        archive = self._archive
        if len(points := gaps.points(archive.vectors, archive.front.points, self._batch())):
            self._try(points)

    def _descend(self) -> None:
        """From a point of the front, or else from afar, where another front may lie."""
        value, start = self._aim()
        if is_afar := self._is_real and self._rng.random() < 0.5:
            start = self._objective.space.draw_start(self._rng)
        with self._single(value, start, _DESCENT * self._dim) as single:
            parts = Parts(single, self._rng, repeats_minima=True)
            if self._is_real:
                parts.descend(start, 0.2 if is_afar else 0.02)
            else:
                single.value(start)
                parts.polish()

    def _adapt(self) -> None:
        (value, start), sigma = self._aim(), 0.1 * 5 ** -self._rng.random()
        with self._single(value, start, _ADAPTATION * self._dim) as single:
            size = self._in_batches(usual_size(self._dim))
            gaussian = Gaussian(single, self._rng, start, sigma, size)
            while not gaussian.has_ended:
                gaussian.advance()

    def _aim(self) -> tuple[Value, Array]:
        """A smooth maximum of the objectives, measured from a point of the front; and that point.

        Unlike a weighted sum, it can have its minimum where the front is concave.
        """
        archive, [row] = self._archive, self._archive.draw(self._rng, 1)
        anchor, lengths = archive.front.vectors[row], _SOFTNESS * archive.scale.widths
        if len(archive.vectors) == 1:
            lengths = archive.recent.vectors.std(axis=0)
            lengths[lengths == 0] = 1.0

        def value(vectors: Array) -> Array:
            return np.logaddexp.reduce((vectors - anchor) / lengths, axis=1)

        return value, archive.front.points[row]

    @contextmanager
    def _single(self, value: Value, start: Array, budget: float) -> Iterator[Objective]:
        """An objective for a method with one. When its budget is spent, only the block ends."""
        single = Objective(Scalarised(self._archive, value), Stop(budget=int(budget)), start)
        with ending_only(single.account):
            yield single

    def _try(self, points: Array) -> None:
        """One that has just been met is mutated, so that no evaluation is wasted."""
        archive, points = self._archive, self._inside(points)
        if not self._is_real or self._objective.costly:
            met = np.vstack([archive.recent.points, archive.front.points])
            for _ in range(_NEIGHBOURS):
                if not (is_met := (cdist(points, met, "hamming") == 0).any(axis=1)).any():
                    break
                points[is_met] = self._variation.mutated(points[is_met])
        archive.evaluate(points)

    def _inside(self, points: Array) -> Array:
        space = self._objective.space
        return space.clip(points) if space.is_open else self._variation.snapped(points)

    def _is_late(self) -> bool:
        return self._affordable() < _LATE * self._objective.cost

    def _affordable(self) -> float:
        """The evaluations that are left, or that there should be time for."""
        objective, now = self._objective, clock.now()
        if not self._has_limit:
            return max(_USUAL_BUDGET * self._dim, objective.cost)
        pace = max(1.0, objective.cost) / max(now - self._began, 1e-9)
        return min(objective.remaining, 0.8 * pace * (objective.account.deadline - now))

    def _batch(self, factor: int = 1) -> int:
        """A cheap problem gets larger ones, so that planning takes less of the time."""
        part = _BATCH / 4 if self._objective.costly else _BATCH
        return self._in_batches(min(factor * (1 + part * self._objective.cost), _LARGEST_BATCH))

    def _in_batches(self, count: float) -> int:
        return self._objective.parallel * math.ceil(int(count) / self._objective.parallel)
