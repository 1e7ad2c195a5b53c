"""A round of networks as arrays of fixed shapes, so that one compiled step can train any of them.

Every layer of a frame sums some earlier tensors, and then convolves or takes a 3 x 3 maximum. An
average, a depthwise filter and a plain sum are convolutions with weights that never learn.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.nas.plan import PIXELS, Kind, Layer, Plan, Window

# Enough for any cell of the paper's space.
_USUAL_LAYERS, _USUAL_OUTPUTS = 6, 5
_LARGE = 16
_SIDES = (3, 7)
# Where `Wiring.kernels` points for an entry that is not a weight.
_ZERO, _ONE = -2, -1


class Frame(NamedTuple):
    """What a compiled step depends on. Sizes are rounded up, so a search meets few frames."""

    layers: int
    side: int  # of the square window that holds every layer's own
    outputs: int  # the most tensors that one network's head reads
    channels: int
    dim: int

    @classmethod
    def holding(cls, plan: Plan) -> "Frame":
        layers, outputs = len(_kept_layers(plan)), len(plan.outputs)
        reach = max(abs(step) for layer in plan.layers for step in layer.window.offsets[0])
        if layers <= _USUAL_LAYERS and outputs <= _USUAL_OUTPUTS and reach == 1:
            return cls(_USUAL_LAYERS, _SIDES[0], _USUAL_OUTPUTS, plan.channels, plan.dim)
        layers = -(-layers // _LARGE) * _LARGE
        outputs = _USUAL_OUTPUTS if outputs <= _USUAL_OUTPUTS else _LARGE
        return cls(layers, _SIDES[reach > 1], outputs, plan.channels, plan.dim)

    @property
    def window(self) -> Window:
        return Window(self.side, self.side)

    def head_pieces(self, networks: int) -> int:
        """The most for a round. A piece reads one tensor, and most heads have only one or two."""
        return max(2 * networks, self.outputs)


class Parameters(NamedTuple):
    """The weights of a round, or anything of their shape."""

    kernels: Any  # (layer, network, channel out, tap and channel in)
    biases: Any  # (layer, network, channel)
    head: Any  # (piece, dim, channel and pixel)
    places: Any  # (network, dim): the heads' biases


class Circuit(NamedTuple):
    """The architectures of a round. An index one past the end stands for zeros."""

    depth: Any  # the layers that some network uses
    reads: Any  # (layer, network, tensor): how often the layer's sum counts the tensor
    maxima: Any  # (layer, network), as are the next two
    averages: Any
    filters: Any  # neither idle nor a maximum
    learns: Any  # like the kernels: 1 for a weight, and 0 for a constant
    has_biases: Any  # (layer, network)
    piece_tensors: Any  # (piece,): tensor * networks + network
    piece_owners: Any  # (piece,)
    own_pieces: Any  # (network, output)
    tensor_pieces: Any  # (tensor, network)


class Wiring:
    """Where one plan's layers and weights go in its frame."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.frame = plan, (frame := Frame.holding(plan))
        kept = _kept_layers(plan)
        self.depth = len(kept)
        self.outputs = [kept.index(tensor - 1) + 1 for tensor in plan.outputs]
        self.kinds: IntArray = np.full(frame.layers, -1)
        self.reads = np.zeros((frame.layers, frame.layers + 1))
        shape = frame.layers, plan.channels, frame.side**2, plan.channels
        kernels = np.full(shape, _ZERO)
        self.biases: IntArray = np.full(shape[:2], _ZERO)
        tensors = np.eye(frame.layers + 1)
        sums = [tensors[0]]  # each tensor of the plan, as a sum of the frame's
        for index, layer in enumerate(plan.layers):
            sums.append(sum(sums[source] for source in layer.sources))
            if index in kept:
                at = kept.index(index)
                self.kinds[at], self.reads[at], sums[-1] = layer.kind, sums[-1], tensors[at + 1]
                _place_kernel(layer, frame.window, kernels[at])
                if layer.kind is Kind.CONVOLUTION:
                    self.biases[at] = range(layer.bias.start, layer.bias.stop)
        self.kernels: IntArray = kernels.reshape(*shape[:2], -1)


def _kept_layers(plan: Plan) -> list[int]:
    """A sum needs no layer of its own, unless the head reads it."""
    return [
        index
        for index, layer in enumerate(plan.layers)
        if layer.kind is not Kind.SUM or index + 1 in plan.outputs
    ]


