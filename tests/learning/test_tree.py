import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec
from optlearn.learning.models.tree import DecisionTree
from optlearn.learning.training import fits_itself, load_dataset, train


def impurity(targets, sides, is_classification):
    if is_classification:
        return sum(side.sum() * entropy(targets[side].sum(axis=0)) for side in sides)
    return sum(side.sum() * targets[side].var(axis=0).sum() for side in sides)


@given(st.integers(0, 10**6), st.booleans(), st.integers(1, 4))
def test_the_root_split_is_the_best_by_brute_force(seed, is_classification, min_leaf):
    rng = np.random.default_rng(seed)
    inputs = rng.integers(0, 6, (25, 3)).astype(float)
    targets = np.eye(4)[rng.integers(4, size=25)] if is_classification else rng.random((25, 2))
    cuts = [column <= value for column in inputs.T for value in range(6)]
    allowed = [cut for cut in cuts if min_leaf <= cut.sum() <= 25 - min_leaf]
    best = min(impurity(targets, (cut, ~cut), is_classification) for cut in allowed)

    tree = DecisionTree(depth=1, min_leaf=min_leaf).fit(inputs, targets)
    left = inputs[:, tree.attribute[0]] <= tree.threshold[0]
    assert tree.dim == 3
    assert impurity(targets, (left, ~left), is_classification) == pytest.approx(best)
    np.testing.assert_allclose(tree(inputs)[left][0], targets[left].mean(axis=0))


def test_a_full_tree_fits_distinct_rows_even_one_ulp_apart():
    inputs = (1 + np.arange(9) * np.finfo(float).eps)[:, None]
    targets = np.sin(np.arange(9.0))[:, None]
    np.testing.assert_array_equal(DecisionTree(min_leaf=1).fit(inputs, targets)(inputs), targets)


def test_rows_that_cannot_be_told_apart_share_a_leaf():
    tree = DecisionTree().fit(np.ones((4, 2)), np.eye(2)[[0, 0, 0, 1]])
    assert tree(np.zeros((1, 2))).tolist() == [[0.75, 0.25]]


def test_a_tree_learns_xor_with_no_optimizer():
    outcome = train(load_dataset(Spec("xor")), 0, Spec("tree"), Spec("mse"), None, Instance())
    assert (outcome.best, outcome.values) == (0, 0)
    assert [outcome.notes[name] for name in ("train_score", "test_score", "dim")] == [1, 1, 7]
    assert fits_itself(Spec("tree"))
    assert not fits_itself(Spec("mlp"))


def test_a_tree_s_cross_entropy_is_that_of_its_leaves():
    stump, error = Spec("tree", {"depth": 1}), Spec("cross_entropy")
    outcome = train(load_dataset(Spec("and")), 0, stump, error, None, Instance())
    assert outcome.best == pytest.approx(np.log(2) / 2)
