"""The thesis's Tables B.1 and 5.2, with medians and mean ranks beside the means."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report import captions
from optlearn.report.selection import Selection, error_label
from optlearn.report.suite import CELL, Suite
from optlearn.report.table import (
    Number,
    Panel,
    Row,
    Table,
    contest,
    failure_marks,
    group,
    hundredths,
    number,
    significant,
    whole,
)

_PARTS = ["dataset", "error", "model"]
_MEASURES = ["evaluations", "error_value", "gradient_norm"]


def tables(selection: Selection) -> Iterator[Table]:
    suites = selection.of_kind("training")
    if not suites:
        return
    protocol = captions.protocol(pd.concat([suite.runs for suite in suites]), selection.results)
    yield _summary("optimizer_summary", "mean", suites, protocol)
    yield _summary("optimizer_medians", "median", suites, protocol)
    yield _details(selection, suites, protocol)


def details(suite: Suite) -> pd.DataFrame:
    """A row for each problem and optimizer, of means over its successful runs."""
    finished = suite.runs[suite.runs["status"] == "ok"].groupby(CELL, sort=False)
    cells = suite.cells.join(finished[["cost", "gradient_norm"]].mean()).reset_index()
    for part in ("dataset", "model"):
        labels = {problem: suite.facts(problem)[part]["label"] for problem in suite.problems}
        cells[part] = cells["problem"].map(labels)
    cells["error"] = error_label(suite.facts(suite.problems[0]))
    return cells.rename(columns={"cost": "evaluations", "mean": "error_value"})


def averages(suite: Suite, average: str) -> pd.DataFrame:
    """A row for each optimizer, over the problems that all have met if there are any."""
    rows = details(suite)
    if not suite.medians.empty:
        rows = rows[rows["problem"].isin(suite.medians.index)]
    by_optimizer = rows.groupby("optimizer", sort=False)
    frame = by_optimizer[_MEASURES].agg(average).add_prefix(f"{average}_")
    frame = frame.assign(failed=by_optimizer["failed"].sum(), problems=by_optimizer.size())
    return frame.assign(error=rows["error"].iloc[0]).loc[suite.optimizers].reset_index()


def _summary(name: str, average: str, suites: list[Suite], protocol: str) -> Table:
    columns = [f"{average}_{measure}" for measure in _MEASURES]
    ranked = average == "median" and any(len(suite.mean_ranks) for suite in suites)
    frames, groups = [], []
    for suite in suites:
        frame = averages(suite, average)
        frame["mean_rank"] = frame["optimizer"].map(suite.mean_ranks).astype(float)
        flags = failure_marks(frame["failed"])
        forms = [hundredths if average == "mean" else whole, significant, significant]
        figures = [contest(frame[c], form, flags) for c, form in zip(columns, forms, strict=True)]
        figures += [contest(frame["mean_rank"], hundredths)] if ranked else []
        labels = [captions.starred(suite, label) for label in suite.optimizers]
        groups.append(group([frame["error"].iloc[0]], labels, *figures))
        frames.append(frame)
    counts = ", ".join(f"{f['problems'].max()} for {f['error'].iloc[0]}" for f in frames)
    uneven = any(suite.medians.empty for suite in suites)
    caption = captions.sentences(
        f"Each is the {average} over problems ({counts}).",
        "Not every optimizer has met the same problems." if uneven else "",
        "Ranks are by error." if ranked else "",
        protocol,
    )
    header = ["Error", "Optimizer", "Evaluations", "Error value", "Gradient norm"]
    header += ["Mean rank"] if ranked else []
    title = f"Optimizers: {average} cost, final error and gradient norm"
    panel = Panel(title, f"{caption} {captions.BOLD}", header, groups, keys=2)
    contested = any(len(suite.optimizers) > 1 for suite in suites)
    brief = [Panel(title, caption, header, groups, keys=2)] if contested and not ranked else []
    data = pd.concat(frames)[["error", "optimizer", *columns, *(["mean_rank"] if ranked else [])]]
    return Table(name, data, [panel], brief)


def _details(selection: Selection, suites: list[Suite], protocol: str) -> Table:
    order = {problem: at for at, problem in enumerate(selection.results.problems)}
    rows = pd.concat(
        details(suite).assign(
            label=lambda f, s=suite: [captions.starred(s, o) for o in f.optimizer]
        )
        for suite in suites
    )
    for part in _PARTS:
        rows[f"{part}_order"] = rows["problem"].map(order).groupby(rows[part]).transform("min")
    rows = rows.sort_values([f"{part}_order" for part in _PARTS], kind="stable")
    groups = [_detail_rows(part) for _, part in rows.groupby("problem", sort=False)]
    header = ["Data set", "Error", "Model", "Optimizer", "Evaluations", "Value", "Gradient norm"]
    caption = captions.sentences(
        "Figures are means over runs." if rows["runs"].max() > 1 else "",
        protocol,
        captions.BOLD,
        captions.tests(suites),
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
        [number(norm, significant) for norm in rows["gradient_norm"]],
    )
