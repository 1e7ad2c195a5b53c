"""Our figures beside the thesis's Tables 5.2 and 5.3."""

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from optlearn.base.settings import show
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.model_contest import model_rows
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import Format, as_printed, percent, whole
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Panel, Table, contest, failure_marks, group
from optlearn.report.tables.training import averages
from optlearn.store.results.facts import DataFacts, Facts, OptimizerFacts, TrainingFacts

# `optimizers` is Table 5.2, as [mean evaluations, mean error]. `models` is Table 5.3, as
# [training score, test score, hyperparameters].
_PRINTED = json.loads(Path(__file__).with_name("thesis.json").read_bytes())
_CITATION = (
    "J. Lovinger, A Tutorial on Supervised Learning from the Perspective of Mathematical "
    "Optimization, MSc thesis, University of Massachusetts Dartmouth, 2018"
)
_STOP = {"gradient_norm": 4e-4, "iterations": 10_000, "patience": 200}
_CLASSIFICATION_SETS = ["and", "xor", "iris", "cancer", "haberman", "yeast"]
# A model is its name, its hidden units or clusters, and whether it ends with a softmax.
_REGRESSORS = [("linear", 0, False), *product(("mlp", "rbf"), (2, 4, 8), [False])]
_CLASSIFIERS = [*_REGRESSORS, ("logistic", 0, False), *product(["mlp"], (2, 4, 8), [True])]
_PLAIN_MODEL = {
    "transfer": "softplus",
    "variance": None,
    "spread": None,
    "min_cluster": 1,
    "l1": 0,
    "l2": 0,
    "early_stopping": False,
    "class_weights": "none",
}
_IMAGE_SETS = ("usps", "pie")


def tables(selection: Selection) -> Iterator[Table]:
    comparisons = selection.of_kind("training")
    frames = [(each, _beside_table_5_2(each)) for each in comparisons if _has_thesis_grid(each)]
    if frames := [(comparison, frame) for comparison, frame in frames if len(frame)]:
        yield _optimizers(frames)
    if len(scores := _beside_table_5_3(selection)):
        yield _models(selection, scores)


def _agrees(facts: Facts, settings: dict[str, Any]) -> bool:
    """A store that is older than a setting did as the thesis does."""
    return all(facts.settings.get(key, value) == value for key, value in settings.items())


def _is_prepared_alike(dataset: DataFacts) -> bool:
    scale = "standard" if dataset.name in _IMAGE_SETS else "range"
    return _agrees(dataset, {"split": "thesis", "scale": scale})


def _shape(model: Facts) -> tuple[str, Any, Any]:
    size = model.settings.get("hidden", model.settings.get("clusters", 0))
    return model.name, size, model.settings.get("softmax", False)


def _has_thesis_grid(comparison: Comparison) -> bool:
    """Table 5.2 holds means, which compare only over the very same problems."""
    problems = comparison.results.problems_of(TrainingFacts)
    facts = [problems[label] for label in comparison.averages.index]
    error = problems[comparison.problems[0]].error.label
    grid = [*product(_CLASSIFICATION_SETS, _CLASSIFIERS)]
    if error != "HL":
        grid += product(["california"], _REGRESSORS)
    ours = [(each.dataset.name, _shape(each.model)) for each in facts]
    return sorted(ours, key=str) == sorted(grid, key=str) and all(
        _is_prepared_alike(each.dataset) and _agrees(each.model, _PLAIN_MODEL) for each in facts
    )


def _is_run_alike(optimizer: OptimizerFacts) -> bool:
    stop = {key: limit for key, limit in (optimizer.stop or _STOP).items() if limit is not None}
    return stop == _STOP and optimizer.gradient_cost == 1


def _beside_table_5_2(comparison: Comparison) -> pd.DataFrame:
    frame = averages(comparison, "mean")
    printed = _PRINTED["optimizers"].get(frame["error"].iloc[0], {})
    alike = [label for label, each in comparison.results.optimizers.items() if _is_run_alike(each)]
    columns = ["thesis_evaluations", "thesis_error_value"]
    theirs = pd.DataFrame.from_dict(printed, orient="index", columns=columns)
    return frame[frame["optimizer"].isin(alike)].join(theirs, on="optimizer", how="inner")


