"""The architectures that a search may try."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.nas import cells
from optlearn.nas.cells import Architecture, NodeCell, Operation

CELL_OPERATIONS = (Operation.CONV, Operation.MAX_POOL, Operation.AVERAGE_POOL)


@dataclass(frozen=True)
class SearchSpace:
    """The defaults are the paper's (section 2.2). A plug-in may rely on `sample` and `mutate`.

    A genotype has a bit for each possible edge, an operation for each inner node, and a batch size.
    """

    nodes: int = cells.PAPER_NODES  # inner ones
    edges: int = 9  # the most that a cell may have
    operations: tuple[Operation, ...] | None = None
    batch_sizes: tuple[int, ...] = (1, 64)
    blocks: int = 3  # of a PNAS cell

    @property
    def cell_operations(self) -> tuple[Operation, ...]:
        return self.operations or CELL_OPERATIONS

    @property
    def block_operations(self) -> tuple[Operation, ...]:
        return self.operations or cells.BLOCK_OPERATIONS

    @cached_property
    def possible_edges(self) -> tuple[tuple[int, int], ...]:
        return tuple(
            combinations([*range(cells.INPUT, self.nodes + 1), cells.output_node(self.nodes)], 2)
        )

    @cached_property
    def choices(self) -> IntArray:
        """How many values each gene takes."""
        operations = [len(self.cell_operations)] * self.nodes
        return np.array([*[2] * len(self.possible_edges), *operations, len(self.batch_sizes)])

    def cell(self, genes: IntArray) -> NodeCell:
        *rest, batch = genes.tolist()
        edges = tuple(edge for edge, bit in zip(self.possible_edges, rest, strict=False) if bit)
        operations = tuple(self.cell_operations[gene] for gene in rest[-self.nodes :])
        return NodeCell(edges, operations, self.batch_sizes[batch])

    def genes(self, cell: NodeCell) -> IntArray:
        bits = [int(edge in cell.edges) for edge in self.possible_edges]
        operations = map(self.cell_operations.index, cell.operations)
        return np.array([*bits, *operations, self.batch_sizes.index(cell.batch_size)])

    def penalty(self, architecture: Architecture) -> int:
        """Eq. 4, with both coefficients 1: edges over the limit, plus nodes off every path.

        An architecture is trained only if this is 0.
        """
        if not isinstance(architecture, NodeCell):
            return 0
        excess, live = max(0, len(architecture.edges) - self.edges), architecture.live_nodes
        return 0 if live and not excess else excess + len(architecture.operations) + 2 - len(live)

    def sample(self, rng: np.random.Generator) -> NodeCell:
        """Uniform over the genotypes that can be trained."""
        bits = len(self.possible_edges)
        while True:
            genes = rng.integers(self.choices)
            edges = rng.choice(len(self._edge_count_chances), p=self._edge_count_chances)
            genes[:bits] = rng.permutation(bits) < edges
            if (cell := self.cell(genes)).live_nodes:
                return cell

    def mutate(self, cell: NodeCell, rng: np.random.Generator) -> NodeCell:
        """A trainable cell with one gene drawn afresh."""
        while True:
            genes, gene = self.genes(cell), rng.integers(len(self.choices))
            genes[gene] = rng.integers(self.choices[gene])
            if not self.penalty(mutant := self.cell(genes)):
                return mutant

    @cached_property
    def _edge_count_chances(self) -> Array:
        """Drawing every bit and rejecting would seldom meet the limit in a large space."""
        bits = len(self.possible_edges)
        ways = np.array([math.comb(bits, count) for count in range(min(self.edges, bits) + 1)])
        return ways / ways.sum()