def _place_kernel(layer: Layer, window: Window, kernel: IntArray) -> None:
    """Fill (channel out, tap, channel in) with positions in the flat weights."""
    taps = [window.offsets.index(offset) for offset in layer.window.offsets]
    positions, channels = np.arange(layer.kernel.start, layer.kernel.stop), np.arange(len(kernel))
    if layer.kind is Kind.CONVOLUTION:
        filters = positions.reshape(len(taps), -1, len(kernel)).transpose(2, 0, 1)
        kernel[:, taps, : filters.shape[2]] = filters
    elif layer.kind is not Kind.MAX_POOL:
        entries = positions.reshape(len(taps), -1) if layer.kind is Kind.DEPTHWISE else _ONE
        kernel[channels, np.array(taps)[:, None], channels] = entries


class Packing:
    """Networks of one frame in a round with room for `capacity`, which may stay partly empty."""

    def __init__(
        self, wirings: Sequence[Wiring], capacity: int, pieces: int, dtype: np.dtype
    ) -> None:
        self.frame, self.capacity, self.pieces = wirings[0].frame, capacity, pieces
        self._wirings, self._dtype = wirings, dtype
        ends = np.cumsum([len(wiring.outputs) for wiring in wirings])
        self._pieces = [
            slice(end - len(w.outputs), end) for w, end in zip(wirings, ends, strict=True)
        ]

    def circuit(self) -> Circuit:
        frame, capacity, wirings = self.frame, self.capacity, self._wirings
        pieces = self.pieces
        piece_tensors, piece_owners = (
            np.zeros(pieces, np.int32),
            np.full(pieces, capacity, np.int32),
        )
        own_pieces = np.full((capacity, frame.outputs), pieces, np.int32)
        tensor_pieces = np.full((frame.layers + 1, capacity), pieces, np.int32)
        for member, (wiring, own) in enumerate(zip(wirings, self._pieces, strict=True)):
            piece_tensors[own], piece_owners[own] = (
                np.multiply(wiring.outputs, capacity) + member,
                member,
            )
            numbers = range(own.start, own.stop)
            own_pieces[member, : len(numbers)] = tensor_pieces[wiring.outputs, member] = numbers

        def by_layer(arrays: list[Array | Mask], dtype: Any = self._dtype) -> Array:
            return self._by_layer(arrays).astype(dtype)

        return Circuit(
            np.int32(max(wiring.depth for wiring in wirings)),
            by_layer([wiring.reads for wiring in wirings]),
            by_layer([wiring.kinds == Kind.MAX_POOL for wiring in wirings], bool),
            by_layer([wiring.kinds == Kind.AVERAGE_POOL for wiring in wirings], bool),
            by_layer([(w.kinds >= 0) & (w.kinds != Kind.MAX_POOL) for w in wirings], bool),
            by_layer([wiring.kernels >= 0 for wiring in wirings]),
            by_layer([wiring.kinds == Kind.CONVOLUTION for wiring in wirings]),
            piece_tensors,
            piece_owners,
            own_pieces,
            tensor_pieces,
        )

    def pack(self, flats: Sequence[Array], one: float) -> Parameters:
        """From each network's flat vector. `one` goes where a kernel has a constant 1."""
        frame = self.frame
        shape = self.pieces, frame.dim, frame.channels * PIXELS
        head, places = (
            np.zeros(shape, self._dtype),
            np.zeros((self.capacity, frame.dim), self._dtype),
        )
        kernels, biases = [], []
        for member, (wiring, flat) in enumerate(zip(self._wirings, flats, strict=True)):
            body = np.append(flat[: wiring.plan.head.start], [0.0, one])
            kernels.append(body[wiring.kernels])
            biases.append(body[wiring.biases])
            head[self._pieces[member]], places[member] = _head_of(wiring.plan, flat)
        return Parameters(self._by_layer(kernels), self._by_layer(biases), head, places)

    def unpack(self, packed: Parameters, flats: Sequence[Array]) -> None:
        """The reverse of `pack`, into the flat vectors."""
        kernels, biases, head, places = map(np.asarray, packed)
        for member, (wiring, flat) in enumerate(zip(self._wirings, flats, strict=True)):
            for positions, numbers in (wiring.kernels, kernels), (wiring.biases, biases):
                flat[positions[positions >= 0]] = numbers[:, member][positions >= 0]
            own_head, own_places = _head_of(wiring.plan, flat)
            own_head[:], own_places[:] = head[self._pieces[member]], places[member]

    def _by_layer(self, arrays: Sequence[Array | Mask]) -> Array:
        """Each network's (layer, ...) as one (layer, member, ...)."""
        layers, *rest = arrays[0].shape
        stacked = np.zeros((layers, self.capacity, *rest), self._dtype)
        stacked[:, : len(arrays)] = np.stack(arrays, axis=1)
        return stacked


def _head_of(plan: Plan, flat: Array) -> tuple[Array, Array]:
    """Views of the matrix, as (piece, dim, channel and pixel), and of the biases."""
    matrix, biases = plan.split_head(flat)
    return matrix.T.reshape(plan.dim, len(plan.outputs), -1).transpose(1, 0, 2), biases
