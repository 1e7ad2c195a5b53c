"""Functions that XLA compiles once for each shape, called with little overhead."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from optlearn.base import clock
from optlearn.nas.engines.tensorflow_setup import Tensor, tf

# How often each function has been traced in this process. XLA compiles each trace once.
traces: Counter[str] = Counter()


class Compiled:
    """`function(*bound, shape, *arguments)`, where the arguments are nests of arrays and tensors.

    TensorFlow spends as long on each argument of a call as on a whole training step. So the arrays
    travel as one vector for each type. Tensors, which are on the device already, go as they are.
    """

    def __init__(self, function: Callable[..., Any], *bound: Any) -> None:
        self._function, self._name = partial(function, *bound), function.__name__
        self._concrete: dict[Hashable, Any] = {}

    def __call__(self, shape: Hashable, *arguments: Any) -> Any:
        inputs = self.inputs(*arguments)
        key = shape, *((each.dtype, *each.shape) for each in inputs)
        if key not in self._concrete:
            with clock.stopped():
                specs = map(tf.TensorSpec.from_tensor, inputs)
                self._concrete[key] = self.function(shape, *arguments).get_concrete_function(*specs)
                # XLA compiles at the first call. With zeros, a loop makes no step.
                self._concrete[key](*map(tf.zeros_like, inputs))
        return self._concrete[key](*inputs)

    def inputs(self, *arguments: Any) -> list[Tensor]:
        """The arguments as they travel."""
        leaves = tf.nest.flatten(arguments)
        return [
            leaves[group[0]]
            if tf.is_tensor(leaves[group[0]])
            else tf.constant(np.concatenate([leaves[at].ravel() for at in group]))
            for group in _groups(leaves)
        ]

    def function(self, shape: Hashable, *arguments: Any) -> Any:
        """A `tf.function` of `inputs`, for arguments of these shapes."""
        leaves = tf.nest.flatten(arguments)
        groups, shapes = _groups(leaves), [tuple(leaf.shape) for leaf in leaves]
        structure = tf.nest.map_structure(lambda _: None, arguments)

        def unpacking(*vectors: Tensor) -> Any:
            traces[self._name] += 1
            found: dict[int, Tensor] = {}
            for group, vector in zip(groups, vectors, strict=True):
                sizes = [int(np.prod(shapes[at])) for at in group]
                found |= dict(zip(group, tf.split(tf.reshape(vector, [-1]), sizes), strict=True))
            flat = [tf.reshape(found[at], own) for at, own in enumerate(shapes)]
            return self._function(shape, *tf.nest.pack_sequence_as(structure, flat))

        return tf.function(unpacking, autograph=False, jit_compile=True)


def _groups(leaves: list[Any]) -> list[list[int]]:
    """The positions of the leaves that travel together."""
    groups: dict[Hashable, list[int]] = {}
    for at, leaf in enumerate(leaves):
        is_array = isinstance(leaf, np.ndarray | np.generic)
        groups.setdefault(leaf.dtype.name if is_array else at, []).append(at)
    return list(groups.values())
