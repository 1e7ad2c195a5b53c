import math
from collections import Counter, defaultdict
from itertools import combinations, pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from optlearn.base.errors import InputError
from optlearn.nas.cells import BlockCell, CellGraph, Node, NodeCell, Operation, possible_blocks
from optlearn.nas.notation import CHAIN, parse
from optlearn.nas.space import SearchSpace

SPACE = SearchSpace()
CHOICES, EDGES, OPERATIONS = SPACE.choices, SPACE.possible_edges, SPACE.cell_operations
CONV, MAX = Operation.CONV, Operation.MAX_POOL
genes = st.tuples(*(st.integers(0, n - 1) for n in CHOICES.tolist())).map(np.array)
cells = st.integers(0, 10**6).map(lambda seed: SPACE.sample(np.random.default_rng(seed)))
block_cells = st.tuples(*(st.sampled_from(possible_blocks(i)) for i in range(3))).map(BlockCell)


def paths(edges, node=0):
    if node == 6:
        return [(6,)]
    return [(node, *rest) for tail, head in edges if tail == node for rest in paths(edges, head)]


def canonical(cell):
    """The least description of the pruned cell over every renumbering of its nodes."""
    edges = {edge for path in paths(cell.edges) for edge in pairwise(path)}
    inner = sorted({node for edge in edges for node in edge} - {0, 6})
    forms = []
    for order in permutations(inner):
        name = {0: 0, 6: 6} | {node: i for i, node in enumerate(order, 1)}
        renamed = sorted((name[tail], name[head]) for tail, head in edges)
        forms.append((tuple(renamed), tuple(cell.operations[node - 1] for node in order)))
    return min(forms)


def assert_keys_match_brute_force(sample):
    forms = defaultdict(set)
    for cell in sample:
        forms[cell.key].add(canonical(cell))
    assert all(len(group) == 1 for group in forms.values()), "different cells share a key"
    assert len(set.union(*forms.values())) == len(forms), "one cell has two keys"
    return len(forms)


def test_the_spaces_have_the_published_sizes():
    assert math.prod(CHOICES.tolist()) == 1_019_215_872
    assert len({BlockCell((block,)).key for block in possible_blocks(0)}) == 136


def test_keys_match_brute_force_on_every_cell_of_four_nodes():
    links = list(combinations([0, 1, 2, 6], 2))
    subsets = [edges for count in range(7) for edges in combinations(links, count)]
    every = [
        NodeCell(e, ops + (CONV,) * 3, 1) for e in subsets for ops in product(OPERATIONS, repeat=2)
    ]
    # NAS-Bench-101 counts 91 distinct cells of up to four nodes.
    assert assert_keys_match_brute_force(cell for cell in every if not SPACE.penalty(cell)) == 91


def test_keys_match_brute_force_on_full_sized_cells():
    rng = np.random.default_rng(0)
    drawn = [SPACE.sample(rng) for _ in range(1000)]
    # One operation throughout is the hard case: only the edges tell cells apart.
    assert_keys_match_brute_force(NodeCell(cell.edges, (CONV,) * 5, 1) for cell in drawn)


def test_the_key_tells_batch_sizes_and_cell_inputs_apart():
    assert parse("conv @1").key != parse("conv @64").key
    assert parse("max(0)+max(0)").key != parse("max(1)+max(1)").key
    assert parse("max(0)+id(1) avg(0)+id(0)").key == parse("id(0)+avg(0) id(1)+max(0)").key


@given(genes)
def test_penalty_and_pruning_agree_with_a_walk_of_all_paths(genes):
    cell = SPACE.cell(genes)
    on_paths = sorted({node for path in paths(cell.edges) for node in path})
    assert cell.live_nodes == on_paths
    assert (SPACE.penalty(cell) == 0) == (bool(on_paths) and genes[:21].sum() <= 9)
    assert SPACE.genes(cell).tolist() == genes.tolist()


def test_penalty_grows_with_extra_edges_and_stray_nodes():
    def penalty(edges):
        return SPACE.penalty(NodeCell(tuple(sorted(edges)), (CONV,) * 5, 1))

    assert penalty(EDGES) == 21 - 9
    assert penalty(combinations([0, 1, 2, 3, 6], 2)) == 1 + 2
    assert penalty([(0, 1), (2, 6)]) == 7


def test_a_graph_leaves_out_stray_nodes():
    cell = parse("avg conv avg max / 0-2 0-3 1-4 0-4 2-4 4-6 0-6")
    assert cell.graph == CellGraph((Node(CONV, (0,)), Node(MAX, (0, 2))), (0, 3))
    assert cell.graph.drawing() == {
        "nodes": ["input", "conv", "max", "output"],
        "edges": [[0, 1], [0, 2], [1, 2], [0, 3], [2, 3]],
    }


def test_a_block_cell_puts_out_the_blocks_that_none_reads():
    graph = parse("max(0)+id(1) avg(2)+id(0) sep3(1)+dil3(1)").graph
    assert graph.nodes[2:4] == (Node("id", (2, 3)), Node("avg", (4,)))
    assert graph.outputs == (7, 10)


@given(cells | block_cells)
def test_text_gives_the_architecture_back(architecture):
    assert parse(str(architecture)) == architecture


@pytest.mark.parametrize(
    "text", ["conv conv conv", " Conv, CONV,conv @ 64\n", "conv conv conv / 3-6, 0 - 1, 1-2, 2-3"]
)
def test_the_chain_can_be_typed_in_several_ways(text):
    assert parse(text) == parse(CHAIN)
    assert parse(text).graph == CellGraph(tuple(Node(CONV, (i,)) for i in (0, 2, 3)), (4,))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs operations"),
        ("cnov", "Did you mean 'conv'"),
        ("conv @0", "batch size"),
        ("conv " * 9, "at most 8 operations"),
        ("conv / 0-1", "no path"),
        ("conv / 0-1 1-2", "nodes: 0, 1, 6"),
        ("conv / 1-0", "lower node to a higher"),
        ("max(0)", "not a block"),
        ("max(0)+max(2)", "only 0 to 1"),
        ("max(0)+max(1) " * 11, "at most 10 blocks"),
    ],
)
def test_a_bad_genotype_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


@given(st.integers(1, 8), st.integers(1, 40), st.integers(0, 10**6))
def test_any_space_keeps_its_limits_and_its_cells_can_be_typed(nodes, edges, seed):
    space, rng = (
        SearchSpace(nodes, edges, (Operation.DILATED, MAX), (4,)),
        np.random.default_rng(seed),
    )
    for cell in (first := space.sample(rng)), space.mutate(first, rng):
        assert len(cell.edges) <= edges
        assert {*cell.operations} <= {Operation.DILATED, MAX}
        assert (len(cell.operations), cell.batch_size) == (nodes, 4)
        assert parse(str(cell)) == cell == space.cell(space.genes(cell))


def test_sampling_is_uniform_over_the_trainable_genotypes():
    space, rng = SearchSpace(2, 3, (CONV,), (1,)), np.random.default_rng(0)
    every = (space.cell(np.array([*bits, 0, 0, 0])) for bits in product([0, 1], repeat=6))
    counts = Counter(space.sample(rng) for _ in range(2000))
    assert set(counts) == {cell for cell in every if not space.penalty(cell)}
    assert chisquare(list(counts.values())).pvalue > 1e-4
