"""The cells of the two search spaces, and what they have in common: a graph and a batch size."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, cached_property
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

from optlearn.base.digest import digest

# Tensor 0 is the previous cell's output and tensor 1 the one before; nodes follow.
FIRST_NODE = 2

INPUT = 0
PAPER_NODES, MAX_NODES = 5, 8  # inner ones; the notation has one digit for a node
USUAL_BATCH_SIZE = 64


class Operation(StrEnum):
    """Each has stride 1 and keeps the size and the number of channels."""

    CONV = "conv"  # 3 x 3, as are the pools and the dilated convolution
    MAX_POOL = "max"
    AVERAGE_POOL = "avg"
    IDENTITY = "id"
    SEPARABLE_3 = "sep3"
    SEPARABLE_5 = "sep5"
    SEPARABLE_7 = "sep7"
    CONV_1X7_7X1 = "1x7_7x1"
    DILATED = "dil3"


class Node(NamedTuple):
    """Sums its inputs, which are earlier tensors, and applies its operation."""

    operation: Operation
    inputs: tuple[int, ...]


@dataclass(frozen=True)
class CellGraph:
    """`nodes[i]` makes tensor `FIRST_NODE + i`. The cell's output concatenates `outputs`.

    Every node feeds the output. An output may be tensor 0, and there may be no nodes at all.
    """

    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]

    def drawing(self) -> dict[str, list[Any]]:
        """Labels, and edges between their positions. An input that nothing reads is left out."""
        operations = [node.operation.value for node in self.nodes]
        labels = ["input", "earlier input", *operations, "output"]
        readers = [*(node.inputs for node in self.nodes), self.outputs]
        edges = [(i, j) for j, inputs in enumerate(readers, FIRST_NODE) for i in inputs]
        used = sorted({end for edge in edges for end in edge})
        return {
            "nodes": [labels[i] for i in used],
            "edges": [[used.index(i), used.index(j)] for i, j in edges],
        }

    def fingerprint(self) -> str:
        """A hash that ignores the numbering of nodes: iterated neighbourhood labels (Ying 2019)."""
        drawing = self.drawing()
        labels, edges = drawing["nodes"], drawing["edges"]
        before = [[i for i, j in edges if j == node] for node in range(len(labels))]
        after = [[j for i, j in edges if i == node] for node in range(len(labels))]
        for _ in range(len(labels)):
            labels = [
                digest(label, sorted(labels[i] for i in ins), sorted(labels[j] for j in outs))
                for label, ins, outs in zip(labels, before, after, strict=True)
            ]
        return digest(sorted(labels))


class Architecture(ABC):
    """A cell of either space with its batch size. `str()` of it is what a user would type."""

    batch_size: int

    @property
    @abstractmethod
    def graph(self) -> CellGraph:
        """The cell, without the nodes that are off every path from input to output."""

    def with_batch_size(self: Any, size: int) -> "Architecture":
        return replace(self, batch_size=size)

    @cached_property
    def key(self) -> str:
        """Equal for architectures that compute the same thing at the same batch size."""
        return f"{self.graph.fingerprint()}@{self.batch_size}"


def output_node(inner_nodes: int) -> int:
    """It is 6 in a smaller cell too, so that an edge is written the same way."""
    return max(inner_nodes, PAPER_NODES) + 1


@dataclass(frozen=True)
class NodeCell(Architecture):
    """A cell of the paper's space (section 2.2): a DAG from an input to an output."""

    edges: tuple[tuple[int, int], ...]  # sorted
    operations: tuple[Operation, ...]  # of nodes 1, 2, ...
    batch_size: int

    @property
    def output(self) -> int:
        return output_node(len(self.operations))

    @cached_property
    def live_nodes(self) -> list[int]:
        """The nodes on some path from the input to the output."""
        fed, feeding = {INPUT}, {self.output}
        for tail, head in self.edges:
            if tail in fed:
                fed.add(head)
        for tail, head in reversed(self.edges):
            if head in feeding:
                feeding.add(tail)
        return sorted(fed & feeding)

    @cached_property
    def graph(self) -> CellGraph:
        inner = self.live_nodes[1:-1]
        tensors = {INPUT: 0} | {node: i for i, node in enumerate(inner, FIRST_NODE)}

        def inputs(node: int) -> tuple[int, ...]:
            return tuple(tensors[i] for i, j in self.edges if j == node and i in tensors)

        nodes = tuple(Node(self.operations[node - 1], inputs(node)) for node in inner)
        return CellGraph(nodes, inputs(self.output))

    def __str__(self) -> str:
        operations = " ".join(self.operations)
        edges = " ".join(f"{tail}-{head}" for tail, head in self.edges)
        return f"{operations} / {edges} @{self.batch_size}"


BLOCK_OPERATIONS = tuple(operation for operation in Operation if operation is not Operation.CONV)


class Branch(NamedTuple):
    source: int  # 0 and 1 are the cell's inputs, 2 the first block, and so on
    operation: Operation


Block = tuple[Branch, Branch]


@cache
def possible_blocks(
    position: int, operations: tuple[Operation, ...] = BLOCK_OPERATIONS
) -> tuple[Block, ...]:
    """Every block that can follow `position` others. A sum has no order, so the first has 136."""
    branches = [Branch(*pair) for pair in product(range(FIRST_NODE + position), operations)]
    return tuple(combinations_with_replacement(branches, 2))


@dataclass(frozen=True)
class BlockCell(Architecture):
    """A cell of PNAS (Liu et al. 2018): blocks that add two operations' results."""

    blocks: tuple[Block, ...]
    batch_size: int = USUAL_BATCH_SIZE

    @cached_property
    def graph(self) -> CellGraph:
        """The output concatenates the blocks that no other block reads."""
        nodes: list[Node] = []
        tensors = list(range(FIRST_NODE))
        for block in self.blocks:
            first = FIRST_NODE + len(nodes)
            nodes += [Node(branch.operation, (tensors[branch.source],)) for branch in block]
            nodes.append(Node(Operation.IDENTITY, (first, first + 1)))
            tensors.append(first + 2)
        read = {tensors[branch.source] for block in self.blocks for branch in block}
        return CellGraph(tuple(nodes), tuple(i for i in tensors[FIRST_NODE:] if i not in read))

    def __str__(self) -> str:
        blocks = ("+".join(f"{op}({source})" for source, op in block) for block in self.blocks)
        return f"{' '.join(blocks)} @{self.batch_size}"
