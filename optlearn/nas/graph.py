"""What the two search spaces have in common: a cell as a graph, and an architecture."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from optlearn.base.digest import digest

# Tensor 0 is the previous cell's output and tensor 1 the one before; nodes follow.
FIRST_NODE = 2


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
        labels = [
            "input",
            "earlier input",
            *(node.operation.value for node in self.nodes),
            "output",
        ]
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
