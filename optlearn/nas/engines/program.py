"""A plan lowered to a table of integers, and the compiled passes that interpret it."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from optlearn.core.arrays import Array, IntArray
from optlearn.nas.engines import kernels
from optlearn.nas.engines.kernels import ROW, inner
from optlearn.nas.engines.planes import LANES, filled, load, store
from optlearn.nas.plan import CHANNELS, PIXELS, SIDE, Kind, Layer, Plan, Window

_CONVOLUTION, _DEPTHWISE, _MAX_POOL, _AVERAGE_POOL, _SUM = map(int, Kind)
_BIAS = len(Kind)
# Taps read past the ends of a plane, so the first and last planes need room beside them.
_MARGIN = PIXELS
_CACHE_LINE = 64


class Program(NamedTuple):
    """A plan's body for batches up to some size, with the memory that it works in."""

    # Rows of: kind, source, target, channels in, first tap, taps, first weight, weights a tap.
    instructions: IntArray
    outputs: IntArray
    shifts: IntArray
    masks: Array
    ones: Array
    images: Array
    slopes: Array  # the loss's gradient at each number of `images`
    winners: Array
    sums: Array  # LANES partial sums of the gradient for each of the body's weights


def aligned(size: int, dtype: np.dtype) -> Array:
    """Zeros that start on a cache line: a vector that straddles two takes twice as long."""
    spare = np.zeros(size + _CACHE_LINE, dtype)
    return spare[-spare.ctypes.data % _CACHE_LINE // dtype.itemsize :][:size]


def lower(plan: Plan, rows: int, dtype: np.dtype) -> Program:
    starts = _MARGIN + rows * ROW * np.arange(len(plan.layers) + 2)
    instructions: list[tuple[int, ...]] = []
    shifts: list[int] = []
    tables = []
    for tensor, layer in enumerate(plan.layers, 1):
        instructions += _instructions(layer, starts, tensor, first_tap=len(shifts))
        tables.append(_shares(layer.window) if layer.kind == _AVERAGE_POOL else _mask(layer.window))
        offsets = [down * SIDE + right for down, right in layer.window.offsets]
        shifts += offsets * (len(tables[-1]) // len(offsets))
    masks = aligned(len(shifts) * PIXELS, dtype)
    masks[:] = np.concatenate(tables).ravel()
    images, slopes, winners = (aligned(starts[-1] + _MARGIN, dtype) for _ in range(3))
    return Program(
        np.array(instructions, np.int64),
        starts[list(plan.outputs)],
        np.array(shifts, np.int64),
        masks,
        np.ones(CHANNELS, dtype),
        images,
        slopes,
        winners,
        aligned(plan.head.start * LANES, dtype),
    )


def _instructions(
    layer: Layer, starts: IntArray, tensor: int, first_tap: int
) -> Iterator[tuple[int, ...]]:
    taps, target = len(layer.window.offsets), starts[tensor]
    per_tap = (layer.kernel.stop - layer.kernel.start) // taps
    for position, source in enumerate(layer.sources):
        first = layer.kernel.start + position * CHANNELS * CHANNELS
        channels = CHANNELS if source else 1
        yield layer.kind, starts[source], target, channels, first_tap, taps, first, per_tap
    if layer.kind == _CONVOLUTION:
        yield _BIAS, 0, target, 0, 0, 0, layer.bias.start, 0


@cache
def _mask(window: Window) -> Array:
    """(taps, PIXELS): 1 where a tap stays inside the image."""
    reached = np.array(window.offsets)[:, :, None] + np.divmod(np.arange(PIXELS), SIDE)
    return ((reached >= 0) & (reached < SIDE)).all(axis=1).astype(float)


@cache
def _shares(window: Window) -> Array:
    """Each tap's part in an average: the forward pass's masks, then the backward pass's."""
    mask = _mask(window)
    share = 1 / mask.sum(axis=0)
    neighbours = [np.roll(share, -down * SIDE - right) for down, right in window.offsets]
    return np.concatenate([mask * share, mask * neighbours])


@inner
def _clear(memory: Array) -> None:
    for at in range(0, len(memory), PIXELS):
        store(memory, at, filled(memory, 0.0))


@inner
def forward(
    program: Program, weights: Array, inputs: Array, first_input: int, features: Array
) -> None:
    """Fill each row of `features`, from the inputs in turn."""
    images, table, rows = program.images, program.instructions, len(features)
    _clear(images)
    for row in range(rows):
        store(images, _MARGIN + row * ROW, load(inputs, (first_input + row) % len(inputs) * PIXELS))
    for i in range(len(table)):
        kind, source, target, channels = table[i, 0], table[i, 1], table[i, 2], table[i, 3]
        tap, taps, first, per_tap = table[i, 4], table[i, 5], table[i, 6], table[i, 7]
        shifts, masks = program.shifts[tap : tap + taps], program.masks[tap * PIXELS :]
        if kind == _CONVOLUTION:
            layout = first, per_tap, np.int64(CHANNELS), np.int64(1)
            kernels.convolve(images, source, target, rows, channels, shifts, masks, weights, layout)
        elif kind == _BIAS:
            kernels.add_biases(images, target, rows, weights, first)
        elif kind == _MAX_POOL:
            kernels.max_pool(images, program.winners, source, target, rows, shifts, masks)
        elif kind == _SUM:
            kernels.add(images, source, target, rows)
        else:
            taken, first = (weights, first) if kind == _DEPTHWISE else (program.ones, 0)
            kernels.filter_channels(
                images, source, target, rows, shifts, masks, taken, first, per_tap
            )
    for part in range(len(program.outputs)):
        for row in range(rows):
            for at in range(0, ROW, PIXELS):
                plane = load(images, program.outputs[part] + row * ROW + at)
                store(features, row * features.shape[1] + part * ROW + at, plane)


@inner
def backward(program: Program, weights: Array, feature_slopes: Array) -> None:
    """Add the body's gradient to `program.sums`, after `forward` on the same rows."""
    images, slopes, sums = program.images, program.slopes, program.sums
    table, rows = program.instructions, len(feature_slopes)
    _clear(slopes)
    for part in range(len(program.outputs)):
        for row in range(rows):
            for at in range(0, ROW, PIXELS):
                plane = load(feature_slopes, row * feature_slopes.shape[1] + part * ROW + at)
                into = program.outputs[part] + row * ROW + at
                store(slopes, into, load(slopes, into) + plane)
    for i in range(len(table) - 1, -1, -1):
        kind, source, target, channels = table[i, 0], table[i, 1], table[i, 2], table[i, 3]
        tap, taps, first, per_tap = table[i, 4], table[i, 5], table[i, 6], table[i, 7]
        shifts, masks = program.shifts[tap : tap + taps], program.masks[tap * PIXELS :]
        last = first + (taps - 1) * per_tap
        if kind == _CONVOLUTION:
            kernels.convolution_gradient(
                images, slopes, source, target, rows, channels, shifts, masks, sums, first, per_tap
            )
            if source != _MARGIN:  # the input needs no gradient
                layout = last, -per_tap, np.int64(1), np.int64(CHANNELS)
                kernels.convolve(
                    slopes, target, source, rows, channels, shifts, masks, weights, layout
                )
        elif kind == _BIAS:
            kernels.bias_gradient(slopes, target, rows, sums, first)
        elif kind == _MAX_POOL:
            kernels.max_pool_backward(slopes, program.winners, source, target, rows, shifts, masks)
        elif kind == _SUM:
            kernels.add(slopes, target, source, rows)
        elif kind == _DEPTHWISE:
            kernels.filter_gradient(
                images, slopes, source, target, rows, shifts, masks, sums, first
            )
            kernels.filter_channels(
                slopes, target, source, rows, shifts, masks, weights, last, -per_tap
            )
        else:
            shares = masks[taps * PIXELS :]
            kernels.filter_channels(
                slopes, target, source, rows, shifts, shares, program.ones, per_tap, per_tap
            )
