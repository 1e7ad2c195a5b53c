"""The basic functions in TensorFlow. They map (points, n) to (points,).

They are written as the formulas are printed, not as `basic.py` rearranges them, so that each form
checks the other.
"""

import math
from typing import Any

import numpy as np
import tensorflow as tf

Tensor = Any


def _sum(terms: Tensor) -> Tensor:
    return tf.reduce_sum(terms, axis=-1)


def _ranks(z: Tensor) -> Tensor:
    return np.arange(1.0, z.shape[1] + 1)


def _following(z: Tensor) -> Tensor:
    return tf.concat([z[:, 1:], z[:, :1]], axis=1)


def _root(base: Tensor, power: float = 0.5) -> Tensor:
    """base ** power for base >= 0, with slope 0 at 0, where autodiff would give NaN."""
    zero = tf.equal(base, 0)
    safe = tf.where(zero, tf.ones_like(base), base)
    return tf.where(zero, tf.zeros_like(base), tf.sqrt(safe) if power == 0.5 else safe**power)


def cigar(z: Tensor) -> Tensor:
    return _sum(tf.square(z) * np.where(_ranks(z) == 1, 1.0, 1e6))


def discus(z: Tensor) -> Tensor:
    return _sum(tf.square(z) * np.where(_ranks(z) == 1, 1e6, 1.0))


def elliptic(z: Tensor) -> Tensor:
    return _sum(tf.square(z) * np.logspace(0, 6, z.shape[1]))


def zakharov(z: Tensor) -> Tensor:
    t = _sum(0.5 * z * _ranks(z))
    return _sum(tf.square(z)) + tf.square(t) + tf.square(tf.square(t))


def _valley(z: Tensor, following: Tensor) -> Tensor:
    return 100 * tf.square(tf.square(z + 1) - (following + 1)) + tf.square(z)


def rosenbrock(z: Tensor) -> Tensor:
    return _sum(_valley(z[:, :-1], z[:, 1:]))


def lunacek_ripples(z: Tensor) -> Tensor:
    return 10 * _sum(1 - tf.cos(2 * math.pi * z))


def rastrigin(z: Tensor) -> Tensor:
    return _sum(tf.square(z)) + lunacek_ripples(z)


def lunacek_funnels(z: Tensor) -> Tensor:
    n = z.shape[1]
    flatness = 1 - 1 / (2 * math.sqrt(n + 20) - 8.2)
    apart = 2.5 + math.sqrt((2.5**2 - 1) / flatness)
    return tf.minimum(_sum(tf.square(z)), n + flatness * _sum(tf.square(z + apart)))


def levy(z: Tensor) -> Tensor:
    w = 1 + (z - 1) / 4
    head, last = w[:, :-1], w[:, -1]
    body = _sum(tf.square(head - 1) * (1 + 10 * tf.square(tf.sin(math.pi * head + 1))))
    tail = tf.square(last - 1) * (1 + tf.square(tf.sin(2 * math.pi * last)))
    return tf.square(tf.sin(math.pi * w[:, 0])) + body + tail


def centred_levy(z: Tensor) -> Tensor:
    return levy(z + 1)


def schwefel(z: Tensor) -> Tensor:
    u = z + 420.9687462275036
    size = tf.abs(u)
    folded = tf.where(size > 500, 500 - (size - 500 * tf.floor(size / 500)), size)
    penalty = tf.square(tf.nn.relu(size - 500)) / (10000 * z.shape[1])
    return _sum(418.9828872724338 - tf.sign(u) * folded * tf.sin(_root(folded)) + penalty)


def ackley(z: Tensor) -> Tensor:
    cone = tf.exp(-0.2 * _root(tf.reduce_mean(tf.square(z), axis=1)))
    return 20 + math.e - 20 * cone - tf.exp(tf.reduce_mean(tf.cos(2 * math.pi * z), axis=1))


def griewank(z: Tensor) -> Tensor:
    return 1 + _sum(tf.square(z)) / 4000 - tf.reduce_prod(tf.cos(z / np.sqrt(_ranks(z))), axis=1)


def weierstrass(z: Tensor) -> Tensor:
    heights, rates = 0.5 ** np.arange(21), 2 * math.pi * 3.0 ** np.arange(21)
    waves = tf.cos((z[:, :, None] + 0.5) * rates) - np.cos(0.5 * rates)
    return _sum(_sum(waves * heights))


def katsuura(z: Tensor) -> Tensor:
    n, doublings = z.shape[1], 2.0 ** np.arange(1, 33)
    scaled = z[:, :, None] * doublings
    teeth = _sum(tf.abs(scaled - tf.floor(scaled + 0.5)) / doublings)
    return 10 / n**2 * (tf.exp(10 / n**1.2 * _sum(tf.math.log1p(teeth * _ranks(z)))) - 1)


def happycat(z: Tensor) -> Tensor:
    n, squares, total = z.shape[1], _sum(tf.square(z - 1)), _sum(z - 1)
    return _root(tf.abs(squares - n), 0.25) + (squares / 2 + total) / n + 0.5


def hgbat(z: Tensor) -> Tensor:
    n, squares, total = z.shape[1], _sum(tf.square(z - 1)), _sum(z - 1)
    return _root(tf.abs(tf.square(squares) - tf.square(total))) + (squares / 2 + total) / n + 0.5


def grierosen(z: Tensor) -> Tensor:
    t = _valley(z, _following(z))
    return _sum(tf.square(t) / 4000 - tf.cos(t) + 1)


def schaffer6(z: Tensor) -> Tensor:
    q = tf.square(z) + tf.square(_following(z))
    return _sum(0.5 + (tf.square(tf.sin(_root(q))) - 0.5) / tf.square(1 + 0.001 * q))


def schaffer7(z: Tensor) -> Tensor:
    r = _root(tf.square(z[:, :-1]) + tf.square(z[:, 1:]))
    terms = _root(r) * (1 + tf.square(tf.sin(50 * _root(r, 0.2))))
    return tf.square(tf.reduce_mean(terms, axis=1))
