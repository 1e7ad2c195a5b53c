"""The search space of PNAS (Liu et al. 2018): blocks that add two operations' results."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations_with_replacement, product
from typing import NamedTuple

from optlearn.nas.graph import FIRST_NODE, Architecture, CellGraph, Node, Operation

OPERATIONS = tuple(operation for operation in Operation if operation is not Operation.CONV)
BATCH_SIZE = 64


class Branch(NamedTuple):
    source: int  # 0 and 1 are the cell's inputs, 2 the first block, and so on
    operation: Operation


Block = tuple[Branch, Branch]


@cache
def possible_blocks(
    position: int, operations: tuple[Operation, ...] = OPERATIONS
) -> tuple[Block, ...]:
    """Every block that can follow `position` others. A sum has no order, so the first has 136."""
    branches = [Branch(*pair) for pair in product(range(FIRST_NODE + position), operations)]
    return tuple(combinations_with_replacement(branches, 2))


@dataclass(frozen=True)
class BlockCell(Architecture):
    blocks: tuple[Block, ...]
    batch_size: int = BATCH_SIZE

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
