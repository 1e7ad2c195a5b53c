"""The paper's search space (section 2.2): a DAG on seven nodes, and a batch size."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from optlearn.core.arrays import IntArray
from optlearn.nas.graph import FIRST_NODE, Architecture, CellGraph, Node, Operation

INPUT, OUTPUT = 0, 6
INNER = range(INPUT + 1, OUTPUT)
MAX_EDGES = 9
EDGES = tuple(combinations(range(OUTPUT + 1), 2))
OPERATIONS = (Operation.CONV, Operation.MAX_POOL, Operation.AVERAGE_POOL)
BATCH_SIZES = (1, 64)
# How many values each gene takes: 21 edges, 5 operations, the batch size.
CHOICES = np.array([2] * len(EDGES) + [len(OPERATIONS)] * len(INNER) + [len(BATCH_SIZES)])


@dataclass(frozen=True)
class NodeCell(Architecture):
    edges: tuple[tuple[int, int], ...]  # in the order of EDGES
    operations: tuple[Operation, ...]  # of nodes 1 to 5
    batch_size: int

    @classmethod
    def from_genes(cls, genes: IntArray) -> "NodeCell":
        *rest, batch = genes.tolist()
        edges = tuple(edge for edge, bit in zip(EDGES, rest, strict=False) if bit)
        return cls(edges, tuple(OPERATIONS[i] for i in rest[len(EDGES) :]), BATCH_SIZES[batch])

    @classmethod
    def sample(cls, rng: np.random.Generator) -> "NodeCell":
        """Uniform over the genotypes that can be trained."""
        while (cell := cls.from_genes(rng.integers(CHOICES))).penalty:
            pass
        return cell

    @property
    def genes(self) -> IntArray:
        bits = [int(edge in self.edges) for edge in EDGES]
        operations = map(OPERATIONS.index, self.operations)
        return np.array([*bits, *operations, BATCH_SIZES.index(self.batch_size)])

    @cached_property
    def live_nodes(self) -> list[int]:
        """The nodes on some path from the input to the output."""
        fed, feeding = {INPUT}, {OUTPUT}
        for tail, head in self.edges:
            if tail in fed:
                fed.add(head)
        for tail, head in reversed(self.edges):
            if head in feeding:
                feeding.add(tail)
        return sorted(fed & feeding)

    @property
    def penalty(self) -> int:
        """Eq. 4, with both coefficients 1: edges over the limit, plus nodes off every path."""
        excess = max(0, len(self.edges) - MAX_EDGES)
        if self.live_nodes and not excess:
            return 0
        return excess + OUTPUT + 1 - len(self.live_nodes)

    @cached_property
    def graph(self) -> CellGraph:
        inner = self.live_nodes[1:-1]
        tensors = {INPUT: 0} | {node: i for i, node in enumerate(inner, FIRST_NODE)}

        def inputs(node: int) -> tuple[int, ...]:
            return tuple(tensors[i] for i, j in self.edges if j == node and i in tensors)

        nodes = tuple(Node(self.operations[node - 1], inputs(node)) for node in inner)
        return CellGraph(nodes, inputs(OUTPUT))

    def __str__(self) -> str:
        operations = " ".join(self.operations)
        edges = " ".join(f"{tail}-{head}" for tail, head in self.edges)
        return f"{operations} / {edges} @{self.batch_size}"
