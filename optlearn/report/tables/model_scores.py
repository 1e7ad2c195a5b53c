"""Each model's test scores beside the baseline's, and what it confuses."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from optlearn.report.analysis.model_choice import ACCURACY, BALANCED_ACCURACY, RMSE, SQUARED_ERROR
from optlearn.report.analysis.model_contest import ModelContest
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import Format, whole
from optlearn.report.prose.references import cite
from optlearn.report.prose.wording import sentences
from optlearn.report.table import FAILED, Number, Panel, Row, Table, group, number, numbers

_MOST_CLASSES_SET = 12
_KEYS = ["dataset", "model", "error", "optimizer"]


class _Score(NamedTuple):
    name: str  # in the CSV
    heading: str
    column: str  # of runs.csv
    form: Format
    shows_spread: bool = False


_THOUSANDTHS = "{:.3f}".format
_SECONDS = _Score("seconds", "Seconds", "seconds", _THOUSANDTHS)
_OF_CLASSES = [
    _Score("accuracy", "Accuracy", "test_score", ACCURACY.shown, True),
    _Score("balanced_accuracy", "Balanced accuracy", "balanced_accuracy", ACCURACY.shown, True),
    _Score("f1", "F1", "f1", _THOUSANDTHS),
    _Score("auc", "AUC", "auc", _THOUSANDTHS),
    _SECONDS,
]
_OF_VALUES = [
    _Score("rmse", "RMSE", "rmse", RMSE.shown, True),
    _Score("r2", "R²", "r2", _THOUSANDTHS, True),
    _Score("scaled_mse", "Scaled MSE", "test_score", RMSE.shown),
    _SECONDS,
]


def scores_table(contests: Sequence[ModelContest]) -> Table:
    panels, briefs = [], []
    summaries = {each.facts.label: _summary(each) for each in contests}
    for is_classification, title in ((True, "classes"), (False, "values")):
        own = [each for each in contests if each.facts.is_classification == is_classification]
        if not own:
            continue
        scores = _OF_CLASSES if is_classification else _OF_VALUES
        header = ["Data set", "Model", *(score.heading for score in scores)]
        groups = [_rows(each, summaries[each.facts.label], scores) for each in own]
        brief, full = _captions(own)
        panels.append(Panel(f"Test scores: {title}", full, header, groups, keys=2))
        briefs.append(Panel(f"Test scores: {title}", brief, header, groups, keys=2))
    return Table("model_scores", pd.concat(summaries.values(), ignore_index=True), panels, briefs)


def _summary(contest: ModelContest) -> pd.DataFrame:
    """A row for each model, and one for the baseline, with each score's mean and deviation."""
    summary = contest.models[[*_KEYS, "runs", "failed"]].copy()
    baseline: dict[str, object] = {}
    measures = (
        (ACCURACY, BALANCED_ACCURACY) if contest.facts.is_classification else (RMSE, SQUARED_ERROR)
    )
    guessed = {measure.column: contest.baseline(measure) for measure in measures}
    entrants = contest.runs.groupby("entrant")
    for score in _OF_CLASSES if contest.facts.is_classification else _OF_VALUES:
        by_model = entrants[score.column]
        summary[score.name], summary[f"{score.name}_std"] = by_model.mean(), by_model.std()
        if len(each := guessed.get(score.column, ())):
            baseline |= {score.name: each.mean(), f"{score.name}_std": each.std()}
            baseline |= {"runs": len(each), "failed": 0}
    if not baseline:
        return summary
    row = {"dataset": contest.facts.label, "model": f"always {contest.guess}", **baseline}
    return pd.concat([summary, pd.DataFrame([row], index=[""])])


def _rows(contest: ModelContest, summary: pd.DataFrame, scores: Sequence[_Score]) -> list[Row]:
    rows: list[Row] = []
    for name, row in summary.iterrows():
        cells = []
        for score in scores:
            cell, spread = number(row[score.name], score.form), row[f"{score.name}_std"]
            if cell.text and score.shows_spread and not np.isnan(spread):
                cell = cell._replace(spread=score.form(spread))
            is_won = name == contest.winner and score.column == contest.measure.column
            cells.append(cell._replace(bold=is_won))
        if row["failed"]:
            cells[0] = cells[0]._replace(mark=FAILED) if cells[0].text else Number("failed")
        rows.append(["" if rows else contest.facts.label, str(name) or "Baseline", *cells])
    return rows


def _captions(contests: Sequence[ModelContest]) -> tuple[str, str]:
    """For the terminal, and for the page."""
    is_repeated = any(contest.models["runs"].max() > 1 for contest in contests)
    has_failed = any(contest.models["failed"].any() for contest in contests)
    has_old_runs = any(contest.runs["baseline_score"].hasnans for contest in contests)
    brief = sentences(
        "Means ± standard deviations over folds and runs." if is_repeated else "",
        f"The baseline always gives {contests[0].guess} of the training rows.",
        "" if contests[0].facts.is_classification else "RMSE is in the target's own units.",
        "Runs stored by the first release lack most scores: --fresh redoes them." * has_old_runs,
    )
    return sentences(brief, f"{FAILED} Leaves out runs that failed." * has_failed), sentences(
        brief,
        "F1 and AUC are means over the classes." if contests[0].facts.is_classification else "",
        "Seconds are those of one fit, with its tuning.",
        "Bold: better than every other model on the same splits, by Nadeau and Bengio's corrected",
        f"t-test {cite('nadeau_bengio')} at the 5% level.",
    )


def confusion_tables(selection: Selection, contests: Sequence[ModelContest]) -> Iterator[Table]:
    """The CSV has every model, and the panels the best one on each data set."""
    frames, panels = [], []
    for contest in (each for each in contests if each.facts.is_classification):
        for name, runs in contest.runs.groupby("entrant", sort=False):
            found = (selection.results.artifacts(run).get("confusion") for run in runs.index)
            if not (matrices := [matrix for matrix in found if matrix is not None]):
                continue
            counts = np.sum(matrices, axis=0)
            labels = np.array(contest.facts.class_names or range(len(counts)), dtype=object)
            true, predicted = counts.nonzero()
            cells = {"true": labels[true], "predicted": labels[predicted]}
            cells["rows"] = counts[true, predicted]
            frames.append(pd.DataFrame(contest.models.loc[name, _KEYS].to_dict() | cells))
            if contest.leaders[:1] == [name] and len(counts) <= _MOST_CLASSES_SET:
                title = f"{name} on {contest.facts.label}"
                panels.append(_confusion(title, counts, labels, len(matrices)))
    if frames:
        yield Table("confusion", pd.concat(frames, ignore_index=True), panels)


def _confusion(title: str, counts: np.ndarray, labels: np.ndarray, fits: int) -> Panel:
    body = group([], map(str, labels), *(numbers(column, whole) for column in counts.T))
    caption = sentences(
        "Test rows by their true class, and in columns by the class predicted.",
        f"They are summed over {fits} fits." if fits > 1 else "",
    )
    return Panel(f"Confusion: {title}", caption, ["True class", *map(str, labels)], [body])
