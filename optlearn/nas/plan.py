"""A cell of either space as a whole network: a flat list of layers that any engine can run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.nas.cells import FIRST_NODE, CellGraph, Operation
from optlearn.nas.notation import parse

SIDE = 8
PIXELS = SIDE * SIDE
CHANNELS = 4


class Kind(IntEnum):
    CONVOLUTION = 0  # with biases
    DEPTHWISE = 1  # one filter a channel, without biases
    MAX_POOL = 2
    AVERAGE_POOL = 3  # over the pixels inside the image
    SUM = 4  # the only kind with several sources


class Window(NamedTuple):
    height: int
    width: int
    dilation: int = 1

    @property
    def offsets(self) -> list[tuple[int, int]]:
        """The (down, right) of each tap from the centre, in the order of a kernel's weights."""
        return [
            ((y - self.height // 2) * self.dilation, (x - self.width // 2) * self.dilation)
            for y in range(self.height)
            for x in range(self.width)
        ]

    @property
    def mask(self) -> Array:
        """(taps, PIXELS): 1 where a tap stays inside the image."""
        reached = np.array(self.offsets)[:, :, None] + np.divmod(np.arange(PIXELS), SIDE)
        return ((reached >= 0) & (reached < SIDE)).all(axis=1).astype(float)


_POINT, _SQUARE, POOL = Window(1, 1), Window(3, 3), Window(3, 3)
_LAYERS_OF = {
    Operation.IDENTITY: [],
    Operation.CONV: [(Kind.CONVOLUTION, _SQUARE)],
    Operation.MAX_POOL: [(Kind.MAX_POOL, POOL)],
    Operation.AVERAGE_POOL: [(Kind.AVERAGE_POOL, POOL)],
    Operation.SEPARABLE_3: [(Kind.DEPTHWISE, _SQUARE), (Kind.CONVOLUTION, _POINT)],
    Operation.SEPARABLE_5: [(Kind.DEPTHWISE, Window(5, 5)), (Kind.CONVOLUTION, _POINT)],
    Operation.SEPARABLE_7: [(Kind.DEPTHWISE, Window(7, 7)), (Kind.CONVOLUTION, _POINT)],
    Operation.CONV_1X7_7X1: [(Kind.CONVOLUTION, Window(1, 7)), (Kind.CONVOLUTION, Window(7, 1))],
    Operation.DILATED: [(Kind.CONVOLUTION, Window(3, 3, dilation=2))],
}


class Layer(NamedTuple):
    """Stride 1, with zeros around the image. Its output keeps the size."""

    kind: Kind
    window: Window
    sources: tuple[int, ...]
    shape: tuple[int, ...]  # of the kernel: height, width, channels in, channels out of each
    kernel: slice  # of the flat weights
    bias: slice


@dataclass(frozen=True)
class Plan:
    """Tensor 0 is the input, of one channel, and `layers[i]` makes tensor i + 1.

    The features are the channels of `outputs`, each flattened, one after another.
    The flat weights hold the body, then the head's matrix, output by output, then its biases.
    """

    layers: tuple[Layer, ...]
    outputs: tuple[int, ...]
    dim: int
    channels: int

    @property
    def features(self) -> int:
        return len(self.outputs) * self.channels * PIXELS

    @property
    def head(self) -> slice:
        return slice(self.layers[-1].bias.stop, self.size)

    @property
    def size(self) -> int:
        return self.layers[-1].bias.stop + (self.features + 1) * self.dim

    def split_head(self, weights: Array) -> tuple[Array, Array]:
        """Views of the head's (features, dim) matrix and of its biases."""
        head = weights[self.head]
        return head[: -self.dim].reshape(self.dim, self.features).T, head[-self.dim :]

    def draw_weights(self, rng: np.random.Generator) -> Array:
        """Glorot-uniform kernels and zero biases, as Keras starts."""
        weights = np.zeros(self.size)
        for layer in self.layers:
            if layer.shape:
                weights[layer.kernel] = glorot(rng, layer.shape).ravel()
        self.split_head(weights)[0][:] = glorot(rng, (self.features, self.dim))
        return weights


def glorot(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    limit = math.sqrt(6 / (math.prod(shape[:-2]) * (shape[-2] + shape[-1])))
    return rng.uniform(-limit, limit, shape)


def build_plan(graph: CellGraph, dim: int, channels: int = CHANNELS) -> Plan:
    """A 3 x 3 convolution, then the cell, then the head."""
    layers: list[Layer] = []

    def append(kind: Kind, window: Window, sources: tuple[int, ...]) -> int:
        """Add a layer, and return the tensor that it makes."""
        filters = {Kind.CONVOLUTION: channels, Kind.DEPTHWISE: 1}.get(kind)
        shape = (window.height, window.width, channels if layers else 1, filters) if filters else ()
        start = layers[-1].bias.stop if layers else 0
        kernel = slice(start, start + (math.prod(shape) if shape else 0))
        bias = slice(kernel.stop, kernel.stop + (channels if kind is Kind.CONVOLUTION else 0))
        layers.append(Layer(kind, window, sources, shape, kernel, bias))
        return len(layers)

    tensors = [append(Kind.CONVOLUTION, _SQUARE, (0,))] * FIRST_NODE
    for node in graph.nodes:
        sources = tuple(tensors[index] for index in node.inputs)
        tensor = append(Kind.SUM, _POINT, sources) if len(sources) > 1 else sources[0]
        for kind, window in _LAYERS_OF[node.operation]:
            tensor = append(kind, window, (tensor,))
        tensors.append(tensor)
    outputs = dict.fromkeys(tensors[index] for index in graph.outputs)  # identities may repeat one
    return Plan(tuple(layers), tuple(outputs), dim, channels)


def stored_plan(artifacts: Mapping[str, Any], dim: int) -> Plan:
    """Of a run's network, with `dim` outputs. Runs of revision 1 do not state their channels."""
    graph = parse(artifacts["architecture"]).graph
    return build_plan(graph, dim, int(artifacts.get("channels", CHANNELS)))
