"""Filling gaps and scaling, as fitted on some rows and applied to any."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from optlearn.base.arrays import Array
from optlearn.learning.datasets.schema import Schema

Scale = Literal["range", "standard", "none"]


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: Array
    width: Array  # infinite for a constant column, which so becomes 0

    @classmethod
    def of(cls, sample: Array, scale: Scale) -> "Scaling":
        if scale == "none":
            return cls(np.zeros(sample.shape[1]), np.ones(sample.shape[1]))
        low, high = sample.min(axis=0), sample.max(axis=0)
        centre, width = high / 2 + low / 2, high / 2 - low / 2
        if scale == "standard":
            centre, width = sample.mean(axis=0), sample.std(axis=0)
        width[low == high] = np.inf
        return cls(centre, width)

    def apply(self, table: Array) -> Array:
        scaled = table - self.centre
        scaled /= self.width
        return scaled

    def undo(self, scaled: Array) -> Array:
        return scaled * np.where(np.isinf(self.width), 0.0, self.width) + self.centre


@dataclass(frozen=True, eq=False)
class Preparation:
    fills: Array  # for each input
    inputs: Scaling
    targets: Scaling

    @classmethod
    def of(cls, inputs: Array, targets: np.ndarray, schema: Schema, scale: Scale) -> "Preparation":
        """`targets` are class numbers, which are not scaled, or (rows, outputs) values."""
        fills = _fills(inputs, schema) if schema.missing == "impute" else np.zeros(inputs.shape[1])
        scaling = Scaling.of(_filled(inputs, fills), scale)
        if targets.ndim == 1:
            return cls(fills, scaling, Scaling.of(np.empty((0, len(schema.classes))), "none"))
        return cls(fills, scaling, Scaling.of(targets, scale))

    def prepare(self, inputs: Array) -> Array:
        return self.inputs.apply(_filled(inputs, self.fills))


def _fills(inputs: Array, schema: Schema) -> Array:
    """The median of a column of numbers, and the commonest of a column's categories."""
    fills = np.zeros(inputs.shape[1])
    for attribute, span in zip(schema.attributes, schema.spans, strict=True):
        known = inputs[~np.isnan(inputs[:, span.start]), span]
        if len(known) and attribute.categories:
            counts = known.sum(axis=0)
            # Of equals, the first among these rows: the order of categories depends on all rows.
            commonest = np.flatnonzero(counts == counts.max())
            fills[span.start + commonest[known[:, commonest].argmax(axis=0).argmin()]] = 1.0
        elif len(known):
            fills[span] = np.median(known)
    return fills


def _filled(inputs: Array, fills: Array) -> Array:
    gaps = np.isnan(inputs)
    return np.where(gaps, fills, inputs) if gaps.any() else inputs
