"""The `pnas` strategy (Liu et al. 2018): grow the best cells one block at a time."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.nas.cells import FIRST_NODE, Block, BlockCell, Operation, possible_blocks
from optlearn.nas.engines.tensorflow_setup import Tensor, tf
from optlearn.nas.notation import MAX_BLOCKS
from optlearn.nas.strategies import recurrent
from optlearn.nas.strategies.base import SearchStrategy, ranks
from optlearn.nas.strategies.recurrent import Learner, traced

_KEPT = 8
_HISTORY = 400  # the latest scores that are fitted

_EMBEDDING, _UNITS = 20, 100
_EPOCHS, _RATE = 30, 0.01
_SHAPES: recurrent.Shapes = {
    "sources": (FIRST_NODE + MAX_BLOCKS - 1, _EMBEDDING),
    "operations": (len(Operation), _EMBEDDING),
    "kernel": (_EMBEDDING + _UNITS, 4 * _UNITS),
    "bias": (4 * _UNITS,),
    "head": (_UNITS,),
    "head_bias": (),
}
_SCALES = {"sources": 0.1, "operations": 0.1, "kernel": 0.1, "head": 0.1}
# Cell, block, branch, then the source and the operation; -1 past a cell's last block.
_TOKENS = tf.TensorSpec([None, None, 2, 2], tf.int64)
_CODES: dict[Operation, int] = {operation: code for code, operation in enumerate(Operation)}

Blocks = tuple[Block, ...]


class Progressive(SearchStrategy[BlockCell]):
    """Each level gets an equal share of the candidates. The last repeats while more are asked."""

    def _proposals(self) -> Iterator[BlockCell]:
        per_level = max(2, self._expected // self._space.blocks)
        for level in count():
            asked = len(self._asked)
            children = self._children_best_first(min(level, self._space.blocks - 1))
            yield from islice(filter(self._is_new, children), per_level)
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


def predict_ranks(
    known: Sequence[Blocks], places: Array, unknown: Sequence[Blocks], rng: np.random.Generator
) -> Array:
    """Fit a fresh LSTM, which reads a cell's blocks, to the known cells' places, and apply it."""
    learner = recurrent.new_learner(_SHAPES, _SCALES, rng)
    return _fit_and_predict(learner, _tokens(known), np.float32(places), _tokens(unknown)).numpy()


def _tokens(cells: Sequence[Blocks]) -> IntArray:
    length = max(map(len, cells))
    flat: list[int] = []
    for blocks in cells:
        for first, second in blocks:
            flat += first.source, _CODES[first.operation], second.source, _CODES[second.operation]
        flat += [-1] * 4 * (length - len(blocks))
    return np.array(flat, dtype=np.int64).reshape(len(cells), length, 2, 2)


def _predict(weights: Tensor, tokens: Tensor) -> Tensor:
    """A step reads a whole block. Its two branches are added, as they are in the cell."""
    parts = recurrent.unpack(weights, _SHAPES)
    steps = tf.transpose(tf.maximum(tokens, 0), [1, 0, 2, 3])
    branches = tf.gather(parts["sources"], steps[..., 0])
    branches += tf.gather(parts["operations"], steps[..., 1])
    blocks = tf.reduce_sum(tf.tanh(branches), axis=2)
    outputs, _ = recurrent.lstm(blocks, parts["kernel"], parts["bias"])
    guesses = tf.sigmoid(tf.linalg.matvec(outputs, parts["head"]) + parts["head_bias"])
    lengths = tf.math.count_nonzero(tokens[:, :, 0, 0] >= 0, axis=1)
    return tf.reduce_sum(guesses * tf.one_hot(lengths - 1, tf.shape(steps)[0], axis=0), axis=0)


@traced(recurrent.LEARNER, _TOKENS, recurrent.FLAT, _TOKENS)
def _fit_and_predict(learner: Learner, known: Tensor, places: Tensor, unknown: Tensor) -> Tensor:
    def loss(weights: Tensor) -> Tensor:
        return tf.reduce_mean(tf.abs(_predict(weights, known) - places))

    learner = tf.while_loop(
        lambda state: state.steps < _EPOCHS,
        lambda state: [recurrent.descend(state, loss, _RATE)],
        [learner],
        [recurrent.LEARNER],
    )[0]
    return _predict(learner.weights, unknown)
