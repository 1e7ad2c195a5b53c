"""MAC (section 2.4): random cells first, then mutants of the best, chosen by a surrogate."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial.distance import cdist

from optlearn.core.arrays import Array, IntArray, Mask
from optlearn.nas.cell import BATCH_SIZES, CHOICES, EDGES, INNER, OPERATIONS, NodeCell
from optlearn.nas.strategies.base import SearchStrategy, ranks

_TRIALS = 128
_MUTATED_GENES = 3  # in an average trial
_RIDGE = 1.0
_HISTORY = 400  # the latest scores that are fitted, as a fit costs their number cubed

# The gene behind each feature: an operation has one feature for each of its values.
_GENE_OF = np.repeat(np.arange(len(CHOICES)), np.where(CHOICES > 2, CHOICES, 1))


class MAC(SearchStrategy[NodeCell]):
    def __init__(self, rng: np.random.Generator, expected: int) -> None:
        super().__init__()
        self._rng = rng
        self._random_phase = max(2, expected // 2)

    def _proposals(self) -> Iterator[NodeCell]:
        while True:
            informed = len(self._asked) >= self._random_phase and len(self.scores) >= 2
            trials = self._trials_best_first() if informed else []
            yield next(filter(self._is_new, trials), None) or NodeCell.sample(self._rng)

    def _trials_best_first(self) -> list[NodeCell]:
        cells = list(self.scores)[-_HISTORY:]
        points = np.array([features(cell) for cell in cells], dtype=float)
        places = ranks(self.scores[cell] for cell in cells)
        weights = np.bincount(_GENE_OF, fisher_scores(points, places < np.median(places)))
        best = min(self.scores, key=self.scores.__getitem__)
        mutants = map(NodeCell.from_genes, mutate(best.genes, weights.astype(float), self._rng))
        trials = [trial for trial in mutants if not trial.penalty]
        if not trials:
            return []
        predicted = fit_surrogate(points, places)(np.array(list(map(features, trials)), float))
        return [trials[i] for i in predicted.argsort(kind="stable")]


def features(cell: NodeCell) -> list[bool]:
    """The genotype as bits. Genes that pruning removes are 0, since they change no score."""
    live = cell.live_nodes
    edges = {edge for edge in cell.edges if edge[0] in live and edge[1] in live}
    operations = [
        node in live and chosen is operation
        for node, chosen in zip(INNER, cell.operations, strict=True)
        for operation in OPERATIONS
    ]
    return [*(edge in edges for edge in EDGES), *operations, cell.batch_size == BATCH_SIZES[1]]


def fisher_scores(points: Array, promising: Mask) -> Array:
    """How well each column separates the halves. It stands in for the rule that the paper cites."""
    if promising.all() or not promising.any():
        return np.zeros(points.shape[1])
    good, bad = points[promising], points[~promising]
    # The last term keeps a bit that splits a handful of points perfectly from taking all weight.
    spread = good.var(axis=0) + bad.var(axis=0) + 1 / len(points)
    return (good.mean(axis=0) - bad.mean(axis=0)) ** 2 / spread


def mutate(genes: IntArray, weights: Array, rng: np.random.Generator) -> IntArray:
    """Trials, one a row. Half of the mutations follow the weights and half fall anywhere."""
    shares = weights + (weights.mean() or 1.0)
    chances = np.minimum(_MUTATED_GENES * shares / shares.sum(), 0.5)
    size = (_TRIALS, len(genes))
    return (genes + (rng.random(size) < chances) * rng.integers(1, CHOICES, size)) % CHOICES


def fit_surrogate(points: Array, values: Array, ridge: float = _RIDGE) -> Callable[[Array], Array]:
    """A cubic RBF with a linear tail (eqs. 6 and 7).

    The ridge smooths noisy scores, and lets the tail have more terms than there are points.
    """
    count, dim = points.shape

    def basis(queries: Array) -> Array:
        cubic = (cdist(queries, points) / np.sqrt(dim)) ** 3
        return np.hstack([cubic, queries, np.ones((len(queries), 1))])

    upper = basis(points)
    lower = np.hstack([upper[:, count:].T, np.zeros((dim + 1, dim + 1))])
    damping = np.diag(ridge * np.repeat([1.0, -1.0, 0.0], [count, dim, 1]))
    right = np.pad(values, (0, dim + 1))
    coefficients = np.linalg.solve(np.vstack([upper, lower]) + damping, right)
    return lambda queries: basis(queries) @ coefficients
