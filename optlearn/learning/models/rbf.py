"""The radial basis function network (thesis section 4.3)."""

import math
import warnings
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError, refuse_large_state
from optlearn.core.settings import Count, Positive
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.models.layered import Layered
from optlearn.learning.models.network import Network, Perceptron
from optlearn.learning.transfers import softmax

_KMEANS_ITERATIONS = 30


@dataclass(frozen=True)
class RBF(Layered):
    """Linear regression on normalised Gaussian similarities to k-means centres (thesis eq. 4.12).

    The variance is 4 / clusters unless it is given, outright or as `spread`, in units of
    4 sqrt(attributes): section 5.3.1's way to tune over one range on every data set.
    """

    clusters: Count = 8
    variance: Positive | None = None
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
        return self.variance or 4 / self.clusters

    def network(self, rows: Rows, rng: np.random.Generator) -> Network:
        refuse_large_state(
            self.clusters * max(rows.inputs.shape),
            f"an RBF network of {self.clusters:,} clusters on {len(rows):,} rows",
            "Use fewer clusters.",
        )
        centres = _centres(rows.inputs, self.clusters, rng)
        return _RadialNetwork(centres, self.variance_for(rows.attributes), rows.outputs)


class _RadialNetwork(Perceptron):
    def __init__(self, centres: Array, variance: float, outputs: int) -> None:
        super().__init__([len(centres), outputs])
        self._centres = centres
        self._variance = variance

    def features(self, inputs: Array) -> Array:
        # Eqs. 4.14 and 4.15 together are a softmax of -|x - c|^2 / v, so a far point is not 0/0.
        # The term |x|^2 is the same for every centre, and cancels.
        closeness = 2 * self._centres @ inputs.T - np.square(self._centres).sum(1, keepdims=True)
        return super().features(softmax(closeness / self._variance).T)


def _centres(inputs: Array, clusters: int, rng: np.random.Generator) -> Array:
    """k-means from distinct rows. With too few of those, each is a centre and some repeat."""
    from scipy.cluster.vq import kmeans2  # slow to import, and validation does not need it

    distinct = rng.permutation(np.unique(inputs, axis=0))
    if clusters >= len(distinct):
        return distinct[np.arange(clusters) % len(distinct)]
    # A cluster that falls empty keeps its centre, which serves as well as any.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return kmeans2(inputs, distinct[:clusters], _KMEANS_ITERATIONS, minit="matrix")[0]
