"""A cell of the paper's space (section 2.2): a DAG from an input to an output, and a batch size."""

from dataclasses import dataclass
from functools import cached_property

from optlearn.nas.graph import FIRST_NODE, Architecture, CellGraph, Node, Operation

INPUT = 0
PAPER_NODES, MAX_NODES = 5, 8  # inner ones; the notation has one digit for a node


def output_node(inner_nodes: int) -> int:
    """It is 6 in a smaller cell too, so that an edge is written the same way."""
    return max(inner_nodes, PAPER_NODES) + 1


@dataclass(frozen=True)
class NodeCell(Architecture):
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
