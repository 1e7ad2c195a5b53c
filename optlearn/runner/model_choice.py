"""Which score says how good a model is, and which model of an experiment has the best."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from optlearn.core.errors import InputError, unknown
from optlearn.core.settings import name_key
from optlearn.runner.results import Results

# Where always giving the commonest class scores more than this, accuracy says little.
_LOPSIDED = 0.8


class Measure(NamedTuple):
    column: str  # of runs.csv
    name: str
    sign: int  # 1 where more is better

    def shown(self, score: float) -> str:
        if self.sign > 0:
            return f"{score:.2%}"
        return f"{score:,.0f}" if 1e3 <= abs(score) < 1e9 else f"{score:#.4g}"


ACCURACY = Measure("test_score", "accuracy", 1)
BALANCED_ACCURACY = Measure("balanced_accuracy", "balanced accuracy", 1)
SQUARED_ERROR = Measure("test_score", "scaled squared error", -1)
RMSE = Measure("rmse", "RMSE", -1)


class ChosenModel(NamedTuple):
    problem: str
    optimizer: str
    measure: Measure
    score: float  # the mean over runs and folds
    baseline: float | None
    rivals: int


def deciding_measure(runs: pd.DataFrame, is_classification: bool) -> Measure:
    """For the runs on one data set. Those stored by the first release have only `test_score`."""
    if not is_classification:
        return RMSE if _all_have(runs, "rmse") else SQUARED_ERROR
    if _all_have(runs, "balanced_accuracy") and runs["baseline_score"].mean() > _LOPSIDED:
        return BALANCED_ACCURACY
    return ACCURACY


def baseline_scores(runs: pd.DataFrame, measure: Measure) -> pd.Series:
    """For each run, what the commonest class or the mean scores. NaN where it was not kept."""
    column = "baseline_score" if measure.column == "test_score" else f"baseline_{measure.column}"
    return runs.reindex(columns=[column])[column].astype(float)


def choose_model(
    results: Results, dataset: str | None, model: str | None, optimizer: str | None
) -> ChosenModel:
    """The best by mean test score, of those with these labels or names."""
    problems = {label: facts for label, facts in results.problems.items() if "dataset" in facts}
    if not problems:
        raise InputError(
            f"'{results.name}' has no data sets and models, so there is nothing to fit"
        )
    for part, typed in (("dataset", dataset), ("model", model)):
        names = {facts[part]["label"]: facts[part]["name"] for facts in problems.values()}
        if part == "model" and typed in problems and typed not in names:  # as in runs.csv
            problems = {typed: problems[typed]}
            continue
        kept = _matching(part, typed, names)
        problems = {
            label: facts for label, facts in problems.items() if facts[part]["label"] in kept
        }
    datasets = {facts["dataset"]["label"]: facts["dataset"] for facts in problems.values()}
    if len(datasets) > 1:
        raise InputError(f"give --dataset, with one of: {', '.join(datasets)}")
    names = {label: facts["name"] for label, facts in results.optimizers.items()}
    runs, optimizers = results.runs, _matching("optimizer", optimizer, names)
    runs = runs[runs["problem"].isin(problems) & runs["optimizer"].isin(optimizers)]
    [facts] = datasets.values()
    return _best(_without_failures(runs), facts["task"] == "classification")


def _matching(kind: str, typed: str | None, names: dict[str, str]) -> Iterable[str]:
    """Of labels and their registered names: the label typed, or else all that have this name."""
    if typed is None or typed in names:
        return list(names) if typed is None else [typed]
    by_label = [label for label in names if name_key(label) == name_key(typed)]
    by_name = [label for label, name in names.items() if name_key(name) == name_key(typed)]
    if not by_label and not by_name:
        raise InputError(unknown(kind, typed, names))
    return by_label or by_name


def _without_failures(runs: pd.DataFrame) -> pd.DataFrame:
    """The mean of the folds that a model survived would flatter it."""
    is_ok = (runs["status"] == "ok").groupby([runs["problem"], runs["optimizer"]]).transform("all")
    if not is_ok.any():
        cause = "each has a run that failed" if len(runs) else "none has a finished run"
        raise InputError(f"there is no model to choose: {cause}")
    return runs[is_ok]


def _best(runs: pd.DataFrame, is_classification: bool) -> ChosenModel:
    measure = deciding_measure(runs, is_classification)
    groups = runs.groupby(["problem", "optimizer"], sort=False)
    means = groups[measure.column].mean()
    problem, optimizer = best = (measure.sign * means).idxmax()
    baseline = baseline_scores(groups.get_group(best), measure).mean(skipna=False)
    known = None if pd.isna(baseline) else float(baseline)
    return ChosenModel(problem, optimizer, measure, float(means[best]), known, len(means) - 1)


def _all_have(runs: pd.DataFrame, column: str) -> bool:
    return column in runs and bool(runs[column].notna().all())
