"""The `pnas` strategy (Liu et al. 2018): grow the best cells one block at a time."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from optlearn.nas.blocks import BlockCell, possible_blocks
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies.base import SearchStrategy, ranks
from optlearn.nas.strategies.predictor import predict_ranks

_KEPT = 8
_HISTORY = 400  # the latest scores that are fitted


class Progressive(SearchStrategy[BlockCell]):
    """Each level gets an equal share of the candidates. The last repeats while more are asked."""

    def __init__(self, space: SearchSpace, rng: np.random.Generator, expected: int) -> None:
        super().__init__(space)
        self._rng = rng
        self._per_level = max(2, expected // space.blocks)

    def _proposals(self) -> Iterator[BlockCell]:
        for level in count():
            asked = len(self._asked)
            children = self._children_best_first(min(level, self._space.blocks - 1))
            yield from islice(filter(self._is_new, children), self._per_level)
            if len(self._asked) == asked:
                return

    def _children_best_first(self, blocks: int) -> Iterator[BlockCell]:
        """The best cells of this many blocks, extended in every way."""
        cells = [cell for cell in self._asked.values() if len(cell.blocks) == blocks]
        cells.sort(key=lambda cell: self.scores.get(cell, np.inf))
        parents = [cell.blocks for cell in cells[:_KEPT]] or [()]
        additions = possible_blocks(blocks, self._space.block_operations)
        children = [(*parent, block) for parent in parents for block in additions]
        if blocks and self.scores:
            known = list(self.scores)[-_HISTORY:]
            places = ranks(self.scores[cell] for cell in known)
            predicted = predict_ranks([cell.blocks for cell in known], places, children, self._rng)
            order = predicted.argsort(kind="stable")
        else:
            order = self._rng.permutation(len(children))
        return (BlockCell(children[i], max(self._space.batch_sizes)) for i in order)
