"""The `rl` strategy (section 2.4): REINFORCE with a moving baseline trains a controller."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.nas.cells import NodeCell
from optlearn.nas.engines.tensorflow_setup import Tensor, tf
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies import recurrent
from optlearn.nas.strategies.base import SearchStrategy, SearchTask, ranks
from optlearn.nas.strategies.recurrent import Learner, lstm, traced

# Over the root of the number of candidates, as noisy steps add up. Zoph and Le, with 12,800
# candidates, used 0.0006.
_RATE = 0.15
_BASELINE_DECAY = 0.9
_DRAWS = 32
# Untrainable cells outnumber the rest at first, and at full weight they would drown the scores.
_PENALTY_WEIGHT = 0.1

_UNITS = 35
_SCALES = {"embedding": 1, "kernel_0": 0.3, "kernel_1": 0.3}


class Reinforce(SearchStrategy[NodeCell]):
    def __init__(self, task: SearchTask) -> None:
        super().__init__(task)
        self._rate = _RATE / math.sqrt(max(task.expected, 10))
        self._controller = controller_for(task.space)
        self._learner = self._controller.new_learner(task.rng)
        self._baseline = 0.5
        # Each candidate not yet learned from, with the cells that were drawn and refused before it.
        self._episodes: dict[NodeCell, list[NodeCell]] = {}

    def _proposals(self) -> Iterator[NodeCell]:
        while True:
            for candidate in [cell for cell in self._episodes if cell in self.scores]:
                self._learn(candidate, self._episodes.pop(candidate))
            refused: list[NodeCell] = []
            drawn = self._controller.draw(self._learner, _DRAWS, self._rng)
            for cell in map(self._space.cell, drawn):
                if self._is_new(cell):
                    self._episodes[cell] = refused
                    yield cell
                    break
                refused.append(cell)
            else:  # the controller has settled on cells that were all tried
                yield self._space.sample(self._rng)

    def _learn(self, candidate: NodeCell, refused: list[NodeCell]) -> None:
        """A reward is from 0 to 1 by rank. A repeat has its twin's; a penalty is below 0."""
        keys = (cell.key for cell in self.scores)
        rewards = dict(zip(keys, 1 - ranks(self.scores.values()), strict=True))
        advantages = {candidate: rewards[candidate.key] - self._baseline}
        for cell in refused:
            penalty = self._space.penalty(cell)
            reward = -penalty / 10 if penalty else rewards.get(cell.key, self._baseline)
            advantages[cell] = _PENALTY_WEIGHT * (reward - self._baseline) / len(refused)
        genes = np.array([self._space.genes(cell) for cell in advantages], np.int32)
        gains = np.array([gain * self._counts(c) for c, gain in advantages.items()], np.float32)
        rate = np.float32(self._rate)
        self._learner = self._controller.reinforce(self._learner, genes, gains, rate)
        self._baseline += (1 - _BASELINE_DECAY) * advantages[candidate]

    def _counts(self, cell: NodeCell) -> Array:
        """1 for each gene that can have earned the reward. The others would add only noise."""
        space, trained = self._space, not self._space.penalty(cell)
        operations = [trained and node in cell.live_nodes for node in range(1, space.nodes + 1)]
        return np.array([*[True] * len(space.possible_edges), *operations, trained], dtype=float)


