"""MAC (section 2.4): random cells first, then mutants of the best, chosen by a surrogate."""

from collections.abc import Iterator

import numpy as np

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.nas.cells import NodeCell
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies.base import SearchStrategy, ranks
from optlearn.optimizers.radial import fit_cubic

_TRIALS = 128
_MUTATED_GENES = 3  # in an average trial
_RIDGE = 1.0
_HISTORY = 400  # the latest scores that are fitted, as a fit costs their number cubed


class MAC(SearchStrategy[NodeCell]):
    def _proposals(self) -> Iterator[NodeCell]:
        while True:
            informed = len(self._asked) >= max(2, self._expected // 2) and len(self.scores) >= 2
            trials = self._trials_best_first() if informed else []
            yield next(filter(self._is_new, trials), None) or self._space.sample(self._rng)

    def _trials_best_first(self) -> list[NodeCell]:
        space, cells = self._space, list(self.scores)[-_HISTORY:]
        points, places = features(space, cells), ranks(self.scores[cell] for cell in cells)
        # The gene behind each feature: an edge has one, and any other gene one for each value.
        genes = np.arange(len(space.choices))
        gene_of = genes.repeat(np.where(genes < len(space.possible_edges), 1, space.choices))
        weights = np.bincount(gene_of, fisher_scores(points, places < np.median(places)))
        best = space.genes(min(self.scores, key=self.scores.__getitem__))
        mutants = map(space.cell, mutate(best, space.choices, weights.astype(float), self._rng))
        trials = [trial for trial in mutants if not space.penalty(trial)]
        if not trials:
            return []
        surrogate = fit_cubic(points, places, _RIDGE, length=np.sqrt(points.shape[1]))  # eqs. 6, 7
        return [trials[i] for i in surrogate(features(space, trials)).argsort(kind="stable")]


def features(space: SearchSpace, cells: list[NodeCell]) -> Array:
    """Genotypes as rows of bits. Genes that pruning removes are 0, since they change no score."""

    def bits(cell: NodeCell) -> Iterator[bool]:
        live = cell.live_nodes
        edges = {edge for edge in cell.edges if edge[0] in live and edge[1] in live}
        yield from (edge in edges for edge in space.possible_edges)
        for node, chosen in enumerate(cell.operations, 1):
            yield from (node in live and chosen is each for each in space.cell_operations)
        yield from (cell.batch_size == size for size in space.batch_sizes)

    return np.array([list(bits(cell)) for cell in cells], dtype=float)


def fisher_scores(points: Array, promising: Mask) -> Array:
    """How well each column separates the halves. It stands in for the rule that the paper cites."""
    if promising.all() or not promising.any():
        return np.zeros(points.shape[1])
    good, bad = points[promising], points[~promising]
    # The last term keeps a bit that splits a handful of points perfectly from taking all weight.
    spread = good.var(axis=0) + bad.var(axis=0) + 1 / len(points)
    return (good.mean(axis=0) - bad.mean(axis=0)) ** 2 / spread


def mutate(
    genes: IntArray, choices: IntArray, weights: Array, rng: np.random.Generator
) -> IntArray:
    """Trials, one a row. Half of the mutations follow the weights and half fall anywhere."""
    shares = weights + (weights.mean() or 1.0)
    chances = np.minimum(_MUTATED_GENES * shares / shares.sum(), 0.5)
    size = (_TRIALS, len(genes))
    changes = rng.integers(1, np.maximum(choices, 2), size)
    return (genes + (rng.random(size) < chances) * changes) % choices
