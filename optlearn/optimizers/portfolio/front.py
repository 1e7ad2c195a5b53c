"""The portfolio for several objectives. Its moves take turns, each as often as it has paid.

It first descends on each objective, much as HMO-CMA-ES does on weighted sums (Loshchilov and
Glasmachers 2016). A move's pay is the hypervolume that it adds for an evaluation.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter

import numpy as np
from scipy.spatial.distance import cdist

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.stop import EndOfRun, Stop, ending_only
from optlearn.optimizers.fronts.variation import Variation
from optlearn.optimizers.population.gaussian import Gaussian, usual_size
from optlearn.optimizers.portfolio.front_archive import FrontArchive, Scalarised
from optlearn.optimizers.portfolio.front_model import modelled_points
from optlearn.optimizers.portfolio.parts import MOST_FOR_MATRICES, Parts

_MOST_FOR_MODEL = 30  # variables
# Evaluations a variable.
_DESCENT, _ADAPTATION, _FIRST_CHECK, _MOST_UNASKED = 30, 150, 200, 10_000
_FIRST_DESCENTS = 0.35  # the most of the budget that those on single objectives take
_LEAST_SHARE = 0.12  # of a move that does not pay, beside 1 that the paying ones divide
_MEMORY = 0.2  # the latest part of the run, by which a move is judged
_BATCH, _LARGEST_BATCH = 0.015, 100  # a batch is this part of the evaluations so far
_NEIGHBOURS = 6
_SOFTNESS = 0.1  # of the maximum over the objectives, in ranges of the front
_ENOUGH = 1e-3  # with no limit, it ends when doubling the evaluations adds less hypervolume


X = {"cma": .45, "desc": .4, "gen": 10, "wide": .3, "local": 1, "pop": 0, "late": .03, "cap": 200, "dcap": 30, "lb": 60, "exp": 1}
class FrontSearch:
    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective, self._rng, self._dim = objective, rng, objective.dim
        self._archive, self._variation = FrontArchive(objective), Variation(objective.space, rng)
        variables = objective.space.variables
        self._is_real = not (variables and variables.is_discrete.any())

    def search(self) -> str:
        objective, archive, moves = self._objective, self._archive, self._moves()
        objective.notes["method"] = f"It used {', '.join(moves)}, as each added to the front."
        self._begin()
        gains, costs, credits = np.zeros((3, len(moves)))
        has_limit = objective.budget is not None or objective.account.deadline < math.inf
        next_check, checked = _FIRST_CHECK * self._dim, archive.vectors
        while True:
            chosen, before = int(credits.argmax()), objective.cost
            list(moves.values())[chosen]()
            gain, cost = archive.settle(), max(1.0, objective.cost - before)
            objective.end_iteration()
            kept = math.exp(-cost / (_MEMORY * objective.cost + 1))
            gains, costs = kept * gains, kept * costs
            gains[chosen], costs[chosen] = gains[chosen] + max(gain, 0), costs[chosen] + cost
            rates = gains / costs.clip(1e-300)
            is_late = objective.remaining < objective.cost / 2
            floors = np.array([_LEAST_SHARE * (X["exp"] if n in ("CMA-ES", "genetic variation") else 1) for n in moves])
            shares = rates / (rates.sum() or 1.0) + (X["late"] if is_late else floors)
            credits += cost * (shares / shares.sum() - (np.arange(len(moves)) == chosen))
            if not has_limit and objective.cost >= next_check:
                now, then = map(archive.scale.hypervolume, (archive.vectors, checked))
                if archive.is_feasible and now - then < _ENOUGH:
                    return "converged"
                if objective.cost >= _MOST_UNASKED * self._dim:
                    return "budget"
                next_check, checked = 2 * objective.cost, archive.vectors

    def _moves(self) -> dict[str, Callable[[], None]]:
        objective, moves = self._objective, {}
        if not objective.space.is_open:
            if self._dim <= _MOST_FOR_MODEL:
                moves["a local model"] = self._follow_model
            moves["genetic variation"] = self._breed
        moves["steps between neighbours"] = self._step_between
        if objective.remaining >= 10 * _DESCENT * self._dim and self._dim <= MOST_FOR_MATRICES:
            moves["descents"] = self._descend
        if objective.remaining >= 4 * _ADAPTATION * self._dim and self._dim <= MOST_FOR_MATRICES:
            moves["CMA-ES"] = self._adapt
        return moves

    def _begin(self) -> None:
        objective, archive, count = self._objective, self._archive, self._objective.objectives
        starts = objective.known.points[np.isnan(objective.known.values)]
        archive.settle()
        if len(starts):
            self._try(starts)
        is_fresh = len(archive.recent.values) <= 2 * self._dim
        if is_fresh and not objective.space.is_open:
            size = min(2 * self._dim + 2, _LARGEST_BATCH)
            self._try(objective.space.uniform_points(self._rng, self._in_batches(size)))
        archive.settle()
        while not len(archive.vectors):  # no value has been valid
            if objective.budget is None and objective.cost >= _FIRST_CHECK * self._dim:
                raise EndOfRun("budget", objective.account)
            self._try(objective.space.uniform_points(self._rng, self._batch()))
            archive.settle()
        if is_fresh and objective.remaining >= 60 * self._dim and X["cma"]:
            self._close_in(min(X["cma"] * objective.remaining, X["cap"] * self._dim))
        if X["pop"] and objective.remaining > 2000:
            from optlearn.optimizers.fronts.baselines import NSGA2
            class P:
                space=objective.space; known=objective.known; end_iteration=lambda *a,**k: None
                def vectors(s, p):
                    if objective.cost > end: raise StopIteration
                    return objective.vectors_of(archive.evaluate(p))
            end = objective.cost + X["pop"] * objective.budget
            try: NSGA2(population=30).minimize(P(), self._rng)
            except StopIteration: archive.settle()
        budget = min(X["desc"] * objective.remaining / count, X["dcap"] * self._dim)
        if is_fresh and self._is_real and budget >= 10 * self._dim:
            for column in range(count):
                start = archive.front.points[archive.vectors[:, column].argmin()]
                with self._parts(itemgetter((slice(None), column)), start, budget) as parts:
                    parts.descend(start, 0.2)
                archive.settle()

    def _close_in(self, budget: float) -> None:
        """CMA-ES on the sum of the objectives, in the ranges that the front has at the time."""
        objective, archive = self._objective, self._archive
        start = (objective.bounds.mean(axis=1) + archive.front.points.mean(axis=0)) / 2
        single = Objective(Scalarised(archive, lambda v: archive.scale.applied(v).sum(axis=1)), Stop(budget=int(budget)), start)
        size = self._in_batches(max(usual_size(self._dim), budget / (X["gen"] * math.sqrt(self._dim))))
        with ending_only(single.account):
            gaussian = Gaussian(single, self._rng, start, 0.2, size)
            while not gaussian.has_ended:
                gaussian.advance()
                archive.settle()
        archive.settle()

    def _follow_model(self) -> None:
        self._try(modelled_points(self._archive, self._rng, self._batch()))

    def _breed(self) -> None:
        """With mates from the front, or from the latest points while that is small."""
        archive, count = self._archive, self._batch(2)
        parents = archive.front.points[archive.draw(self._rng, count)]
        pool = archive.front if len(archive.vectors) > 2 * _NEIGHBOURS else archive.recent
        children = self._variation.crossed(parents, self._rng.choice(pool.points, count))
        self._try(self._variation.mutated(children[:count]))

    def _step_between(self) -> None:
        """Towards a neighbour on the front or away from it, and aside as other neighbours lie."""
        archive, rng, count = self._archive, self._rng, self._batch(2)
        rows, points = archive.draw(rng, count), archive.front.points
        scaled = archive.scale.applied(archive.vectors)
        nearest = cdist(scaled[rows], scaled).argsort(axis=1)[:, : 1 + _NEIGHBOURS]
        most = nearest.shape[1] - 1
        places = rng.integers(
            [min(1, most), 0, 0], [min(3, most) + 1, most + 1, most + 1], (count, 3)
        )
        mate, one, other = points[np.take_along_axis(nearest, places, axis=1).T]
        is_wide = rng.random(count) < (1 if most < 2 else X["wide"])
        one[is_wide], other[is_wide] = rng.choice(archive.recent.points, (2, is_wide.sum()))
        along = rng.uniform(-0.5, 1, (count, 1)) * (mate - points[rows])
        aside = 10 ** -rng.uniform(0, 2, (count, 1)) * (one - other)
        self._try(points[rows] + along + aside)

    def _descend(self) -> None:
        """From a point of the front, or else from afar, where another front may lie."""
        start, value = self._aim()
        is_afar = self._is_real and self._rng.random() < 0.5
        if is_afar:
            start = self._objective.space.draw_start(self._rng)
        with self._parts(value, start, _DESCENT * self._dim) as parts:
            if self._is_real:
                parts.descend(start, 0.2 if is_afar else 0.02)
            else:
                parts.polish()

    def _adapt(self) -> None:
        if X["local"]:
            start, value = self._aim()
            single = Objective(Scalarised(self._archive, value), Stop(budget=X["lb"] * self._dim), start)
            with ending_only(single.account):
                gaussian = Gaussian(single, self._rng, start, 0.1 * 5 ** -self._rng.random(), usual_size(self._dim))
                while not gaussian.has_ended:
                    gaussian.advance()
            return
        start, value = self._aim()
        with self._parts(
            value, start, max(_ADAPTATION * self._dim, 0.1 * self._objective.cost)
        ) as parts:
            parts.adapt_afresh()

    def _aim(self) -> tuple[Array, Callable[[Array], Array]]:
        """A point of the front, and a smooth maximum of the objectives, measured from there. Unlike
        a weighted sum, it can have its minimum where the front is concave."""
        archive, [row] = self._archive, self._archive.draw(self._rng, 1)
        anchor, lengths = archive.vectors[row], _SOFTNESS * archive.scale.widths
        if len(archive.vectors) == 1:
            anchor, lengths = archive.front.vectors[0], archive.recent.vectors.std(axis=0)
            lengths[lengths == 0] = 1.0
        return archive.front.points[row], lambda vectors: np.logaddexp.reduce(
            (vectors - anchor) / lengths, axis=1
        )

    @contextmanager
    def _parts(
        self, value: Callable[[Array], Array], start: Array, budget: float
    ) -> Iterator[Parts]:
        """The methods for one objective. When the budget is spent, only the block ends."""
        single = Objective(Scalarised(self._archive, value), Stop(budget=int(budget)), start)
        with ending_only(single.account):
            single.value(start)
            yield Parts(single, self._rng, repeats_minima=True)

    def _try(self, points: Array) -> None:
        """One that has just been met is mutated, so that no evaluation is wasted."""
        space, archive = self._objective.space, self._archive
        if not self._is_real or self._objective.costly:
            points = space.clip(points) if space.is_open else self._variation.snapped(points)
            met = np.vstack([archive.recent.points, archive.front.points])
            for _ in range(_NEIGHBOURS):
                if not (is_met := (cdist(points, met, "hamming") == 0).any(axis=1)).any():
                    break
                points[is_met] = self._variation.mutated(points[is_met])
        archive.evaluate(points)

    def _batch(self, factor: int = 1) -> int:
        """A cheap problem gets larger ones, so that planning takes less of the time."""
        part = _BATCH / 4 if self._objective.costly else _BATCH
        return self._in_batches(min(factor * (1 + part * self._objective.cost), _LARGEST_BATCH))

    def _in_batches(self, count: float) -> int:
        return self._objective.parallel * math.ceil(int(count) / self._objective.parallel)
