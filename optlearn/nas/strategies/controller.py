"""The controller of Zoph and Le (2017): a two-layer LSTM that emits one gene a step."""

from typing import Any

import numpy as np

from optlearn.core.arrays import IntArray
from optlearn.nas.cell import CHOICES
from optlearn.nas.engines.tensorflow_adam import Learner, Tensor
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.strategies import recurrent
from optlearn.nas.strategies.recurrent import lstm, traced

_UNITS = 35
_GENES, _VALUES = len(CHOICES), int(CHOICES.max())
# Edges share one softmax layer and operations another, so that a lesson carries between nodes.
_HEAD_OF = np.cumsum(np.diff(CHOICES, prepend=CHOICES[0]) != 0)
_IMPOSSIBLE = np.where(np.arange(_VALUES) < CHOICES[:, None], 0, -1e9).astype(np.float32)
_SHAPES: recurrent.Shapes = {
    "embedding": (_GENES * _VALUES, _UNITS),
    "kernel_0": (2 * _UNITS, 4 * _UNITS),
    "bias_0": (4 * _UNITS,),
    "kernel_1": (2 * _UNITS, 4 * _UNITS),
    "bias_1": (4 * _UNITS,),
    "heads": (_HEAD_OF[-1] + 1, _UNITS, _VALUES),
    "head_biases": (_HEAD_OF[-1] + 1, 1, _VALUES),
}
_GENOTYPES = tf.TensorSpec([None, _GENES], tf.int32)


def new_controller(rng: np.random.Generator) -> Learner:
    """Its heads are zero, so it starts by drawing every gene uniformly."""
    return recurrent.new_learner(_SHAPES, {"embedding": 1, "kernel_0": 0.3, "kernel_1": 0.3}, rng)


def _logits(
    parts: dict[str, Tensor], positions: Tensor, previous: Tensor, states: Any = (None, None)
) -> tuple[Tensor, Any]:
    """(time, batch, values) for the genes at these positions, given the gene before each."""
    signal = tf.gather(parts["embedding"], _VALUES * positions[:, None] + previous)
    signal, lower = lstm(signal, parts["kernel_0"], parts["bias_0"], states[0])
    signal, upper = lstm(signal, parts["kernel_1"], parts["bias_1"], states[1])
    heads = tf.gather(_HEAD_OF, positions)
    logits = signal @ tf.gather(parts["heads"], heads) + tf.gather(parts["head_biases"], heads)
    return logits + tf.gather(_IMPOSSIBLE, positions)[:, None], (lower, upper)


@traced(recurrent.FLAT, tf.TensorSpec([_GENES, None, _VALUES]))
def sample(weights: Tensor, gumbel_noise: Tensor) -> Tensor:
    """Genotypes, one a row. The noise is the caller's, so TensorFlow draws nothing."""
    parts, count = recurrent.unpack(weights, _SHAPES), tf.shape(gumbel_noise)[1]

    def emit(last: Any, step: Any) -> Any:
        (previous, states), (position, noise) = last, step
        logits, states = _logits(parts, position[None], previous[None], states)
        return tf.argmax(logits[0] + noise, axis=1, output_type=tf.int32), states

    rest = (tf.zeros([count, _UNITS]),) * 2
    first = tf.zeros([count], tf.int32), (rest, rest)
    return tf.transpose(tf.scan(emit, (tf.range(_GENES), gumbel_noise), first)[0])


def log_probabilities(weights: Tensor, genotypes: Tensor) -> Tensor:
    """Of each gene given those before it, a genotype a row."""
    genes = tf.transpose(genotypes)
    previous = tf.pad(genes[:-1], [[1, 0], [0, 0]])
    logits, _ = _logits(recurrent.unpack(weights, _SHAPES), tf.range(_GENES), previous)
    return tf.transpose(tf.reduce_sum(tf.nn.log_softmax(logits) * tf.one_hot(genes, _VALUES), 2))


@traced(recurrent.LEARNER, _GENOTYPES, tf.TensorSpec([None, _GENES]), recurrent.SCALAR)
def reinforce(learner: Learner, genotypes: Tensor, advantages: Tensor, rate: Tensor) -> Learner:
    """One step along eq. 5, with an advantage for each gene."""
    # The fused LSTM logs a warning at every call if its batch and its units are both odd.
    padding = [[0, tf.shape(genotypes)[0] % 2], [0, 0]]
    genotypes, advantages = tf.pad(genotypes, padding), tf.pad(advantages, padding)

    def loss(weights: Tensor) -> Tensor:
        return -tf.reduce_sum(advantages * log_probabilities(weights, genotypes))

    return recurrent.descend(learner, loss, rate)


def draw(learner: Learner, count: int, rng: np.random.Generator) -> IntArray:
    noise = rng.gumbel(size=(_GENES, count, _VALUES)).astype(np.float32)
    return sample(learner.weights, noise).numpy()
