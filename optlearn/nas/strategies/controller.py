"""The controller of Zoph and Le (2017): a two-layer LSTM that emits one gene a step."""

from functools import cache
from typing import Any

import numpy as np

from optlearn.base.arrays import IntArray
from optlearn.nas.engines.tensorflow_adam import Tensor
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies import recurrent
from optlearn.nas.strategies.recurrent import Learner, lstm, traced

_UNITS = 35
_SCALES = {"embedding": 1, "kernel_0": 0.3, "kernel_1": 0.3}


class Controller:
    """The functions for one space. A `Learner` holds the weights."""

    def __init__(self, space: SearchSpace) -> None:
        choices = space.choices
        self._genes, self._values = genes, values = len(choices), int(choices.max())
        # Edges share one softmax layer and operations another, so a lesson carries between nodes.
        self._head_of = np.repeat([0, 1, 2], [len(space.possible_edges), space.nodes, 1])
        self._impossible = np.where(np.arange(values) < choices[:, None], 0, -1e9).astype(
            np.float32
        )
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
