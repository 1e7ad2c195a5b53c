"""The methods that the portfolio calls on. Each call is one turn, on a share of the budget."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Optimizer
from optlearn.machine.part import part_of
from optlearn.optimizers.bits.annealing import Annealing
from optlearn.optimizers.gradient.line_search_methods import LBFGS
from optlearn.optimizers.gradient.scipy_method import ScipyMethod
from optlearn.optimizers.hybrid.contest import is_gain
from optlearn.optimizers.population.epsilon_de import EpsilonDE
from optlearn.optimizers.population.gaussian import Gaussian, usual_size
from optlearn.optimizers.portfolio.model_search import model_search
from optlearn.optimizers.portfolio.quasi_newton import quasi_newton
from optlearn.optimizers.portfolio.ranked import RankedGaussian
from optlearn.optimizers.portfolio.sweep import sweep

# The most variables for a part. A quadratic model's time grows with their sixth power.
_MOST_FOR_MODEL_ALONE, _MOST_FOR_RANKING, _MOST_FOR_MODELS = 8, 14, 40
MOST_FOR_MATRICES = 1000
# Evaluations a variable.
_MODEL_ALONE, _MODEL_FIRST, _REFINING, _RANKING, _FIRST_EVOLUTION = 100, 4, 120, 400, 500
_MOVED = 1e-3  # of the box: a better point that is nearer to the last is the same minimum
_GENERATIONS = 30  # times the root of D, that CMA-ES needs to close in
_HOPELESS = 0.01  # CMA-ES gives up once its values' spread is this part of its lag behind the best
_MOST_GROWTH = 64  # of its population


class Parts:
    """It keeps the run's note `method` up to date.

    Without `repeats_minima`, a fresh CMA-ES ends once it is closing in on the best point.
    """

    def __init__(
        self, objective: Objective, rng: np.random.Generator, repeats_minima: bool
    ) -> None:
        self._objective, self._rng, self._dim = objective, rng, objective.dim
        self._used: dict[str, None] = {}  # the names, in order
        self._finder = ""
        self._annealing: Annealing | None = None
        variables = objective.space.variables
        self.reals = np.flatnonzero(~variables.is_discrete) if variables else np.arange(self._dim)
        self.has_cheap_gradient = objective.account.row_cost <= self._dim + 1
        self.longest_turn, self._repeats_minima = math.inf, repeats_minima
        self._growth, self._evolution = 1, _FIRST_EVOLUTION * self._dim
        step = objective.account.row_cost if self.has_cheap_gradient else self._dim
        self._descent = (300 + 20 * self._dim) * (step + 1)

    def mark(self) -> tuple[Array, float]:
        return self._objective.best.point, self._objective.best.value

    def has_paid(self, mark: tuple[Array, float]) -> bool:
        """Whether a better minimum has been found since."""
        (before, record), (point, value) = mark, self.mark()
        has_moved = np.abs(point - before) > _MOVED * self._objective.space.lengths_at(point)
        is_discrete = len(self.reals) < self._dim  # one step of an integer may be less
        return is_gain(record, value) and (is_discrete or bool(has_moved.any()))

    def run(self, name: str, optimizer: Optimizer, budget: float) -> None:
        with self._turn(name, budget) as share:
            optimizer.minimize(share, self._rng)

    def descend(self, start: Array, radius: float) -> None:
        """To the nearest minimum, by the quickest means for a smooth function."""
        objective, dim = self._objective, self._dim
        if dim > _MOST_FOR_MODELS or self.has_cheap_gradient or objective.is_constrained:
            self._descend_by_slopes(start)
            return
        budget = dim * (_MODEL_ALONE if dim <= _MOST_FOR_MODEL_ALONE else _MODEL_FIRST)
        with self._turn("a quadratic model", budget) as share:
            if model_search(share, start, radius):
                return
        self._descend_by_slopes(*self.mark())

    def descend_afresh(self) -> None:
        self._descend_by_slopes(self._drawn(1)[0], rival=self._objective.best.value)

    def draw_until_better(self, budget: int) -> bool:
        """To leave a plateau, or a region where values are invalid. False if that failed."""
        record = self._objective.best.value
        with self._turn("random points", budget) as share:
            while share.best.value == record:
                share.value(self._drawn(self._objective.parallel))
                share.end_iteration()
        return share.best.value < record

    def refine(self) -> None:
        """CMA-ES around the best point: for kinks, steps and ripples, where descents stop."""
        record = self._objective.best.value
        self._adapt(self._objective.best.point, 0.1, 1, ranked=True, patience=_REFINING * self._dim)
        self._polish_if_below(record)

    def adapt_afresh(self) -> None:
        """CMA-ES from a new point, with twice as large a population as last time."""
        record, self._growth = self._objective.best.value, min(2 * self._growth, _MOST_GROWTH)
        mean = self._drawn(2).mean(axis=0)
        self._adapt(mean, 0.2, self._growth, least_step=0 if self._repeats_minima else _MOVED)
        self._polish_if_below(record)

    def adapt_closely(self, budget: float) -> None:
        """Runs of CMA-ES with short steps around the best point, for a rugged function."""
        end = self._objective.cost + budget
        while self._objective.cost < end:
            sigma, growth = 10 ** self._rng.uniform(-2, -1), 4 ** self._rng.random()
            self._adapt(self._objective.best.point, sigma, growth)

    def adapt_to_noise(self, mean: Array, budget: float) -> None:
        """CMA-ES with as large a population as can close in on a minimum within the budget."""
        size = budget / (_GENERATIONS * math.sqrt(self._dim))
        growth = min(max(self._growth, size / usual_size(self._dim)), _MOST_GROWTH)
        self._growth *= 2
        self._adapt(mean, 0.2, growth, ranked=True)

    def evolve(self) -> None:
        """From scratch, for twice as long as last time."""
        record = self._objective.best.value
        self.run("epsilon_de", EpsilonDE(), min(self._evolution, 0.9 * self._objective.remaining))
        self._evolution *= 2
        self._polish_if_below(record)

    def sweep(self) -> None:
        """Once; or if that pays, until it has failed twice in a row, as a grid can miss a dip."""
        chances = 1
        while chances:
            mark = self.mark()
            with self._turn("scans of each variable") as share:
                sweep(share, self._rng, self._box())
            self._polish_if_below(mark[1])
            chances = 2 if self.has_paid(mark) else chances - 1

    def descend_on_bits(self) -> None:
        with self._turn("a descent on bits") as share:
            self._walk(share).descend(share)
        self.polish()

    def anneal(self, budget: float) -> None:
        with self._turn("annealing", budget) as share:
            self._walk(share).anneal(share)

    def try_all_bits(self) -> None:
        with self._turn("every design") as share:
            self._walk(share).try_all(share)

    def polish(self) -> None:
        """The best point's real variables."""
        objective = self._objective
        if not len(self.reals) or objective.noisy or objective.best.value == math.inf:
            return
        if len(self.reals) == self._dim:
            self._descend_by_slopes(objective.best.point, objective.best.value, reach=0.01)
            return
        with (
            self._turn("SLSQP" if objective.is_constrained else "BFGS", self._descent) as share,
            part_of(share, self.reals, math.inf, keeps_constraints=True) as part,
        ):
            if objective.is_constrained:
                ScipyMethod(method="SLSQP").descend(part, part.start)
            else:
                quasi_newton(part, part.start, share.best.value, reach=0.01)

    def _walk(self, share: Objective) -> Annealing:
        self._annealing = self._annealing or Annealing(share, self._rng)
        return self._annealing

    def _polish_if_below(self, record: float) -> None:
        if is_gain(record, self._objective.best.value):
            self.polish()

    def _descend_by_slopes(self, start: Array, value: float | None = None, **aims: float) -> None:
        if self._objective.is_constrained:
            with self._turn("SLSQP", self._descent, knows_best=False) as share:
                ScipyMethod(method="SLSQP").descend(share, start)
        elif self.has_cheap_gradient or self._dim > MOST_FOR_MATRICES:
            with self._turn("L-BFGS", self._descent, knows_best=False) as share:
                LBFGS(memory=30).descend(share, start)
        else:
            with self._turn("BFGS", self._descent) as share:
                quasi_newton(share, start, value or share.value(start)[0], **aims)

    def _adapt(
        self,
        mean: Array,
        sigma: float,
        growth: float,
        ranked: bool = False,
        patience: float = math.inf,
        least_step: float = 0.0,
    ) -> None:
        """One run of CMA-ES. Unless it sets a record, it ends after `patience` evaluations, or
        once all its points are within `least_step` widths of the best."""
        objective, (best, record) = self._objective, self.mark()
        widths = objective.space.lengths_at(best)
        size = objective.parallel * math.ceil(growth * usual_size(self._dim) / objective.parallel)
        ranked = ranked and self._dim <= _MOST_FOR_RANKING and not objective.is_constrained
        # Among ripples a ranked run may crawl.
        budget = _RANKING * self._dim if ranked and not objective.noisy else math.inf
        with self._turn("lq-CMA-ES" if ranked else "CMA-ES", budget) as share:
            gaussian = (RankedGaussian if ranked else Gaussian)(share, self._rng, mean, sigma, size)
            while not gaussian.has_ended:
                points, values = gaussian.advance()
                share.end_iteration(population=points)
                lowest, middle = np.sort(values)[[0, size // 2]]
                if middle - lowest < _HOPELESS * (lowest - record) or not is_gain(middle, lowest):
                    break
                is_near = least_step and (np.abs(points - best) < least_step * widths).all()
                if share.best.value == record and (is_near or share.cost >= patience):
                    break

    def _drawn(self, count: int) -> Array:
        low, high = self._box()
        return self._rng.uniform(low, high, (count, self._dim))

    def _box(self) -> Array:
        """Two rows, between which new points are drawn. An open side follows the best point."""
        space, best = self._objective.space, self._objective.best.point
        if not space.is_open:
            return space.bounds.T
        around = best + np.outer([-0.5, 0.5], space.lengths_at(best))
        return np.where(np.isfinite(space.walls), space.walls, around)

    @contextmanager
    def _turn(
        self, name: str, budget: float = math.inf, knows_best: bool = True
    ) -> Iterator[Objective]:
        objective, mark = self._objective, self.mark()
        objective.account.reserve(1, gradient=False)
        self._used[name] = None
        try:
            with objective.share(
                max(1, min(budget, self.longest_turn)), knows_best=knows_best
            ) as share:
                yield share
        finally:
            if self.has_paid(mark) or not self._finder:
                self._finder = name
            *others, last = self._used
            objective.notes["method"] = (
                f"It used {', '.join(others)} and {last}; {self._finder} found the best minimum."
                if others
                else f"It used {last}."
            )
