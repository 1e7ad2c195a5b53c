"""Architectures as text: what a user types for `fixed`, and what a run stores.

    conv conv conv @64                    a chain of operations, at batch size 64
    conv max / 0-1 0-2 1-2 2-6 @1         operations of nodes 1, 2, ...; edges, to output node 6
    sep3(0)+max(1) id(2)+avg(0) @64       PNAS blocks

`parse(str(architecture))` gives the architecture back.
"""

import re
from itertools import pairwise

from optlearn.base.errors import InputError, unknown
from optlearn.nas import cells
from optlearn.nas.cells import FIRST_NODE, Architecture, Operation

CHAIN = "conv conv conv @64"
MAX_BATCH_SIZE = 1024
MAX_BLOCKS = 10


def parse(text: str) -> Architecture:
    """The architecture that the text describes, if it can be trained."""
    body, at, size = text.lower().replace(",", " ").partition("@")
    size = size.strip() if at else str(cells.USUAL_BATCH_SIZE)
    if not re.fullmatch(r"[0-9]{1,4}", size) or not 1 <= int(size) <= MAX_BATCH_SIZE:
        raise InputError(f"the batch size after '@' must be from 1 to {MAX_BATCH_SIZE}")
    if not body.strip():
        raise InputError(f"a genotype needs operations, as in '{CHAIN}'")
    body = re.sub(r"\s*([-+])\s*", r"\1", " ".join(body.split()))
    return (_block_cell if "(" in body else _cell)(body, int(size))


def _cell(body: str, batch_size: int) -> cells.NodeCell:
    names, slash, links = body.partition("/")
    operations = tuple(map(_operation, names.split()))
    if len(operations) > cells.MAX_NODES:
        raise InputError(f"a cell has at most {cells.MAX_NODES} operations")
    nodes = [*range(len(operations) + 1), cells.output_node(len(operations))]
    edges = {_edge(link, nodes) for link in links.split()} if slash else set(pairwise(nodes))
    parsed = cells.NodeCell(tuple(sorted(edges)), operations, batch_size)
    if not parsed.live_nodes:
        raise InputError(f"no path leads from the input, 0, to the output, {parsed.output}")
    return parsed


def _edge(link: str, nodes: list[int]) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9])-([0-9])", link)
    if not match or match[1] >= match[2]:
        raise InputError(f"'{link}' is not an edge from a lower node to a higher, such as 0-1")
    tail, head = int(match[1]), int(match[2])
    if tail not in nodes or head not in nodes:
        raise InputError(f"the edge {link} leaves this cell's nodes: {', '.join(map(str, nodes))}")
    return tail, head


def _block_cell(body: str, batch_size: int) -> cells.BlockCell:
    parsed = []
    for position, text in enumerate(body.split()):
        if position == MAX_BLOCKS:
            raise InputError(f"a cell has at most {MAX_BLOCKS} blocks")
        match = re.fullmatch(r"(\w+)\(([0-9]{1,2})\)\+(\w+)\(([0-9]{1,2})\)", text)
        if not match:
            raise InputError(f"'{text}' is not a block such as sep3(0)+max(1)")
        first, second = (cells.Branch(int(match[i + 1]), _operation(match[i])) for i in (1, 3))
        if max(first.source, second.source) >= FIRST_NODE + position:
            raise InputError(f"the block {text} can read only 0 to {FIRST_NODE + position - 1}")
        parsed.append((first, second))
    return cells.BlockCell(tuple(parsed), batch_size)


def _operation(name: str) -> Operation:
    if name not in (known := list(Operation)):
        raise InputError(unknown("operation", name, map(str, known)))
    return Operation(name)