class Controller:
    """Zoph and Le's (2017) two-layer LSTM, a gene a step. A `Learner` holds its weights."""

    def __init__(self, space: SearchSpace) -> None:
        choices = space.choices
        self._genes, self._values = genes, values = len(choices), int(choices.max())
        # Edges share one softmax layer and operations another, so learning carries between nodes.
        self._head_of = np.repeat([0, 1, 2], [len(space.possible_edges), space.nodes, 1])
        is_possible = np.arange(values) < choices[:, None]
        self._impossible = np.where(is_possible, 0, -1e9).astype(np.float32)
        self._shapes: recurrent.Shapes = {
            "embedding": (genes * values, _UNITS),
            "kernel_0": (2 * _UNITS, 4 * _UNITS),
            "bias_0": (4 * _UNITS,),
            "kernel_1": (2 * _UNITS, 4 * _UNITS),
            "bias_1": (4 * _UNITS,),
            "heads": (3, _UNITS, values),
            "head_biases": (3, 1, values),
        }
        genotypes, advantages = tf.TensorSpec([None, genes], tf.int32), tf.TensorSpec([None, genes])
        self._sample = traced(recurrent.FLAT, tf.TensorSpec([genes, None, values]))(self._emit)
        signature = recurrent.LEARNER, genotypes, advantages, recurrent.SCALAR
        self.reinforce = traced(*signature)(self._reinforce)

    def new_learner(self, rng: np.random.Generator) -> Learner:
        """Its heads are zero, so it starts by drawing every gene uniformly."""
        return recurrent.new_learner(self._shapes, _SCALES, rng)

    def draw(self, learner: Learner, count: int, rng: np.random.Generator) -> IntArray:
        """Genotypes, one a row. The noise is ours, so TensorFlow draws nothing."""
        noise = rng.gumbel(size=(self._genes, count, self._values)).astype(np.float32)
        return self._sample(learner.weights, noise).numpy()

    def log_probabilities(self, weights: Tensor, genotypes: Tensor) -> Tensor:
        """Of each gene given those before it, a genotype a row."""
        genes, parts = tf.transpose(genotypes), recurrent.unpack(weights, self._shapes)
        previous = tf.pad(genes[:-1], [[1, 0], [0, 0]])
        logits, _ = self._logits(parts, tf.range(self._genes), previous)
        chosen = tf.nn.log_softmax(logits) * tf.one_hot(genes, self._values)
        return tf.transpose(tf.reduce_sum(chosen, 2))

    def _logits(
        self,
        parts: dict[str, Tensor],
        positions: Tensor,
        previous: Tensor,
        states: Any = (None, None),
    ) -> tuple[Tensor, Any]:
        """(time, batch, values) for the genes at these positions, given the gene before each."""
        signal = tf.gather(parts["embedding"], self._values * positions[:, None] + previous)
        signal, lower = lstm(signal, parts["kernel_0"], parts["bias_0"], states[0])
        signal, upper = lstm(signal, parts["kernel_1"], parts["bias_1"], states[1])
        heads = tf.gather(self._head_of, positions)
        logits = signal @ tf.gather(parts["heads"], heads) + tf.gather(parts["head_biases"], heads)
        return logits + tf.gather(self._impossible, positions)[:, None], (lower, upper)

    def _emit(self, weights: Tensor, gumbel_noise: Tensor) -> Tensor:
        parts, count = recurrent.unpack(weights, self._shapes), tf.shape(gumbel_noise)[1]

        def emit(last: Any, step: Any) -> Any:
            (previous, states), (position, noise) = last, step
            logits, states = self._logits(parts, position[None], previous[None], states)
            return tf.argmax(logits[0] + noise, axis=1, output_type=tf.int32), states

        rest = (tf.zeros([count, _UNITS]),) * 2
        first = tf.zeros([count], tf.int32), (rest, rest)
        return tf.transpose(tf.scan(emit, (tf.range(self._genes), gumbel_noise), first)[0])

    def _reinforce(
        self, learner: Learner, genotypes: Tensor, advantages: Tensor, rate: Tensor
    ) -> Learner:
        """One step along eq. 5, with an advantage for each gene."""
        # The fused LSTM logs a warning at every call if its batch and its units are both odd.
        padding = [[0, tf.shape(genotypes)[0] % 2], [0, 0]]
        genotypes, advantages = tf.pad(genotypes, padding), tf.pad(advantages, padding)

        def loss(weights: Tensor) -> Tensor:
            return -tf.reduce_sum(advantages * self.log_probabilities(weights, genotypes))

        return recurrent.descend(learner, loss, rate)


controller_for = cache(Controller)  # so that a process traces once for each space
