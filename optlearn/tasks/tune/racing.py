"""Elitist iterated racing, after irace (Lopez-Ibanez et al. 2016).

Each race runs its candidates on one instance after another, and drops those that are known to be
worse. The survivors are the elites, near which the next race's candidates are drawn. Unlike irace,
two candidates are compared by ranks too, as problems differ in scale, and a last race among the
elites spends what is left.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.settings import Spec
from optlearn.tasks.tune.friedman import Score, beaten, ranks_of
from optlearn.tasks.tune.space import Draw, SettingSpace

_FIRST_TEST = 5  # instances before any candidate is dropped
_LONGEST_STEP = 5  # instances between two tests
_PATIENCE = 2  # tests in a row that drop nobody, after which a race ends
_DRAWS_A_CANDIDATE = 50

# The scores of these settings on these instances.
Evaluate = Callable[[Sequence[tuple[Spec, int]]], Sequence[Score]]


@dataclass(eq=False)
class Candidate:
    spec: Spec
    draw: Draw
    first_race: int
    last_race: int = 0
    scores: dict[int, Score] = field(default_factory=dict)  # by instance


@dataclass
class Racing:
    """Instances are numbers from 0. Each run of `problems` of them covers every problem once."""

    space: SettingSpace
    problems: int
    max_runs: int
    rng: np.random.Generator
    check: Callable[[Spec], object]  # raises InputError for settings that cannot be run

    def __post_init__(self) -> None:
        self.candidates: list[Candidate] = []
        self.runs = 0
        self.races = 0
        self.instances = 0
        self._drawn: set[str] = set()
        self._step = min(self.problems, _LONGEST_STEP)
        self._first_test = math.ceil(_FIRST_TEST / self._step) * self._step
        self._most_elites = 2 + int(math.log2(self.space.dim))
        if self.max_runs < (least := 2 * self._first_test):
            raise InputError(f"'max_runs' must be at least {least}, to compare two settings")
        # irace plans as many races as it keeps elites. A small budget pays for fewer.
        smallest_race = 2 * self._most_elites * (self._first_test + self._step)
        self._planned = max(1, min(self._most_elites, self.max_runs // smallest_race))
        self._newcomers([])  # now, so that ranges in which nothing can run are refused early

    def winner(self, evaluate: Evaluate) -> Candidate:
        self._evaluate = evaluate
        elites, newcomers = list[Candidate](), list(self.candidates)
        while newcomers:
            survivors = self._race(elites + newcomers, self._budget(), self._most_elites, _PATIENCE)
            elites = survivors[: self._most_elites]
            newcomers = self._newcomers(elites)
        return self._race(elites, self.max_runs - self.runs, 1, math.inf)[0]

    def _budget(self) -> int:
        """Of the next race."""
        return (self.max_runs - self.runs) // max(1, self._planned - self.races)

    def _room(self, elites: Sequence[Candidate]) -> int:
        """How many new candidates a race can afford. Later races expect to be longer."""
        budget = self._budget()
        length = self._first_test + min(self.races + 1, 5) * self._step
        if not elites:
            return max(2, budget // length)
        seen = max(len(each.scores) for each in elites)
        return (budget + len(elites) * seen) // max(length, seen + self._step) - len(elites)

    def _newcomers(self, elites: Sequence[Candidate]) -> list[Candidate]:
        found: list[Candidate] = []
        count, refusal = self._room(elites), None
        draws = self._offspring(elites, count) if elites else self._first_draws()
        for draw in itertools.islice(draws, max(0, count) * _DRAWS_A_CANDIDATE):
            spec = self.space.spec_at(draw.shares)
            if repr(spec) in self._drawn:
                continue
            self._drawn.add(repr(spec))
            try:
                self.check(spec)
            except InputError as error:
                refusal = error
                continue
            found.append(Candidate(spec, draw, self.races + 1))
            if len(found) == count:
                break
        if refusal and not (found or elites):
            raise refusal
        self.candidates += found
        return found

    def _first_draws(self) -> Iterator[Draw]:
        yield from filter(None, [self.space.default_draw()])
        while True:
            yield self.space.uniform(self.rng)

    def _offspring(self, elites: Sequence[Candidate], count: int) -> Iterator[Draw]:
        weights = np.arange(len(elites), 0, -1)
        narrowing = count ** (-1 / self.space.dim)
        loyalty = min(self.races, self._planned - 1) / self._planned
        for attempt in itertools.count():
            parent = elites[self.rng.choice(len(elites), p=weights / weights.sum())]
            # Where draws keep meeting earlier ones, as with integers, they reach further.
            widening = 1 + attempt // count
            yield self.space.near(parent.draw, narrowing * widening, loyalty / widening, self.rng)

    def _race(
        self, alive: list[Candidate], budget: int, enough: int, patience: float
    ) -> list[Candidate]:
        """The survivors, best first. An elite is safe until the race has all its instances."""
        self.races += 1
        end, calm_tests = self.runs + budget, 0
        # Among elites alone, what they have all seen is free.
        raced = sorted(set.intersection(*(set(each.scores) for each in alive)))
        for instances in self._steps(alive, skipped=set(raced)):
            due = [(each, at) for each in alive for at in instances if at not in each.scores]
            is_tested = len(raced) >= self._first_test
            if is_tested and (len(alive) <= enough or self.runs + len(due) > end):
                break
            self._run(due)
            raced += instances
            if len(raced) < self._first_test:
                continue
            safe = [not set(raced).issuperset(each.scores) for each in alive]
            dropped = beaten(_ranks(alive, raced)) & np.logical_not(safe)
            alive = [each for each, is_out in zip(alive, dropped, strict=True) if not is_out]
            calm_tests = 0 if dropped.any() or any(safe) else calm_tests + 1
            if calm_tests >= patience:
                break
        order = np.argsort(_ranks(alive, raced).sum(axis=0), kind="stable")
        return [alive[at] for at in order]

    def _steps(self, alive: Sequence[Candidate], skipped: set[int]) -> Iterator[list[int]]:
        """New instances first, then the elites' own in a random order, then more new ones."""
        seen = {at // self._step for each in alive for at in each.scores.keys() - skipped}
        fresh = itertools.count(self.instances // self._step)
        for step in itertools.chain([next(fresh)], self.rng.permutation(sorted(seen)), fresh):
            yield list(range(step * self._step, (step + 1) * self._step))

    def _run(self, due: Sequence[tuple[Candidate, int]]) -> None:
        scores = self._evaluate([(candidate.spec, instance) for candidate, instance in due])
        for (candidate, instance), score in zip(due, scores, strict=True):
            candidate.scores[instance], candidate.last_race = score, self.races
            self.instances = max(self.instances, instance + 1)
        self.runs += len(due)


def _ranks(alive: Sequence[Candidate], instances: Sequence[int]) -> Array:
    return np.array([ranks_of([each.scores[at] for each in alive]) for at in instances])
