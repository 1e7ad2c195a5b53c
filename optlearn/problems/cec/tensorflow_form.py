"""The suites in TensorFlow, for networks that train by autodiff. It compiles under XLA.

The basic functions are written as the formulas are printed, not as `basic.py` rearranges them, so
that each form checks the other. They map (points, n) to (points,).
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from optlearn.problems.cec.components import Component
from optlearn.problems.cec.definitions import CENTRE_WEIGHT, LEAST_WEIGHT

Tensor = Any


def tensorflow_form(components: Sequence[Component], optimum: float) -> Callable[[Tensor], Tensor]:
    def value(points: Tensor) -> Tensor:
        points = tf.convert_to_tensor(points, tf.float64)
        values = [_component(each, points) for each in components]
        if len(values) == 1:
            return values[0] + optimum
        biased = tf.stack(values, axis=1) + np.array([each.bias for each in components], float)
        return _sum(_shares(components, points) * biased) + optimum

    return value


def _component(component: Component, points: Tensor) -> Tensor:
    names, lengths = zip(*component.terms, strict=True)
    z = tf.matmul(points - component.shift, component.matrix.T)
    slices = zip(names, tf.split(z, lengths, axis=1), strict=True)
    return component.height * tf.add_n([_BASIC[name](part) for name, part in slices])


def _shares(components: Sequence[Component], points: Tensor) -> Tensor:
    shifts = np.stack([each.shift for each in components])
    spreads = shifts.shape[1] * np.array([each.width for each in components], dtype=float) ** 2
    distances = _sum(tf.square(points[:, None] - shifts))
    centred = tf.equal(distances, 0)
    safe = tf.where(centred, tf.ones_like(distances), distances)
    logs = -0.5 * (safe / spreads + tf.math.log(safe))
    logs = tf.where(centred, np.log(CENTRE_WEIGHT), tf.maximum(logs, np.log(LEAST_WEIGHT)))
    return tf.nn.softmax(logs)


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


def _cigar(z: Tensor) -> Tensor:
    return _sum(tf.square(z) * np.where(_ranks(z) == 1, 1.0, 1e6))


def _discus(z: Tensor) -> Tensor:
    return _sum(tf.square(z) * np.where(_ranks(z) == 1, 1e6, 1.0))


def _elliptic(z: Tensor) -> Tensor:
    return _sum(tf.square(z) * np.logspace(0, 6, z.shape[1]))


def _zakharov(z: Tensor) -> Tensor:
    t = _sum(0.5 * z * _ranks(z))
    return _sum(tf.square(z)) + tf.square(t) + tf.square(tf.square(t))


def _valley(z: Tensor, following: Tensor) -> Tensor:
    return 100 * tf.square(tf.square(z + 1) - (following + 1)) + tf.square(z)


def _rosenbrock(z: Tensor) -> Tensor:
    return _sum(_valley(z[:, :-1], z[:, 1:]))


def _lunacek_ripples(z: Tensor) -> Tensor:
    return 10 * _sum(1 - tf.cos(2 * math.pi * z))


def _rastrigin(z: Tensor) -> Tensor:
    return _sum(tf.square(z)) + _lunacek_ripples(z)


def _lunacek_funnels(z: Tensor) -> Tensor:
    n = z.shape[1]
    flatness = 1 - 1 / (2 * math.sqrt(n + 20) - 8.2)
    apart = 2.5 + math.sqrt((2.5**2 - 1) / flatness)
    return tf.minimum(_sum(tf.square(z)), n + flatness * _sum(tf.square(z + apart)))


def _levy(z: Tensor) -> Tensor:
    w = 1 + (z - 1) / 4
    head, last = w[:, :-1], w[:, -1]
    body = _sum(tf.square(head - 1) * (1 + 10 * tf.square(tf.sin(math.pi * head + 1))))
    tail = tf.square(last - 1) * (1 + tf.square(tf.sin(2 * math.pi * last)))
    return tf.square(tf.sin(math.pi * w[:, 0])) + body + tail


def _schwefel(z: Tensor) -> Tensor:
    u = z + 420.9687462275036
    size = tf.abs(u)
    folded = tf.where(size > 500, 500 - (size - 500 * tf.floor(size / 500)), size)
    penalty = tf.square(tf.nn.relu(size - 500)) / (10000 * z.shape[1])
    return _sum(418.9828872724338 - tf.sign(u) * folded * tf.sin(_root(folded)) + penalty)


def _ackley(z: Tensor) -> Tensor:
    cone = tf.exp(-0.2 * _root(tf.reduce_mean(tf.square(z), axis=1)))
    return 20 + math.e - 20 * cone - tf.exp(tf.reduce_mean(tf.cos(2 * math.pi * z), axis=1))


def _griewank(z: Tensor) -> Tensor:
    return 1 + _sum(tf.square(z)) / 4000 - tf.reduce_prod(tf.cos(z / np.sqrt(_ranks(z))), axis=1)


def _weierstrass(z: Tensor) -> Tensor:
    heights, rates = 0.5 ** np.arange(21), 2 * math.pi * 3.0 ** np.arange(21)
    waves = tf.cos((z[:, :, None] + 0.5) * rates) - np.cos(0.5 * rates)
    return _sum(_sum(waves * heights))


def _katsuura(z: Tensor) -> Tensor:
    n, doublings = z.shape[1], 2.0 ** np.arange(1, 33)
    scaled = z[:, :, None] * doublings
    teeth = _sum(tf.abs(scaled - tf.floor(scaled + 0.5)) / doublings)
    return 10 / n**2 * (tf.exp(10 / n**1.2 * _sum(tf.math.log1p(teeth * _ranks(z)))) - 1)


def _happycat(z: Tensor) -> Tensor:
    n, squares, total = z.shape[1], _sum(tf.square(z - 1)), _sum(z - 1)
    return _root(tf.abs(squares - n), 0.25) + (squares / 2 + total) / n + 0.5


def _hgbat(z: Tensor) -> Tensor:
    n, squares, total = z.shape[1], _sum(tf.square(z - 1)), _sum(z - 1)
    return _root(tf.abs(tf.square(squares) - tf.square(total))) + (squares / 2 + total) / n + 0.5


def _grierosen(z: Tensor) -> Tensor:
    t = _valley(z, _following(z))
    return _sum(tf.square(t) / 4000 - tf.cos(t) + 1)


def _schaffer6(z: Tensor) -> Tensor:
    q = tf.square(z) + tf.square(_following(z))
    return _sum(0.5 + (tf.square(tf.sin(_root(q))) - 0.5) / tf.square(1 + 0.001 * q))


def _schaffer7(z: Tensor) -> Tensor:
    r = _root(tf.square(z[:, :-1]) + tf.square(z[:, 1:]))
    terms = _root(r) * (1 + tf.square(tf.sin(50 * _root(r, 0.2))))
    return tf.square(tf.reduce_mean(terms, axis=1))


_BASIC = {
    "cigar": _cigar,
    "discus": _discus,
    "elliptic": _elliptic,
    "zakharov": _zakharov,
    "rosenbrock": _rosenbrock,
    "rastrigin": _rastrigin,
    "lunacek_funnels": _lunacek_funnels,
    "lunacek_ripples": _lunacek_ripples,
    "levy": _levy,
    "centred_levy": lambda z: _levy(z + 1),
    "schwefel": _schwefel,
    "ackley": _ackley,
    "griewank": _griewank,
    "weierstrass": _weierstrass,
    "katsuura": _katsuura,
    "happycat": _happycat,
    "hgbat": _hgbat,
    "grierosen": _grierosen,
    "schaffer6": _schaffer6,
    "schaffer7": _schaffer7,
}
