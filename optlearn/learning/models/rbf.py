"""The radial basis function network (thesis section 4.3)."""

import math
import warnings
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.base.errors import InputError, refuse_large_state
from optlearn.base.settings import Count, Positive
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.models.kinds import FEWEST_ROWS_IN_A_MEAN, Weighted
from optlearn.learning.models.network import Perceptron, SizedModel, perceptron_weights
from optlearn.learning.transfers import softmax

_KMEANS_ITERATIONS = 30
_CROWD = 10  # a row that occurs this often is nobody's own
# `variance: auto`, in mean squared distances between two training rows.
_AUTO_VARIANCE = 2.0
_LEAST_EIGENVALUE = 1e-10  # as a share of the largest


@dataclass(frozen=True)
class RBF(Weighted):
    """Linear regression on normalised Gaussian similarities to k-means centres (thesis eq. 4.12).

    The variance is 4 / clusters unless it is given, outright or as `spread`, in units of
    4 sqrt(attributes): section 5.3.1's way to tune over one range on every data set. `auto` takes
    it from the training rows, and decorrelates the similarities. Each centre is the mean of
    `min_cluster` rows or more, so that a saved model holds none of them.
    """

    clusters: Count = 8
    variance: Positive | Literal["auto"] | None = None
    spread: Positive | None = None
    min_cluster: Count = FEWEST_ROWS_IN_A_MEAN

    revision: ClassVar = 2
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
        centres, fewest = _centres(rows.inputs, self.clusters, self.min_cluster, rng)
        network = RadialNetwork(centres, self.variance_for(rows.attributes), rows.outputs)
        network.holds_rows = fewest < FEWEST_ROWS_IN_A_MEAN
        if self.variance == "auto":
            mean_square_distance = 2 * rows.inputs.var(axis=0).sum()
            network.variance = _AUTO_VARIANCE * mean_square_distance or 1.0
            network.mixing = _decorrelating(network, rows.inputs)
        return network


class RadialNetwork(Perceptron):
    def __init__(
        self, centres: Array, variance: float, outputs: int, mixing: Array | None = None
    ) -> None:
        super().__init__([len(centres), outputs])
        self.centres, self.variance = centres, variance
        self.mixing = mixing  # a fixed matrix that the similarities are multiplied by
        self.holds_rows = False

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


def _centres(
    inputs: Array, clusters: int, min_cluster: int, rng: np.random.Generator
) -> tuple[Array, int]:
    """The centres, which repeat if the rows make too few, and the fewest rows behind any."""
    distinct, copies = np.unique(inputs, axis=0, return_counts=True)
    # The mean of a row and its copies is that row, so it counts once.
    counts = np.where(copies < _CROWD, 1, copies)
    centres, members = _k_means(inputs, rng.permutation(distinct)[:clusters], distinct)
    # A truth table has too few rows for two such clusters, and one alone predicts nothing.
    if min_cluster > 1 and counts.sum() >= 2 * min_cluster:
        members = _without_small_clusters(members, centres, distinct, counts, min_cluster)
        sums = np.zeros((members.max() + 1, distinct.shape[1]))
        np.add.at(sums, members, distinct * copies[:, None])
        centres = sums / np.bincount(members, copies)[:, None]
    fewest = np.bincount(members, counts, len(centres)).min()
    return centres[np.arange(clusters) % len(centres)], int(fewest)


def _k_means(inputs: Array, starts: Array, distinct: Array) -> tuple[Array, IntArray]:
    """The centres, and the number of the one nearest to each distinct row."""
    from scipy.cluster.vq import kmeans2, vq  # slow to import, and validation does not need it

    centres = starts
    if len(starts) < len(distinct):
        # A cluster that falls empty keeps its centre, which serves as well as any.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            centres = kmeans2(inputs, starts, _KMEANS_ITERATIONS, minit="matrix")[0]
    return centres, vq(distinct, centres)[0]


def _without_small_clusters(
    members: IntArray, centres: Array, rows: Array, counts: IntArray, least: int
) -> IntArray:
    """Each row's cluster, numbered anew. The smallest gives its rows to the nearest others, until
    all are large enough. No row is in two, or a difference of centres could show it."""
    from scipy.cluster.vq import vq

    members, kept = members.copy(), np.arange(len(centres))
    while (sizes := np.bincount(members, counts, len(centres))[kept]).min() < least:
        is_moved = members == kept[sizes.argmin()]
        kept = np.delete(kept, sizes.argmin())
        if is_moved.any():
            members[is_moved] = kept[vq(rows[is_moved], centres[kept])[0]]
    return np.searchsorted(kept, members)
