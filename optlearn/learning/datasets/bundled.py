"""The data sets of the thesis's optimizer comparison. data/README.md has their credits."""

import gzip
import json
from pathlib import Path
from typing import Literal

import numpy as np

from optlearn.learning.datasets.dataset import Dataset, Scale
from optlearn.learning.datasets.schema import Schema, numeric_attributes
from optlearn.learning.datasets.splits import Balanced, Listed, Split, Whole

SplitName = Literal["thesis", "random"]

_FOLDER = Path(__file__).with_name("data")
_CLASSES = {
    "iris": ("setosa", "versicolor", "virginica"),
    "cancer": ("malignant", "benign"),
    "haberman": ("survived", "died"),
    "yeast": ("CYT", "ERL", "EXC", "ME1", "ME2", "ME3", "MIT", "NUC", "POX", "VAC"),
}


def logical_and() -> Dataset:
    """The truth table of AND, with inputs -1 and 1. All four rows train and test."""
    return _truth_table("AND", [0, 0, 0, 1])


def logical_xor() -> Dataset:
    """The truth table of XOR, with inputs -1 and 1. All four rows train and test."""
    return _truth_table("XOR", [0, 1, 1, 0])


def iris(split: SplitName = "thesis", scale: Scale = "range") -> Dataset:
    """Fisher's irises: 150 rows, 4 attributes, 3 species."""
    return _load("iris", "Iris", split, scale)


def cancer(split: SplitName = "thesis", scale: Scale = "range") -> Dataset:
    """Wisconsin diagnostic breast cancer: 569 rows, 30 attributes, 2 classes."""
    return _load("cancer", "Cancer", split, scale)


def haberman(split: SplitName = "thesis", scale: Scale = "range") -> Dataset:
    """Haberman's survival after breast cancer surgery: 306 rows, 3 attributes, 2 classes."""
    return _load("haberman", "HM", split, scale)


def yeast(split: SplitName = "thesis", scale: Scale = "range") -> Dataset:
    """Where in a yeast cell a protein sits: 1,484 rows, 8 attributes, 10 sites."""
    return _load("yeast", "Yeast", split, scale)


def california(split: SplitName = "thesis", scale: Scale = "range") -> Dataset:
    """California house values in 1990, a regression: 20,640 rows, 8 attributes."""
    return _load("california", "CH", split, scale, is_classification=False)


def _truth_table(label: str, results: list[int]) -> Dataset:
    inputs = np.array([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])
    return Dataset(inputs, np.array(results), Whole(), "none", label, "Boolean")


def _load(
    name: str, label: str, split: SplitName, scale: Scale, is_classification: bool = True
) -> Dataset:
    with gzip.open(_FOLDER / f"{name}.csv.gz", "rt", encoding="utf-8") as file:
        *columns, target = file.readline().strip().split(",")
        table = np.loadtxt(file, delimiter=",")
    targets = table[:, -1].astype(int) if is_classification else table[:, -1:]
    training = json.loads((_FOLDER / "training_rows.json").read_bytes())[name]
    groups = int(targets.max()) + 1 if is_classification else 1
    rule: Split = (
        Listed(tuple(training)) if split == "thesis" else Balanced(len(training) // groups)
    )
    names = Schema(numeric_attributes(len(columns), columns), target, _CLASSES.get(name, ()))
    return Dataset(table[:, :-1], targets, rule, scale, label, names=names)
