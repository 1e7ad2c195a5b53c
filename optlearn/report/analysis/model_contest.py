"""The models on one data set: their scores on the same splits, and which leads are noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from optlearn.report.analysis.model_choice import (
    BALANCED_ACCURACY,
    FEWEST_SPLITS,
    ROUNDING,
    Measure,
    baseline_scores,
    beats,
    deciding_measure,
    is_testable,
)
from optlearn.report.analysis.selection import Selection
from optlearn.report.prose.wording import listing, sentences
from optlearn.store.results.facts import DataFacts, TrainingFacts


@dataclass
class ModelContest:
    facts: DataFacts
    # A row of `tables.models.scores` for each model, by the name that it goes by here.
    models: pd.DataFrame
    runs: pd.DataFrame  # the successful ones, with that name in `entrant`

    @property
    def label(self) -> str:
        return self.facts.label

    @property
    def is_classification(self) -> bool:
        return self.facts.is_classification

    @cached_property
    def measure(self) -> Measure:
        return deciding_measure(self.runs, self.is_classification)

    @property
    def guess(self) -> str:
        """What the baseline always predicts."""
        return "the commonest class" if self.is_classification else "the mean"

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
        return is_testable(self.facts, len(self.scores))

    def beats(self, first: pd.Series, second: pd.Series) -> bool:
        return beats(first, second, self.measure, self.facts)

    @cached_property
    def leaders(self) -> list[str]:
        """The best model, and all that it does not beat."""
        scores = self.scores
        return [name for name in scores if not self.beats(scores.iloc[:, 0], scores[name])]

    @property
    def winner(self) -> str | None:
        is_clear = self.is_testable and len(self.leaders) == 1 < len(self.scores.columns)
        return self.leaders[0] if is_clear else None

    def verdict(self) -> str:
        findings = sentences(self._on_models(), self._on_baseline()) if len(self.scores) else ""
        return f"{self.label}: {findings}" if findings else ""

    def _on_models(self) -> str:
        means, measure = self.scores.mean(), self.measure
        if len(means) < 2:
            return ""
        (first, best), (second, next_best) = means.head(2).map(measure.shown).items()
        if self.winner:
            return (
                f"{first} tests best, with {measure.name} {best} against {next_best} for {second}. "
                "The lead is significant."
            )
        if len(self.leaders) > 1:
            ends = dict.fromkeys(means[self.leaders].sort_values().map(measure.shown))
            figures = " to ".join(dict.fromkeys([next(iter(ends)), next(reversed(ends))]))
            return f"no winner among {listing(self.leaders)}, with {measure.name} {figures}." + (
                " Their differences may be noise." if len(ends) > 1 else ""
            )
        return (
            f"{first} has {measure.name} {best} and {second} {next_best}. The lead is untested, "
            f"as that takes {FEWEST_SPLITS} or more different splits."
        )

    def _on_baseline(self) -> str:
        baseline, measure = self.baseline(self.measure), self.measure
        if baseline.empty:
            return ""
        weak = [name for name in self.scores if not self.beats(self.scores[name], baseline)]
        lopsided = ""
        if measure == BALANCED_ACCURACY:
            lopsided = (
                f"Always giving {self.guess} is right on {self.runs['baseline_score'].mean():.2%} "
                "of rows, so models are judged by balanced accuracy."
            )
        if not weak:
            return lopsided
        is_all = len(weak) == len(self.scores.columns) > 1
        who = (
            "No model beats" if is_all else f"{listing(weak)} do{'' if weak[1:] else 'es'} not beat"
        )
        is_close = (measure.sign * (self.scores[weak].mean() - baseline.mean()) > ROUNDING).any()
        figure = f"{measure.name} {measure.shown(baseline.mean())}"
        noise = " by more than noise" if is_close else ""
        return sentences(
            lopsided, f"{who} the baseline of always giving {self.guess} ({figure}){noise}."
        )


def contests(selection: Selection, rows: pd.DataFrame) -> Iterator[ModelContest]:
    """`rows` are those of `tables.models.scores`."""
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
