"""The ask and tell interface, and the two strategies that learn nothing."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from optlearn.core.arrays import Array
from optlearn.nas.cell import NodeCell
from optlearn.nas.graph import Architecture

_MAX_REJECTIONS = 1000

Proposal = TypeVar("Proposal", bound=Architecture)


class SearchStrategy(ABC, Generic[Proposal]):
    """Proposes architectures and learns from their scores, of which only the order counts."""

    def __init__(self) -> None:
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
        return not architecture.penalty and architecture.key not in self._asked

    @abstractmethod
    def _proposals(self) -> Iterator[Proposal]:
        """A generator that runs only when asked, so it sees every score told until then."""


def ranks(scores: Iterable[float]) -> Array:
    """Each score's place between 0 (best) and 1. Ties share a place, and the mean is a half."""
    values = np.fromiter(scores, float)
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (
        2 * len(values)
    )


class RandomCells(SearchStrategy[NodeCell]):
    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        self._rng = rng

    def _proposals(self) -> Iterator[NodeCell]:
        while True:
            yield NodeCell.sample(self._rng)


class Fixed(SearchStrategy[Architecture]):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self._architecture = architecture

    def _proposals(self) -> Iterator[Architecture]:
        yield self._architecture
