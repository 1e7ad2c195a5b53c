"""The energy in TensorFlow, for networks that train through it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from optlearn.problems.protein.model import SOFTENING


def energy_function(chain: str, space: str) -> Callable[[Any], Any]:
    """Pairs are a masked square, as the gradient of a gather is a slow, unordered scatter."""
    sign = np.array([1.0 if residue == "A" else -1.0 for residue in chain])
    attraction = (1 + sign[:, None] + sign + 5 * np.outer(sign, sign)) / 8
    is_pair = np.triu(np.ones_like(attraction), 2)
    padding = np.where(is_pair, SOFTENING, 1.0)

    def energy(angles: Any) -> Any:
        turns, rises = angles[:, : len(chain) - 2], angles[:, len(chain) - 2 :]
        bonds = _planar_bonds(turns) if space == "2d" else _spatial_bonds(turns, rises)
        positions = [tf.cumsum(_prepend(axis, 0.0), axis=1) for axis in bonds]
        squares = tf.add_n([tf.square(axis[:, :, None] - axis[:, None, :]) for axis in positions])
        inverse = tf.math.reciprocal(squares + padding) * is_pair
        sixth = inverse * inverse * inverse
        bending = tf.reduce_sum(1 - tf.cos(turns), axis=1)
        return bending / 4 + 4 * tf.reduce_sum(sixth * (sixth - attraction), axis=[1, 2])

    return energy


def _planar_bonds(turns: Any) -> list[Any]:
    headings = tf.cumsum(_prepend(turns, 0.0), axis=1)
    return [tf.cos(headings), tf.sin(headings)]


def _spatial_bonds(turns: Any, rises: Any) -> list[Any]:
    rises = _prepend(rises, 0.0)
    return [
        _prepend(tf.cos(turns) * tf.cos(rises), 0.0),
        _prepend(tf.sin(turns) * tf.cos(rises), 1.0),
        _prepend(tf.sin(rises), 0.0),
    ]


def _prepend(rows: Any, value: float) -> Any:
    return tf.pad(rows, [[0, 0], [1, 0]], constant_values=value)