def _pairs(
    ours: pd.Series, theirs: pd.Series, flags: list[str], form: Format, highest: bool = False
) -> list[Any]:
    """Two columns, with the better of each row in bold."""
    rows = zip(ours, theirs, flags, strict=True)
    pairs = (contest([a, b], as_printed(form), [flag, ""], highest) for a, b, flag in rows)
    return list(zip(*pairs, strict=True))


def _optimizers(frames: list[tuple[Comparison, pd.DataFrame]]) -> Table:
    groups = []
    for comparison, frame in frames:
        flags = failure_marks(frame["failed"])
        labels = captions.names(comparison, frame["optimizer"])
        costs = _pairs(frame["mean_evaluations"], frame["thesis_evaluations"], flags, form=whole)
        errors = frame["mean_error_value"], frame["thesis_error_value"]
        figures = [*costs, *_pairs(*errors, flags, form="{:,.3f}".format)]
        groups.append(group([frame["error"].iloc[0]], labels, *figures))
    caption = sentences(
        f"Means over the same problems as in Table 5.2 of {_CITATION}.",
        "Bold: the lower of each pair.",
    )
    header = ["Error", "Optimizer", "Our cost", "Thesis's cost", "Our error", "Thesis's error"]
    pairs = ["mean_evaluations", "thesis_evaluations", "mean_error_value", "thesis_error_value"]
    data = pd.concat(frame for _, frame in frames)[["error", "optimizer", *pairs]]
    panel = Panel("Optimizers beside the thesis", caption, header, groups, keys=2)
    return Table("optimizer_published", data, [panel])


def _printed_row(facts: TrainingFacts) -> list[Any] | None:
    """The row of Table 5.3 for a model that was tuned, as there, or given the values printed."""
    dataset, model, error = facts.dataset, facts.model, facts.error.name
    row = _PRINTED["models"].get(dataset.name, {}).get(model.name)
    if row is None or not _is_prepared_alike(dataset):
        return None
    given = {**model.settings, "error": error}
    is_printed = all(given.get(key) == value for key, value in row[2].items())
    is_tuned = error == "tuned" or (dataset.name == "california" and error == "mse")
    ranges = all(isinstance(given.get(key), dict) for key in row[2].keys() & {"hidden", "clusters"})
    return row if is_printed or (is_tuned and ranges) else None


def _beside_table_5_3(selection: Selection) -> pd.DataFrame:
    scores = model_rows(selection)
    if scores.empty or scores["contenders"].max() > 1:
        return pd.DataFrame()
    problems = selection.results.problems_of(TrainingFacts)
    rows = {label: _printed_row(problems[label]) for label in scores["problem"]}
    theirs = pd.DataFrame.from_dict(
        {
            label: [*row[:2], ", ".join(f"{key}={show(value)}" for key, value in row[2].items())]
            for label, row in rows.items()
            if row
        },
        orient="index",
        columns=["thesis_training", "thesis_testing", "thesis_hyperparameters"],
    )
    return scores.join(theirs, on="problem", how="inner")


def _models(selection: Selection, scores: pd.DataFrame) -> Table:
    groups = []
    for dataset, rows in scores.groupby("dataset", sort=False):
        is_accuracy = rows["metric"].iloc[0] == "accuracy"
        form = percent if is_accuracy else "{:.3f}".format
        flags = failure_marks(rows["failed"])
        training = _pairs(rows["training"], rows["thesis_training"], flags, form, is_accuracy)
        testing = _pairs(rows["testing"], rows["thesis_testing"], flags, form, is_accuracy)
        groups.append(group([str(dataset)], rows["model"], *training, *testing))
    problems = selection.results.problems_of(TrainingFacts)
    names = {problems[label].dataset.name for label in scores["problem"]}
    caption = sentences(
        f"Accuracy, or mean squared error for regression, beside Table 5.3 of {_CITATION}.",
        "The image sets are only a loose guide: the thesis has 11,000 USPS and 1,407 PIE images, "
        "in versions and splits that may differ from those named here."
        if names.intersection(_IMAGE_SETS)
        else "",
        "Bold: the better of each pair.",
    )
    header = ["Data set", "Model", "Our training", "Thesis's training", "Our test", "Thesis's test"]
    parts = ("training", "testing", "hyperparameters")
    paired = [name for part in parts for name in (part, f"thesis_{part}")]
    panel = Panel("Models beside the thesis", caption, header, groups, keys=2)
    return Table("model_published", scores[["dataset", "model", "metric", *paired]], [panel])
