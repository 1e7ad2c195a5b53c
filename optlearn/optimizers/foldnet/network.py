"""The network, in numpy. It grows a chain a residue at a time, choosing each bond's direction."""

import itertools
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.optimizers.foldnet.survey import CONTEXT, COUNTS, View, directions, survey

Weights = list[Array]  # a matrix and a bias for each layer, in Keras's order

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
HIDDEN = (160, 160, 160)
GAIN = 3.0  # on the shells' weights, which must grow large to rule out an overlap
_TEMPERATURE = 0.45  # under 1, it prefers the likelier bonds more than its training folds did
# Further along a chain, a core larger than any in training would draw the tip into itself.
_FAMILIAR, _SHUNNING = 100, 200


@cache
def trained_weights(space: str) -> Weights:
    with np.load(WEIGHTS_FILE, allow_pickle=False) as file:
        return [file[f"{space}_{i}"].astype(np.float32) for i in range(2 * len(HIDDEN) + 2)]


@cache
def untrained_weights(space: str) -> Weights:
    """Those that the training starts from (Glorot's)."""
    rng, weights = np.random.default_rng(0), []
    for shape in itertools.pairwise([CONTEXT, *HIDDEN, COUNTS + directions(space).shape[1]]):
        weights += [rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)), np.zeros(shape[1])]
    weights[-2] *= 0.1  # so that it favours no direction
    return [each.astype(np.float32) for each in weights]


def logits(weights: Weights, view: View) -> Array:
    """From the context come a liking for each direction, and one for each shell's residues."""
    layer = view.context
    for matrix, bias in zip(weights[:-2:2], weights[1:-2:2], strict=True):
        layer = np.maximum(layer @ matrix + bias, 0)
    layer = layer @ weights[-2] + weights[-1]
    return layer[:, COUNTS:] + GAIN * (layer[:, None, :COUNTS] @ view.sites)[:, 0]


def grow(
    weights: Weights,
    space: str,
    places: Array,
    is_a: IntArray,
    kept: IntArray,
    rng: np.random.Generator,
    after_step: Callable[[], None] = lambda: None,
) -> None:
    """Each row of `places` keeps its first `kept` residues, at least 2, and gets new places for
    the others. The rows are in ascending order of `kept`.

    A row that runs into itself gives way to a copy of one that has not, or few long chains would
    come through.
    """
    rows, length = len(places), len(is_a)
    spans: IntArray = length * np.arange(rows)[:, None] + np.array([0, 0, length - 1])
    kinds = np.tile(is_a, rows)
    for tip in range(kept[0] - 1, length - 1):
        growing = np.searchsorted(kept, tip + 1, side="right")
        spans[:, 1] = spans[:, 0] + tip
        view = survey(places.reshape(-1, 3), kinds, spans[:growing], space)
        scores = logits(weights, view) / _TEMPERATURE
        if tip >= _FAMILIAR:
            scores -= _SHUNNING * view.crowding
        # The floor keeps clear of subnormal numbers, which are slow.
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -50)).cumsum(axis=1)
        chosen = (odds < odds[:, -1:] * rng.random((growing, 1), np.float32)).sum(axis=1)
        bonds = directions(space).T[chosen, None] @ view.axes
        places[:growing, tip + 1] = places[:growing, tip] + bonds[:, 0]
        is_stuck = view.crowding[np.arange(growing), chosen] >= 1
        if 0 < (stuck := np.count_nonzero(is_stuck)) < growing:
            places[:growing][is_stuck] = places[rng.choice(np.flatnonzero(~is_stuck), stuck)]
        after_step()
