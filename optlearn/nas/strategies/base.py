"""The ask and tell interface, the two strategies that learn nothing, and a plug-in's."""

import math
import reprlib
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.nas.cells import Architecture, NodeCell
from optlearn.nas.notation import CHAIN, parse
from optlearn.nas.space import SearchSpace

_MAX_REJECTIONS = 300

Proposal = TypeVar("Proposal", bound=Architecture)


class SearchTask(NamedTuple):
    """What a strategy is told before its search."""

    space: SearchSpace
    rng: np.random.Generator
    expected: int  # about how many candidates the budget buys
    genotype: str = CHAIN  # only `fixed` reads it


class SearchStrategy(ABC, Generic[Proposal]):
    """Proposes architectures and learns from their scores, of which only the order counts."""

    def __init__(self, task: SearchTask) -> None:
        self._space, self._rng, self._expected = task.space, task.rng, task.expected
        self.scores: dict[Proposal, float] = {}
        self._asked: dict[str, Proposal] = {}
        self._stream = self._proposals()

    def ask(self) -> Proposal | None:
        """A trainable architecture unlike all those asked before, or None if none is found."""
        for architecture in islice(self._stream, _MAX_REJECTIONS):
            if self._is_new(architecture):
                self._asked[architecture.key] = architecture
                return architecture
        return None

    def tell(self, architecture: Proposal, score: float) -> None:
        """Lower is better. Scores may come late, in any order, or again to replace the last."""
        self.scores[architecture] = math.inf if math.isnan(score) else score

    def _is_new(self, architecture: Proposal) -> bool:
        return not self._space.penalty(architecture) and architecture.key not in self._asked

    @abstractmethod
    def _proposals(self) -> Iterator[Proposal]:
        """A generator that runs only when asked, so it sees every score told until then."""


def ranks(scores: Iterable[float]) -> Array:
    """Each score's place between 0 (best) and 1. Ties share a place, and the mean is a half."""
    values = np.fromiter(scores, float)
    ordered = np.sort(values)
    first, last = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    return (first + last) / (2 * len(values))


class RandomCells(SearchStrategy[NodeCell]):
    def _proposals(self) -> Iterator[NodeCell]:
        while True:
            yield self._space.sample(self._rng)


class Fixed(SearchStrategy[Architecture]):
    def __init__(self, task: SearchTask) -> None:
        super().__init__(task._replace(space=SearchSpace(edges=sys.maxsize)))
        self._architecture = parse(task.genotype)

    def _proposals(self) -> Iterator[Architecture]:
        yield self._architecture


class Proposed(SearchStrategy[Architecture]):
    """A plug-in's `propose(space, scores, rng)`, which returns a cell, its text, or None to end."""

    def __init__(self, task: SearchTask, propose: Callable[..., Any], name: str) -> None:
        super().__init__(task)
        self._propose, self._name = propose, name

    def _proposals(self) -> Iterator[Architecture]:
        while (proposal := self._propose(self._space, dict(self.scores), self._rng)) is not None:
            if not isinstance(proposal, Architecture | str):
                raise InputError(
                    f"the strategy '{self._name}' must propose a cell, a genotype's text or None, "
                    f"not {reprlib.repr(proposal)}"
                )
            yield parse(proposal) if isinstance(proposal, str) else proposal
