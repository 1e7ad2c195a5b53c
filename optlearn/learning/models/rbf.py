"""The radial basis function network (thesis section 4.3)."""

import math
import warnings
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError, refuse_large_state
from optlearn.core.settings import Count, Positive
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.models.kinds import Weighted
from optlearn.learning.models.network import Perceptron, SizedModel, perceptron_weights
from optlearn.learning.transfers import softmax

_KMEANS_ITERATIONS = 30
# `variance: auto`, in mean squared distances between two training rows.
_AUTO_VARIANCE = 2.0
_LEAST_EIGENVALUE = 1e-10  # as a share of the largest


@dataclass(frozen=True)
class RBF(Weighted):
    """Linear regression on normalised Gaussian similarities to k-means centres (thesis eq. 4.12).

    The variance is 4 / clusters unless it is given, outright or as `spread`, in units of
    4 sqrt(attributes): section 5.3.1's way to tune over one range on every data set. `auto` takes
    it from the training rows, and decorrelates the similarities.
    """

    clusters: Count = 8
    variance: Positive | Literal["auto"] | None = None
    spread: Positive | None = None

    labelled: ClassVar = ("clusters",)

    def __post_init__(self) -> None:
        if self.variance and self.spread:
            raise InputError("give 'variance' or 'spread', not both")

    @property
    def label(self) -> str:
        return f"RBF({self.clusters})"

    def variance_for(self, attributes: int) -> float:
        if self.spread:
            return self.spread * 4 * math.sqrt(attributes)
        return self.variance if isinstance(self.variance, float | int) else 4 / self.clusters

    def weight_count(self, attributes: int, outputs: int) -> int:
        return perceptron_weights([self.clusters, outputs])

    def sized(self, rows: Rows, rng: np.random.Generator) -> SizedModel:
        refuse_large_state(
            self.clusters * max(*rows.inputs.shape, self.clusters * (self.variance == "auto")),
            f"an RBF network of {self.clusters:,} clusters on {len(rows):,} rows",
            "Use fewer clusters.",
        )
        centres = _centres(rows.inputs, self.clusters, rng)
        if self.variance != "auto":
            return RadialNetwork(centres, self.variance_for(rows.attributes), rows.outputs)
        mean_square_distance = 2 * rows.inputs.var(axis=0).sum()
        network = RadialNetwork(centres, _AUTO_VARIANCE * mean_square_distance or 1.0, rows.outputs)
        network.mixing = _decorrelating(network, rows.inputs)
        return network


class RadialNetwork(Perceptron):
    def __init__(
        self, centres: Array, variance: float, outputs: int, mixing: Array | None = None
    ) -> None:
        super().__init__([len(centres), outputs])
        self.centres, self.variance = centres, variance
        self.mixing = mixing  # a fixed matrix that the similarities are multiplied by

    def similarities(self, inputs: Array) -> Array:
        """(centres, rows)"""
        # Eqs. 4.14 and 4.15 together are a softmax of -|x - c|^2 / v, so a far point is not 0/0.
        # The term |x|^2 is the same for every centre, and cancels.
        closeness = 2 * self.centres @ inputs.T - np.square(self.centres).sum(1, keepdims=True)
        return softmax(closeness / self.variance)

    def features(self, inputs: Array) -> Array:
        similarities = self.similarities(inputs)
        mixed = similarities if self.mixing is None else self.mixing @ similarities
        return super().features(mixed.T)


def _decorrelating(network: RadialNetwork, inputs: Array) -> Array:
    """Wide Gaussians are so alike that an optimizer cannot tell their weights apart.

    The inverse root of the centres' own similarities (Nystroem's map) mends that. The model can
    express the same functions, and an l2 penalty becomes that of kernel ridge regression.
    """
    centres = network.centres - network.centres.mean(axis=0)
    lengths = np.square(centres).sum(axis=1)
    distances = lengths + lengths[:, None] - 2 * centres @ centres.T
    sizes, axes = np.linalg.eigh(np.exp(-distances / network.variance))
    mixing = axes / np.sqrt(np.maximum(sizes, _LEAST_EIGENVALUE * sizes[-1])) @ axes.T
    mixed = mixing @ network.similarities(inputs)
    # Similarities sum to 1, so this centres the features. They get the spread of standardised
    # attributes, for which starting weights and stops are made.
    mixing -= mixed.mean(axis=1, keepdims=True)
    spread = mixed.var(axis=1).sum() / min(inputs.shape[1], len(centres))
    return mixing / math.sqrt(spread) if spread > _LEAST_EIGENVALUE**2 else mixing


def _centres(inputs: Array, clusters: int, rng: np.random.Generator) -> Array:
    """k-means from distinct rows. With too few of those, each is a centre and some repeat."""
    from scipy.cluster.vq import kmeans2  # slow to import, and validation does not need it

    distinct = rng.permutation(np.unique(inputs, axis=0))
    if clusters >= len(distinct):
        return distinct[np.arange(clusters) % len(distinct)]
    # A cluster that falls empty keeps its centre, which serves as well as any.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return kmeans2(inputs, distinct[:clusters], _KMEANS_ITERATIONS, minit="matrix")[0]
