import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, rankdata

from optlearn.nas.cells import BlockCell, Operation, possible_blocks
from optlearn.nas.notation import CHAIN, parse
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies import SearchTask, start_strategy
from optlearn.nas.strategies.base import ranks
from optlearn.nas.strategies.mac import fisher_scores, mutate

SEARCHES = ["random", "mac", "rl", "pnas"]
SPACE = SearchSpace()
CHOICES = SPACE.choices


def make_strategy(name, rng, expected, space=SPACE):
    return start_strategy(name, SearchTask(space, rng, expected))


def score(architecture):
    """It likes average pools and batch size 1, and spans many orders of magnitude."""
    operations = [node.operation for node in architecture.graph.nodes]
    pools = 2 * operations.count("avg") - operations.count("max") - operations.count("conv")
    return 10.0 ** (architecture.batch_size / 32 - pools)


def search(name, seed, count, score=score, expected=None):
    strategy = make_strategy(name, np.random.default_rng(seed), expected or count)
    for _ in range(count):
        architecture = strategy.ask()
        strategy.tell(architecture, score(architecture))
    return list(strategy.scores)


def random_blocks(rng):
    options = map(possible_blocks, range(3))
    return BlockCell(tuple(blocks[rng.integers(len(blocks))] for blocks in options))


@pytest.mark.parametrize(
    ("name", "draw"), [("mac", SPACE.sample), ("rl", SPACE.sample), ("pnas", random_blocks)]
)
def test_it_beats_random_sampling_of_its_own_space(name, draw):
    rng = np.random.default_rng(0)
    chance = [np.log([score(draw(rng)) for _ in range(10)]).mean() for _ in range(40)]
    learned = [np.log(list(map(score, search(name, seed, 30)[-10:]))).mean() for seed in range(6)]
    assert mannwhitneyu(learned, chance, alternative="less").pvalue < 0.01


@pytest.mark.parametrize("name", SEARCHES)
def test_it_depends_only_on_the_seed_and_the_order_of_scores(name):
    first = search(name, 1, 8)
    assert search(name, 1, 8, lambda architecture: np.log(score(architecture))) == first
    assert search(name, 2, 8) != first


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize("constant", [1.0, np.nan])
def test_candidates_are_new_and_trainable_past_the_expected_number(name, constant):
    found = search(name, 0, 10, lambda _: constant, expected=1)
    assert len({architecture.key for architecture in found}) == 10
    assert not any(map(SPACE.penalty, found))


@pytest.mark.parametrize("name", SEARCHES)
def test_scores_may_come_late(name):
    strategy = make_strategy(name, np.random.default_rng(0), 4)
    asked = [strategy.ask() for _ in range(5)]
    for architecture in reversed(asked):
        strategy.tell(architecture, score(architecture))
    assert len({architecture.key for architecture in [*asked, strategy.ask()]}) == 6


def test_fixed_has_one_candidate():
    strategy = make_strategy("fixed", np.random.default_rng(0), 10)
    assert [strategy.ask(), strategy.ask()] == [parse(CHAIN), None]


@pytest.mark.parametrize("name", ["random", "mac"])
def test_asking_ends_when_the_space_is_used_up(name, monkeypatch):
    monkeypatch.setattr("optlearn.nas.strategies.base._MAX_REJECTIONS", 60)
    strategy = make_strategy(
        name, np.random.default_rng(0), 100, SearchSpace(1, 3, (Operation.MAX_POOL,), (1,))
    )
    # The input alone, the pool alone, and both.
    assert len(list(iter(strategy.ask, None))) == 3


def test_pnas_extends_its_cells_a_block_at_a_time():
    found = [cell.blocks for cell in search("pnas", 0, 24)]
    assert [len(blocks) for blocks in found] == [1] * 8 + [2] * 8 + [3] * 8
    assert all(blocks[:-1] in found for blocks in found[8:])


def test_the_controller_samples_with_the_probabilities_that_it_trains():
    from optlearn.nas.strategies.reinforce import controller_for

    rng, controller = np.random.default_rng(0), controller_for(SPACE)
    learner = controller.new_learner(rng)
    learner = learner._replace(weights=rng.normal(0, 0.4, len(learner.weights)).astype("float32"))
    genotypes = controller.draw(learner, 2000, rng)
    chances = np.exp(controller.log_probabilities(learner.weights, genotypes))
    assert (genotypes < CHOICES).all()
    # Whatever the distribution, the mean of 1 / p(what was drawn) is the number of values.
    assert (1 / chances).mean(axis=0) == pytest.approx(CHOICES, rel=0.25)


def test_tensorflow_functions_are_traced_once():
    from optlearn.nas.strategies import progressive, reinforce

    for name in ("rl", "pnas"):
        search(name, 3, 6)
        search(name, 4, 9)
    ours = reinforce.controller_for(SPACE)
    for function in (ours._sample, ours.reinforce, progressive._fit_and_predict):
        assert function.experimental_get_tracing_count() == 1


def test_mac_does_not_load_tensorflow():
    code = """import sys, numpy, optlearn.nas.strategies as s
from optlearn.nas.space import SearchSpace
s.start_strategy("mac", s.SearchTask(SearchSpace(), numpy.random.default_rng(), 1)).ask()
sys.exit("tensorflow" in sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_ranks_are_scipys():
    scores = [3.0, np.inf, 1e-9, 3.0, np.inf, 7.0]
    assert ranks(scores) == pytest.approx((rankdata(scores) - 0.5) / 6)


def test_the_gene_that_separates_the_halves_mutates_most():
    points = np.zeros((4, len(CHOICES)))
    points[:, 3], points[:, 5] = [1, 1, 0, 0], [1, 0, 1, 0]
    weights = fisher_scores(points, np.array([True, True, False, False]))
    assert np.flatnonzero(weights).tolist() == [3]
    trials = mutate(np.zeros(len(CHOICES), int), CHOICES, weights, np.random.default_rng(0))
    changes = (trials != 0).sum(axis=0)
    assert changes[3] > 3 * np.delete(changes, 3).max() > 0
