"""The U-score of CEC 2022, and the score of CEC 2026 where runs were sampled as it asks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.core.suite import checkpoint_costs
from optlearn.core.trace import usual_marks
from optlearn.report.analysis import scores
from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.curves import Curves
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.ties import rounded
from optlearn.report.digits import general
from optlearn.report.prose import captions
from optlearn.report.prose.references import cite
from optlearn.report.prose.wording import counted, listing, sentences, span
from optlearn.report.table import Absent, Columns, Panel, Table, contest
from optlearn.report.tables.stacking import stacked

_HEADINGS = {
    "u_score": "U-score",
    "accuracy": "Accuracy",
    "speed": "Speed",
    "score_2026": "CEC 2026",
}


def tables(selection: Selection) -> Iterator[Table | Absent]:
    scored, frames, panels = [], [], []
    for comparisons in selection.by_family("suite"):
        own = []
        for comparison in filter(_has_contest, comparisons):
            runs = _entered(comparison)
            if runs["optimizer"].nunique() < 2:
                yield Absent("u_score", "it needs the runs of two optimizers on the same problem")
                continue
            own.append(_scores(comparison, runs, selection.curves))
            scored.append(comparison)
            panels.append(_panel(comparison, own[-1], _caption(comparison, runs, own[-1])))
        if len(own) > 1 and len({frozenset(frame["optimizer"]) for frame in own}) == 1:
            panels.append(_total(scored[-len(own) :], own))
        frames += own
    if scored:
        yield Table("u_score", stacked(scored, frames), panels)


def _has_contest(comparison: Comparison) -> bool:
    return comparison.has_optima and bool(comparison.resolution) and len(comparison.optimizers) > 1


def _entered(comparison: Comparison) -> pd.DataFrame:
    """The problems that all have met, and equally many runs of each, as more would win more."""
    runs = comparison.runs
    counts = runs.groupby(CELL).size().unstack().dropna()
    places = runs.sort_values("run", kind="stable").groupby(CELL).cumcount()
    return runs[places.reindex(runs.index) < runs["problem"].map(counts.min(axis=1))]


def _scores(comparison: Comparison, runs: pd.DataFrame, curves: Curves) -> pd.DataFrame:
    sampled = _sampled(comparison, runs, curves)
    rows = []
    for _, own in runs.groupby("problem", sort=False):
        finals = comparison.standings[own.index].to_numpy()
        ranks = pd.Series(scores.u_ranks(finals, _solved_at(own, curves)), own.index)
        points = ranks.groupby(own["optimizer"]).agg(scores.u_score).to_frame("u_score")
        if len(sampled) > 1:
            timed = own[own["optimizer"].isin(sampled)]
            points = points.join(_points_2026(comparison, timed, curves))
        rows.append(points)
    frame = pd.concat(rows).groupby("optimizer").sum(min_count=1)
    frame = frame.loc[[label for label in comparison.optimizers if label in frame.index]]
    frame = frame.assign(problems=len(rows)).sort_values("u_score", ascending=False, kind="stable")
    return frame.reset_index()


def _solved_at(runs: pd.DataFrame, curves: Curves) -> Array:
    """A solved run of which no cost is known comes last among the solved."""
    recorded = [curves.first_costs(run, np.zeros(1))[0] for run in runs.index]
    known = np.fmin(np.fmin(recorded, runs["solved_at"]), np.finfo(float).max)
    return np.where(runs["value"] <= 0, known, np.inf)


def _sampled(comparison: Comparison, runs: pd.DataFrame, curves: Curves) -> list[str]:
    """The optimizers that were recorded at the suite's samples, and not only at checkpoints."""
    labels = []
    for label, own in runs.groupby("optimizer", sort=False) if comparison.family.samples else ():
        if own["budget"].notna().all():
            budget = int(own["budget"].max())
            usual = {*usual_marks(budget), *checkpoint_costs(comparison.family.checkpoints, budget)}
            if set(curves.marks(own.index)[:-1]) - usual - set(own["solved_at"]):
                labels.append(str(label))
    return labels


def _points_2026(comparison: Comparison, runs: pd.DataFrame, curves: Curves) -> pd.DataFrame:
    resolution = comparison.resolution or 0.0
    finals = rounded(runs["value"], resolution)
    # A value meets a target if it is rounded to it or below.
    targets = np.maximum.outer(finals, finals) + resolution / 2
    targets = np.maximum(targets, runs["value"].to_numpy()[:, None])
    costs = np.array(list(map(curves.first_costs, runs.index, targets)))
    steps = runs["budget"].to_numpy()[:, None] / comparison.family.samples
    at_samples = np.ceil(costs / steps - 1e-9) * steps
    points = {"accuracy": scores.accuracy_points(finals), "speed": scores.speed_points(at_samples)}
    sums = pd.DataFrame(points, runs.index).groupby(runs["optimizer"]).sum()
    return sums.assign(score_2026=sums["accuracy"] + sums["speed"])


def _caption(comparison: Comparison, runs: pd.DataFrame, frame: pd.DataFrame) -> str:
    entered = set(frame["optimizer"])
    left_out = listing(label for label in comparison.optimizers if label not in entered)
    is_cut = len(runs) < comparison.runs["problem"].isin(runs["problem"]).sum()
    return sentences(
        f"The U-score of CEC 2022 {cite('u_score')} counts the pairs that an optimizer's runs win",
        f"against the others' runs, over {counted(frame['problems'].max(), 'problem')}.",
        "A run that reached a gap of",
        f"{general(comparison.resolution or 0)} wins by reaching it sooner, and any other by its",
        "final gap; a tie is half a win. Higher is better.",
        _about_2026(comparison, frame),
        f"Only the first {span(runs.groupby(CELL).size())} runs of each count." * int(is_cut),
        f"{left_out} cannot be scored from a summary." if left_out else "",
    )


def _about_2026(comparison: Comparison, frame: pd.DataFrame) -> str:
    samples = f"{comparison.family.samples:,} samples of each run"
    if "speed" not in frame:
        lack = f"CEC 2026's score needs two optimizers with {samples}."
        return lack if comparison.family.samples else ""
    lacking = listing(frame.loc[frame["speed"].isna(), "optimizer"])
    return sentences(
        "CEC 2026 gives two points for every pair of runs: one to the lower final gap (accuracy),",
        f"and one to the run that first reached the higher of the two, in {samples} (speed).",
        f"Those samples are not known of {lacking}." if lacking else "",
    )


def _panel(comparison: Comparison, frame: pd.DataFrame, caption: str, title: str = "") -> Panel:
    columns: Columns = {"Optimizer": captions.names(comparison, frame["optimizer"])}
    for name in frame.columns.intersection(list(_HEADINGS)):
        columns[_HEADINGS[name]] = contest(frame[name], "{:,.1f}".format, highest=True)
    return Panel.of(f"{title or comparison.title}: U-score", caption, columns)


def _total(comparisons: list[Comparison], frames: list[pd.DataFrame]) -> Panel:
    sums = pd.concat(frames).groupby("optimizer", sort=False)[["u_score"]].sum()
    sums = sums.sort_values("u_score", ascending=False, kind="stable").reset_index()
    caption = f"The sum over {'; '.join(each.title for each in comparisons)}. Higher is better."
    return _panel(comparisons[0], sums, caption, f"{comparisons[0].family.title} in all")
