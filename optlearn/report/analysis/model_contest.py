"""The models on one data set: their scores on the same splits, and which leads are noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from optlearn.report.analysis import model_choice
from optlearn.report.analysis.model_choice import Measure, baseline_scores, deciding_measure
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.ties import rounded
from optlearn.report.analysis.values import CELL
from optlearn.store.results.facts import DataFacts, TrainingFacts


@dataclass
class ModelContest:
    facts: DataFacts
    # A row of `model_rows` for each model, by the name that it goes by here.
    models: pd.DataFrame
    runs: pd.DataFrame  # the successful ones, with that name in `entrant`

    @cached_property
    def measure(self) -> Measure:
        return deciding_measure(self.runs, self.facts.is_classification)

    @property
    def guess(self) -> str:
        """What the baseline always predicts."""
        return "the commonest class" if self.facts.is_classification else "the mean"

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By split and model, the best first. A model with a failed run is left out."""
        whole = self.runs[self.runs["entrant"].map(self.models["failed"]) == 0]
        table = whole.pivot(index="split", columns="entrant", values=self.measure.column)
        means = table.mean().reindex(self.models.index).dropna()
        return table[(-self.measure.sign * means).round(12).sort_values(kind="stable").index]

    def baseline(self, measure: Measure) -> pd.Series:
        """By split. Empty for runs stored without one."""
        return baseline_scores(self.runs, measure).groupby(self.runs["split"]).first().dropna()

    @property
    def is_testable(self) -> bool:
        return model_choice.is_testable(self.facts, len(self.scores))

    def beats(self, first: pd.Series, second: pd.Series) -> bool:
        return model_choice.beats(first, second, self.measure, self.facts)

    @cached_property
    def leaders(self) -> list[str]:
        """The best model, and all that it does not beat."""
        scores = self.scores
        return [name for name in scores if not self.beats(scores.iloc[:, 0], scores[name])]

    @cached_property
    def winner(self) -> str | None:
        is_clear = self.is_testable and len(self.leaders) == 1 < len(self.scores.columns)
        return self.leaders[0] if is_clear else None


def model_rows(selection: Selection) -> pd.DataFrame:
    """A row for each model. The training error picks its optimizer; no test score does."""
    problems = selection.results.problems_of(TrainingFacts)
    runs = selection.runs[selection.runs["problem"].isin(problems)]
    if runs.empty:
        return pd.DataFrame()
    runs = runs.assign(failed=runs["status"] != "ok")
    cells = runs.groupby(CELL, sort=False).agg(
        runs=("value", "size"),
        failed=("failed", "sum"),
        value=("value", "median"),
        training=("train_score", "mean"),
        testing=("test_score", "mean"),
        testing_median=("test_score", "median"),
        testing_std=("test_score", "std"),
    )
    by_problem = cells.assign(value=rounded(cells["value"], 1e-8)).groupby("problem", sort=False)
    rows = cells.loc[by_problem["value"].idxmin()].assign(contenders=by_problem.size().to_numpy())
    tuned = runs.dropna(subset="tuned").groupby(CELL)["tuned"].agg(_commonest)
    rows = rows.assign(
        hyperparameters=tuned.astype(str).reindex(rows.index, fill_value="")
    ).reset_index()
    facts = [problems[label] for label in rows["problem"]]
    return rows.assign(
        dataset=[each.dataset.label for each in facts],
        model=[each.model.label for each in facts],
        error=[each.error_label for each in facts],
        metric=["accuracy" if each.dataset.is_classification else "mse" for each in facts],
    )


def _commonest(choices: pd.Series) -> str:
    counts = choices.value_counts(sort=False)
    share = f" ({counts.max()} of {len(choices)})" if len(counts) > 1 else ""
    return f"{counts.idxmax()}{share}"


def contests(selection: Selection, rows: pd.DataFrame) -> Iterator[ModelContest]:
    """One for each data set of `model_rows`."""
    succeeded = selection.runs[selection.runs["status"] == "ok"]
    for _, models in rows.groupby("dataset", sort=False) if len(rows) else ():
        with_error = models["model"] + " with " + models["error"]
        names = models["model"].mask(models["model"].duplicated(keep=False), with_error)
        models = models.set_axis(
            names.mask(names.duplicated(keep=False), models["problem"]).tolist()
        )
        runs = succeeded[succeeded["optimizer"] == _by_problem(succeeded, models, "optimizer")]
        runs = runs.assign(
            entrant=_by_problem(runs, models.assign(name=models.index), "name"),
            split=runs.groupby(["run", "fold"], dropna=False).ngroup(),
        )
        facts = selection.results.problems_of(TrainingFacts)[models["problem"].iloc[0]].dataset
        yield ModelContest(facts, models, runs)


def _by_problem(runs: pd.DataFrame, models: pd.DataFrame, column: str) -> pd.Series:
    return runs["problem"].map(models.set_index("problem")[column])
