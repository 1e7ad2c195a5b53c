import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse

from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec
from optlearn.core.registry import DATASETS
from optlearn.learning.datasets.arrays import from_arrays
from optlearn.learning.training import load_dataset, training_problem

# The facts of the thesis's Table 5.1, and the linear model's least MSE and MAE on its splits.
THESIS = {
    "and": ("AND", "Boolean Classification", 4, 4, 2, 2, 0.0625, 0.25),
    "xor": ("XOR", "Boolean Classification", 4, 4, 2, 2, 0.25, 0.5),
    "iris": ("Iris", "Classification", 150, 90, 4, 3, 0.0932, 0.2300),
    "cancer": ("Cancer", "Classification", 569, 280, 30, 2, 0.0515, 0.1731),
    "haberman": ("HM", "Classification", 306, 100, 3, 2, 0.2101, 0.3889),
    "yeast": ("Yeast", "Classification", 1484, 50, 8, 10, 0.0525, 0.0820),
    "california": ("CH", "Regression", 20640, 500, 8, 1, 0.0709, 0.1967),
}
X = np.random.default_rng(0).normal(size=(40, 3))
CLASSES = np.repeat(["a", "b", "c"], [20, 10, 10])


def least_absolute(design, targets):
    rows, columns = design.shape
    constraints = sparse.hstack([design, sparse.eye(rows), -sparse.eye(rows)])
    costs = np.r_[np.zeros(columns), np.ones(2 * rows)]
    bounds = [(None, None)] * columns + [(0, None)] * (2 * rows)
    return optimize.linprog(costs, A_eq=constraints, b_eq=targets, bounds=bounds).x[:columns]


@pytest.mark.parametrize("name", THESIS)
def test_bundled_sets_are_the_thesis_s(name):
    dataset = load_dataset(Spec(name))
    facts = [dataset.describe()[k] for k in ("type", "rows", "training_rows", "attributes")]
    assert (dataset.label, *facts, dataset.outputs) == THESIS[name][:6]

    rows = dataset.draw(0, Instance())[0]
    design = np.c_[rows.inputs, np.ones(len(rows))]
    solutions = {
        "mse": np.linalg.lstsq(design, rows.targets)[0],
        "mae": np.transpose([least_absolute(design, column) for column in rows.targets.T]),
    }
    for (error, weights), optimum in zip(solutions.items(), THESIS[name][6:], strict=True):
        problem = training_problem(dataset, 0, Spec("linear"), Spec(error), Instance())
        assert problem.value(weights.ravel())[0] == pytest.approx(optimum, abs=6e-5)


def test_a_random_split_is_balanced_and_belongs_to_the_run():
    dataset = DATASETS.create("yeast", split="random")
    first, again, second = (dataset.partition(0, Instance(0, run))[0] for run in (0, 0, 1))
    assert np.bincount(dataset.targets[first]).tolist() == [5] * 10
    assert first.tolist() == again.tolist() != second.tolist()


@pytest.mark.parametrize("scale", ["range", "standard"])
def test_scaling_is_fitted_on_training_rows_only(scale):
    dataset = from_arrays(np.c_[X, np.full(40, 0.1)], X[:, 0] * 9, scale=scale)
    before = dataset.draw(0, Instance())[0]
    test_rows = dataset.partition(0, Instance())[1]
    dataset.inputs[test_rows] = dataset.targets[test_rows] = 1e6
    after, test, _ = dataset.draw(0, Instance())
    np.testing.assert_array_equal(before.inputs, after.inputs)
    np.testing.assert_array_equal(before.targets, after.targets)
    assert not after.inputs[:, 3].any()
    assert not test.inputs[:, 3].any()
    varied = np.c_[after.inputs[:, :3], after.targets]
    if scale == "range":
        np.testing.assert_allclose([-varied.min(axis=0), varied.max(axis=0)], 1)
    else:
        np.testing.assert_allclose([varied.mean(axis=0) + 1, varied.std(axis=0)], 1)


@given(st.integers(2, 40), st.integers(0, 99))
def test_each_row_tests_in_one_fold_and_classes_are_spread_evenly(folds, seed):
    dataset = from_arrays(X, CLASSES, folds=folds)
    parts = [dataset.partition(fold, Instance(seed)) for fold in range(dataset.folds)]
    assert sorted(np.concatenate([test for _, test in parts])) == list(range(40))
    assert all(sorted(np.r_[training, test]) == list(range(40)) for training, test in parts)
    counts = [np.bincount(dataset.targets[test], minlength=3) for _, test in parts]
    assert np.ptp(counts, axis=0).max() <= 1


@pytest.mark.parametrize(
    ("fraction", "counts"), [(None, [14, 7, 7]), (0.01, [1, 1, 1]), (0.99, [19, 9, 9])]
)
def test_a_fraction_keeps_every_class_on_both_sides(fraction, counts):
    dataset = from_arrays(X, CLASSES, train_fraction=fraction)
    assert np.bincount(dataset.targets[dataset.partition(0, Instance())[0]]).tolist() == counts


def test_the_digest_follows_contents_split_and_scale():
    variants = [{}, {"folds": 2}, {"folds": 3}, {"train_fraction": 0.5}, {"scale": "none"}]
    datasets = [from_arrays(X, CLASSES, **settings) for settings in variants]
    datasets += [from_arrays(X + 1e-12, CLASSES), from_arrays(X, CLASSES[::-1])]
    copy = pickle.loads(pickle.dumps(datasets[0]))
    assert len({dataset.digest for dataset in datasets}) == len(datasets)
    assert copy.digest == datasets[0].digest


@pytest.mark.parametrize(
    ("targets", "task", "is_classification"),
    [
        (np.arange(40) % 3, "auto", True),
        (np.arange(40) % 3, "regression", False),
        (np.arange(40) % 2 == 0, "auto", True),
        (np.arange(40) % 3 / 2, "auto", False),
        (np.arange(40), "auto", False),
        (X[:, :2], "auto", False),
    ],
)
def test_the_task_is_inferred_or_stated(targets, task, is_classification):
    assert from_arrays(X, targets, task=task).is_classification == is_classification


@pytest.mark.parametrize(
    ("inputs", "targets", "settings", "message"),
    [
        (X[:, 0], CLASSES, {}, r"shape \(rows, attributes\)"),
        (X, CLASSES[1:], {}, r"shape \(40,\), not \(39,\)"),
        (np.where(X[3, 1] == X, np.nan, X), CLASSES, {}, r"inputs\[3, 1\] is nan"),
        (X, [*CLASSES[1:], None], {}, r"targets\[39\] is missing"),
        (X, CLASSES, {"task": "regression"}, "targets must be numbers"),
        (X, np.ones(40), {}, "two classes or more"),
        (X, X[:, 0], {"task": "classification"}, "class of its own"),
        (X, CLASSES, {"folds": 41}, "41 folds"),
        (X, CLASSES, {"folds": 2, "train_fraction": 0.5}, "not both"),
        (X, CLASSES, {"train_fraction": 70}, "less than 1"),
    ],
)
def test_bad_arrays_name_the_cause(inputs, targets, settings, message):
    with pytest.raises(InputError, match=message):
        from_arrays(inputs, targets, **settings)
