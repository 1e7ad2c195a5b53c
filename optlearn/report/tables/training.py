"""The thesis's Tables B.1 and 5.2, with medians and mean ranks beside the means."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import hundredths, significant, whole
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Number, Panel, Row, Table, contest, failure_marks, group, numbers
from optlearn.store.results.facts import TrainingFacts

_PARTS = ["dataset", "error", "model"]
_MEASURES = ["evaluations", "error_value", "gradient_norm"]


def tables(selection: Selection) -> Iterator[Table]:
    comparisons = selection.of_kind("training")
    if not comparisons:
        return
    yield _summary("optimizer_summary", "mean", comparisons)
    yield _summary("optimizer_medians", "median", comparisons)
    yield _details(selection, comparisons)


def details(comparison: Comparison) -> pd.DataFrame:
    """A row for each problem and optimizer, of means over its successful runs."""
    finished = comparison.runs[comparison.runs["status"] == "ok"].groupby(CELL, sort=False)
    cells = comparison.cells.join(finished[["cost", "gradient_norm"]].mean()).reset_index()
    problems = comparison.results.problems_of(TrainingFacts)
    cells["dataset"] = [problems[label].dataset.label for label in cells["problem"]]
    cells["model"] = [problems[label].model.label for label in cells["problem"]]
    cells["error"] = problems[comparison.problems[0]].error_label
    return cells.rename(columns={"cost": "evaluations", "mean": "error_value"})


def averages(comparison: Comparison, average: str) -> pd.DataFrame:
    """A row for each optimizer, over the problems that all have met if there are any."""
    rows = comparison.remembered(details)
    if not comparison.averages.empty:
        rows = rows[rows["problem"].isin(comparison.averages.index)]
    by_optimizer = rows.groupby("optimizer", sort=False)
    frame = by_optimizer[_MEASURES].agg(average).add_prefix(f"{average}_")
    frame = frame.assign(failed=by_optimizer["failed"].sum(), problems=by_optimizer.size())
    return frame.assign(error=rows["error"].iloc[0]).loc[comparison.optimizers].reset_index()


def _summary(name: str, average: str, comparisons: list[Comparison]) -> Table:
    columns = [f"{average}_{measure}" for measure in _MEASURES]
    ranked = average == "median" and any(len(comparison.mean_ranks) for comparison in comparisons)
    frames, groups = [], []
    for comparison in comparisons:
        frame = averages(comparison, average)
        frame["mean_rank"] = frame["optimizer"].map(comparison.mean_ranks).astype(float)
        flags = failure_marks(frame["failed"])
        forms = [whole, significant, significant]
        figures = [contest(frame[c], form, flags) for c, form in zip(columns, forms, strict=True)]
        figures += [contest(frame["mean_rank"], hundredths)] if ranked else []
        labels = captions.names(comparison, comparison.optimizers)
        groups.append(group([frame["error"].iloc[0]], labels, *figures))
        frames.append(frame)
    counts = ", ".join(f"{f['problems'].max()} for {f['error'].iloc[0]}" for f in frames)
    uneven = any(comparison.averages.empty for comparison in comparisons)
    caption = sentences(
        f"Each is the {average} over problems ({counts}).",
        "Not every optimizer has met the same problems." if uneven else "",
        "Ranks are by error." if ranked else "",
    )
    header = ["Error", "Optimizer", "Evaluations", "Error value", "Gradient norm"]
    header += ["Mean rank"] if ranked else []
    title = f"Optimizers: {average} cost, final error and gradient norm"
    panel = Panel(title, f"{caption} {captions.BOLD}", header, groups, keys=2)
    contested = any(len(comparison.optimizers) > 1 for comparison in comparisons)
    brief = [panel] if contested and average == "median" else []
    data = pd.concat(frames)[["error", "optimizer", *columns, *(["mean_rank"] if ranked else [])]]
    return Table(name, data, [panel], brief, is_telling=contested)


def _details(selection: Selection, comparisons: list[Comparison]) -> Table:
    order = {problem: at for at, problem in enumerate(selection.results.problems)}
    frames = [(each, each.remembered(details)) for each in comparisons]
    rows = pd.concat(f.assign(label=captions.names(each, f["optimizer"])) for each, f in frames)
    for part in _PARTS:
        rows[f"{part}_order"] = rows["problem"].map(order).groupby(rows[part]).transform("min")
    rows = rows.sort_values([f"{part}_order" for part in _PARTS], kind="stable")
    groups = [_detail_rows(part) for _, part in rows.groupby("problem", sort=False)]
    header = ["Data set", "Error", "Model", "Optimizer", "Evaluations", "Value", "Gradient norm"]
    caption = sentences(
        "Figures are means over runs." if rows["runs"].max() > 1 else "",
        captions.BOLD * (rows["optimizer"].nunique() > 1),
        captions.tests(comparisons),
    )
    title = "Optimizers on each problem: cost, final error and gradient norm"
    panel = Panel(title, caption, header, groups, keys=4)
    return Table("optimizer_details", rows[[*_PARTS, "optimizer", *_MEASURES]], [panel])


def _detail_rows(rows: pd.DataFrame) -> list[Row]:
    flags = failure_marks(rows["failed"])
    marks = [flag + mark for flag, mark in zip(flags, rows["mark"], strict=True)]
    values = contest(rows["error_value"], significant, marks)
    return group(
        [rows[part].iloc[0] for part in _PARTS],
        rows["label"],
        contest(rows["evaluations"], whole, flags),
        [cell if cell.text else Number("failed", mark=cell.mark) for cell in values],
        numbers(rows["gradient_norm"], significant),
    )
