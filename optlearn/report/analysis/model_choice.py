"""Which score says how good a model is, and which model of an experiment to use."""

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import name_key
from optlearn.report.analysis.statistics import student_tails
from optlearn.store.results import Results
from optlearn.store.results.facts import DataFacts, TrainingFacts

# Where always giving the commonest class scores more than this, accuracy says little.
_LOPSIDED = 0.8
_LEVEL = 0.05
FEWEST_SPLITS = 3
ROUNDING = 1e-12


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
    score: float | None  # from test rows that did not make the choice, if there are any
    baseline: float | None
    beats_baseline: bool
    models: int  # to choose from
    tied: int  # for the best


def deciding_measure(runs: pd.DataFrame, is_classification: bool) -> Measure:
    """For the runs on one data set. A measure decides only if all have it."""
    if not is_classification:
        return RMSE if runs["rmse"].notna().all() else SQUARED_ERROR
    if runs["balanced_accuracy"].notna().all() and runs["baseline_score"].mean() > _LOPSIDED:
        return BALANCED_ACCURACY
    return ACCURACY


def baseline_scores(runs: pd.DataFrame, measure: Measure) -> pd.Series:
    """For each run, what the commonest class or the mean scores. NaN where it was not kept."""
    column = "baseline_score" if measure.column == "test_score" else f"baseline_{measure.column}"
    return runs[column]


def is_testable(facts: DataFacts, splits: int) -> bool:
    return facts.splits_vary and splits >= FEWEST_SPLITS


def beats(first: pd.Series, second: pd.Series, measure: Measure, facts: DataFacts) -> bool:
    """From scores by split: by more than noise, or where that cannot be tested, at all."""
    leads = measure.sign * (first - second).dropna().to_numpy()
    if not len(leads) or leads.mean() <= ROUNDING * second.abs().mean():
        return False
    if not is_testable(facts, len(first)):
        return True
    return corrected_t_test(leads, facts.test_rows / facts.training_rows) < _LEVEL


def corrected_t_test(leads: Array, test_per_training_row: float) -> float:
    """The two-sided p-value of Nadeau and Bengio's corrected resampled t-test.

    Splits share rows, so the plain test's variance is too small, and more so the more there are.
    """
    if len(leads) < FEWEST_SPLITS:
        return 1.0
    variance = (1 / len(leads) + test_per_training_row) * np.var(leads, ddof=1)
    if variance == 0:
        return float(leads[0] == 0)
    return student_tails(leads.mean() / math.sqrt(variance), len(leads) - 1)


def choose_model(
    results: Results, dataset: str | None, model: str | None, optimizer: str | None
) -> ChosenModel:
    """Of those with these labels or names, the simplest that tests as well as any."""
    problems = results.problems_of(TrainingFacts)
    if not problems:
        raise InputError(
            f"'{results.name}' has no data sets and models, so there is nothing to fit"
        )
    for part, typed in (("dataset", dataset), ("model", model)):
        parts = {label: getattr(facts, part) for label, facts in problems.items()}
        names = {each.label: each.name for each in parts.values()}
        if part == "model" and typed in problems and typed not in names:  # as in runs.csv
            problems = {typed: problems[typed]}
            continue
        kept = _matching(part, typed, names)
        problems = {label: facts for label, facts in problems.items() if parts[label].label in kept}
    datasets = {facts.dataset.label: facts.dataset for facts in problems.values()}
    if len(datasets) > 1:
        raise InputError(f"give --dataset, with one of: {', '.join(datasets)}")
    names = {label: facts.name for label, facts in results.optimizers.items()}
    runs, optimizers = results.with_notes(), _matching("optimizer", optimizer, names)
    runs = runs[runs["problem"].isin(problems) & runs["optimizer"].isin(optimizers)]
    [facts] = datasets.values()
    return _chosen(_with_best_optimizers(_without_failures(runs)), facts)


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


def _with_best_optimizers(runs: pd.DataFrame) -> pd.DataFrame:
    """As in the report, the training error picks each model's optimizer. No test score does."""
    errors = runs.groupby(["problem", "optimizer"], sort=False)["best"].median().round(8)
    best = dict(list(errors.groupby("problem", sort=False).idxmin()))
    return runs[runs["optimizer"] == runs["problem"].map(best)]


def _chosen(runs: pd.DataFrame, facts: DataFacts) -> ChosenModel:
    measure = deciding_measure(runs, facts.is_classification)
    splits = [runs["run"], runs["fold"].fillna(0)]
    scores = runs[measure.column].groupby([*splits, runs["problem"]]).mean().unstack()
    # Weights or nodes. A plug-in that fits itself need not say, and then counts as the largest.
    sizes = runs.groupby("problem", sort=False)["dim"].mean()
    sizes = sizes.where(sizes > 0, math.inf)
    scores = scores[sizes.index].dropna()
    if scores.empty:
        raise InputError("the models have no finished split in common: finish the experiment")
    problem, *others = _leaders(scores, sizes, measure, facts)
    unbiased = scores[problem] if len(sizes) == 1 else _left_out(scores, sizes, measure, facts)
    baseline = baseline_scores(runs, measure).groupby(splits).first().reindex(scores.index)
    return ChosenModel(
        problem,
        runs.loc[runs["problem"] == problem, "optimizer"].iloc[0],
        measure,
        score=None if unbiased is None else float(unbiased.mean()),
        baseline=None if baseline.hasnans else float(baseline.mean()),
        beats_baseline=_leads(
            scores[problem] if unbiased is None else unbiased, baseline, measure, facts
        ),
        models=len(sizes),
        tied=1 + len(others),
    )


def _leaders(
    scores: pd.DataFrame, sizes: pd.Series, measure: Measure, facts: DataFacts
) -> list[str]:
    """The best model and all that it does not lead. The smallest come first, then the better."""
    merits = measure.sign * scores.mean()
    best = scores[merits.idxmax()]
    tied = [name for name in scores.columns if not _leads(best, scores[name], measure, facts)]
    return sorted(tied, key=lambda name: (sizes[name], -merits[name]))


def _leads(first: pd.Series, second: pd.Series, measure: Measure, facts: DataFacts) -> bool:
    """With too few splits to compare, the noise is judged from the number of test rows."""
    is_truth_table = facts.test_rows == facts.rows
    if is_truth_table or is_testable(facts, len(first)):
        return beats(first, second, measure, facts)
    score = (first.mean() + second.mean()) / 2
    rows = facts.test_rows * (len(first) if facts.splits_vary else 1)
    if measure.sign > 0:
        variance = score * (1 - score) / rows
    else:  # as for normal residuals
        variance = score**2 * (0.5 if measure == RMSE else 2) / rows
    lead = measure.sign * (first.mean() - second.mean())
    return bool(lead > NormalDist().inv_cdf(1 - _LEVEL / 2) * math.sqrt(variance) + ROUNDING)


def _left_out(
    scores: pd.DataFrame, sizes: pd.Series, measure: Measure, facts: DataFacts
) -> pd.Series | None:
    """For each fold, the score of the model that its run's other folds choose.

    Splits that are not folds share test rows, so none can be left out of the choice.
    """
    found = {}
    for _, folds in scores.groupby(level="run"):
        for split in folds.index if len(folds) > 1 else ():
            chosen, *_ = _leaders(folds.drop(split), sizes, measure, facts)
            found[split] = folds.loc[split, chosen]
    return pd.Series(found).reindex(scores.index).dropna() if found else None
