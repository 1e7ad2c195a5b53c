"""A plan lowered to a table of integers, and the compiled passes that interpret it."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.machine.jit import jit, part
from optlearn.machine.memory import aligned
from optlearn.machine.references import by_reference
from optlearn.machine.vectors import store
from optlearn.nas.engines import kernels
from optlearn.nas.engines.kernels import CHANNELS, LANES, ROW, Site, filled, load
from optlearn.nas.plan import PIXELS, SIDE, Kind, Layer, Plan, Window

_CONVOLUTION, _DEPTHWISE, _MAX_POOL, _AVERAGE_POOL, _SUM = map(int, Kind)
_BIAS = len(Kind)
# Taps read past the ends of a plane, so the first and last planes need room beside them.
_MARGIN = PIXELS


@by_reference
class Program(NamedTuple):
    """A plan's body for batches up to some size, with the memory that it works in."""

    # Rows of: kind, source, target, channels in, first tap, taps, first weight, weights a tap.
    instructions: IntArray
    outputs: IntArray
    channels: int
    shifts: IntArray
    masks: Array
    ones: Array
    images: Array
    slopes: Array  # the loss's gradient at each number of `images`
    winners: Array
    sums: Array  # LANES partial sums of the gradient for each of the body's weights


def lower(plan: Plan, rows: int, dtype: np.dtype) -> Program:
    groups = plan.channels // CHANNELS
    tensors = len(plan.layers) + 1
    starts = _MARGIN + rows * ROW * np.arange(tensors * groups).reshape(tensors, groups)
    instructions: list[tuple[int, ...]] = []
    shifts: list[int] = []
    tables = []
    for tensor, layer in enumerate(plan.layers, 1):
        instructions += _instructions(layer, starts.tolist(), tensor, first_tap=len(shifts))
        tables.append(_shares(layer.window) if layer.kind == _AVERAGE_POOL else _mask(layer.window))
        offsets = [down * SIDE + right for down, right in layer.window.offsets]
        shifts += offsets * (len(tables[-1]) // len(offsets))
    masks = aligned(len(shifts) * PIXELS, dtype)
    masks[:] = np.concatenate(tables).ravel()
    size = starts.size * rows * ROW + 2 * _MARGIN
    images, slopes, winners = (aligned(size, dtype) for _ in range(3))
    return Program(
        np.array(instructions, np.int64),
        starts[list(plan.outputs)].ravel(),
        plan.channels,
        np.array(shifts, np.int64),
        masks,
        np.ones(CHANNELS, dtype),
        images,
        slopes,
        winners,
        aligned(plan.head.start * LANES, dtype),
    )


def _instructions(
    layer: Layer, starts: list[list[int]], tensor: int, first_tap: int
) -> Iterator[tuple[int, ...]]:
    """`starts[tensor][group]` is where four of a tensor's channels begin."""
    taps, width = len(layer.window.offsets), CHANNELS * len(starts[tensor])
    per_tap = (layer.kernel.stop - layer.kernel.start) // taps
    for group, target in enumerate(starts[tensor]):
        first = layer.kernel.start + group * CHANNELS
        if layer.kind != _CONVOLUTION:
            for source in (starts[source][group] for source in layer.sources):
                yield layer.kind, source, target, CHANNELS, first_tap, taps, first, per_tap
            continue
        [read] = layer.sources
        channels, sources = (CHANNELS, starts[read]) if read else (1, starts[read][:1])
        for position, source in enumerate(sources):
            weight = first + position * CHANNELS * width
            yield layer.kind, source, target, channels, first_tap, taps, weight, per_tap
        yield _BIAS, 0, target, 0, 0, 0, layer.bias.start + group * CHANNELS, 0


@cache
def _mask(window: Window) -> Array:
    return window.mask


@cache
def _shares(window: Window) -> Array:
    """Each tap's part in an average: the forward pass's masks, then the backward pass's."""
    mask = _mask(window)
    share = 1 / mask.sum(axis=0)
    neighbours = [np.roll(share, -down * SIDE - right) for down, right in window.offsets]
    return np.concatenate([mask * share, mask * neighbours])


@part
def _clear(memory: Array) -> None:
    for at in range(0, len(memory), PIXELS):
        store(memory, at, filled(memory, 0.0))


@jit(_nrt=False)
def forward(
    program: Program, weights: Array, inputs: Array, first_input: int, rows: int, features: Array
) -> None:
    """Fill the first rows of `features`, from the inputs in turn."""
    images, table = program.images, program.instructions
    _clear(images)
    for row in range(rows):
        store(images, _MARGIN + row * ROW, load(inputs, (first_input + row) % len(inputs) * PIXELS))
    for i in range(len(table)):
        kind, source, target, channels = table[i, 0], table[i, 1], table[i, 2], table[i, 3]
        tap, taps, first, per_tap = table[i, 4], table[i, 5], table[i, 6], table[i, 7]
        shifts, masks = program.shifts[tap : tap + taps], program.masks[tap * PIXELS :]
        site = Site(source, target, rows, shifts, masks)
        if kind == _CONVOLUTION:
            layout = first, per_tap, program.channels, np.int64(1)
            kernels.convolve(images, site, channels, weights, layout)
        elif kind == _BIAS:
            kernels.add_biases(images, target, rows, weights, first)
        elif kind == _MAX_POOL:
            kernels.max_pool(images, program.winners, site)
        elif kind == _SUM:
            kernels.add(images, source, target, rows)
        else:
            taken, first = (weights, first) if kind == _DEPTHWISE else (program.ones, 0)
            kernels.filter_channels(images, site, taken, first, per_tap)
    for output in range(len(program.outputs)):
        for row in range(rows):
            for at in range(0, ROW, PIXELS):
                plane = load(images, program.outputs[output] + row * ROW + at)
                store(features, row * features.shape[1] + output * ROW + at, plane)


@part
def backward(program: Program, weights: Array, rows: int, feature_slopes: Array) -> None:
    """Add the body's gradient to `program.sums`, after `forward` on the same rows."""
    images, slopes, sums = program.images, program.slopes, program.sums
    table = program.instructions
    _clear(slopes)
    for output in range(len(program.outputs)):
        for row in range(rows):
            for at in range(0, ROW, PIXELS):
                plane = load(feature_slopes, row * feature_slopes.shape[1] + output * ROW + at)
                into = program.outputs[output] + row * ROW + at
                store(slopes, into, load(slopes, into) + plane)
    for i in range(len(table) - 1, -1, -1):
        kind, source, target, channels = table[i, 0], table[i, 1], table[i, 2], table[i, 3]
        tap, taps, first, per_tap = table[i, 4], table[i, 5], table[i, 6], table[i, 7]
        shifts, masks = program.shifts[tap : tap + taps], program.masks[tap * PIXELS :]
        site = Site(source, target, rows, shifts, masks)
        reverse, last = Site(target, source, rows, shifts, masks), first + (taps - 1) * per_tap
        if kind == _CONVOLUTION:
            onward = first, per_tap, program.channels, np.int64(1)
            kernels.convolution_gradient(images, slopes, site, channels, sums, onward)
            if source != _MARGIN:  # the input needs no gradient
                layout = last, -per_tap, np.int64(1), program.channels
                kernels.convolve(slopes, reverse, channels, weights, layout)
        elif kind == _BIAS:
            kernels.bias_gradient(slopes, target, rows, sums, first)
        elif kind == _MAX_POOL:
            kernels.max_pool_backward(slopes, program.winners, site)
        elif kind == _SUM:
            kernels.add(slopes, target, source, rows)
        elif kind == _DEPTHWISE:
            kernels.filter_gradient(images, slopes, site, sums, first, per_tap)
            kernels.filter_channels(slopes, reverse, weights, last, -per_tap)
        else:
            shared = Site(target, source, rows, shifts, masks[taps * PIXELS :])
            kernels.filter_channels(slopes, shared, program.ones, per_tap, per_tap)
