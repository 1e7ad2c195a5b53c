"""The paper's Tables 4 to 10, and the same for the user's own problems."""

import math
import textwrap
from collections.abc import Iterator

import pandas as pd

from optlearn.report import captions
from optlearn.report.selection import Selection
from optlearn.report.suite import Suite
from optlearn.report.table import (
    Format,
    Number,
    Panel,
    Row,
    Table,
    contest,
    energy,
    failure_marks,
    group,
    hundredths,
    number,
    scientific,
)

_CEC_COLUMNS = ["function", "dim", "optimizer", "runs", "best", "worst", "median", "mean", "std"]
_PROTEIN_COLUMNS = ["sequence", "optimizer", "runs", "best", "worst", "mean", "std"]
_STATISTICS = ["Best", "Median", "Mean", "Std"]
_TITLE_WIDTH = 15
_MAX_BRIEF_COLUMNS = 5  # with more optimizers, the terminal gives each a row


def tables(selection: Selection) -> Iterator[Table]:
    if suites := selection.of_kind("cec"):
        data = _data(suites, "function", "dim")[[*_CEC_COLUMNS, "mark"]]
        yield _table("cec_summary", data, suites)
    if suites := selection.of_kind("protein"):
        data = _data(suites, "sequence", "space")
        apart = ["space"] if len(suites) > 1 else []
        yield _table("protein_summary", data[[*_PROTEIN_COLUMNS, "mark", *apart]], suites)
    if suites := selection.of_kind("own"):
        data = _data(suites)[["problem", *_CEC_COLUMNS[2:], "mark"]]
        yield _table("problem_summary", data, suites)


def _table(name: str, data: pd.DataFrame, suites: list[Suite]) -> Table:
    panel = _down if suites[0].kind == "protein" else _across
    return Table(name, data, list(map(panel, suites)), list(map(_brief, suites)))


def _data(suites: list[Suite], *facts: str) -> pd.DataFrame:
    frames = []
    for suite in suites:
        cells = suite.cells.reset_index()
        for fact in facts:
            cells[fact] = cells["problem"].map({p: suite.facts(p)[fact] for p in suite.problems})
        frames.append(cells)
    return pd.concat(frames)


def _format(suite: Suite) -> Format:
    return scientific if any(map(suite.has_optimum, suite.problems)) else energy


def _statistics(suite: Suite, cells: pd.DataFrame) -> dict[str, list[Number]]:
    form, flags = _format(suite), failure_marks(cells["failed"])
    return {
        "Best": contest(cells["best"], form),
        "Worst": contest(cells["worst"], form),
        "Median": contest(cells["median"], form, cells["mark"].fillna("")),
        "Mean": contest(
            cells["mean"].mask(cells["failed"] == cells["runs"], math.inf), form, flags
        ),
        "Std": [number(std, form, flag) for std, flag in zip(cells["std"], flags, strict=True)],
    }


def _caption(suite: Suite) -> str:
    return captions.sentences(
        "Std is the sample standard deviation.",
        "Gaps under 1e-8 count as 0." if _format(suite) is scientific else "",
        captions.protocol(suite.runs, suite.results),
        captions.BOLD if len(suite.optimizers) > 1 else "",
        captions.tests([suite]),
    )


def _title(suite: Suite, lead: str = "") -> str:
    return f"{suite.title}: {lead}{captions.measure(suite)}"


def _header(suite: Suite) -> list[str]:
    return [captions.starred(suite, label) for label in suite.optimizers]


def _across(suite: Suite) -> Panel:
    """A column for each optimizer, as in Tables 4 to 9."""
    names = _STATISTICS if suite.cells["runs"].max() > 1 else ["Best"]
    groups: list[list[Row]] = []
    for problem in suite.problems:
        figures = _statistics(suite, suite.cells.loc[problem].reindex(suite.optimizers))
        side = _side(captions.problem_title(suite, problem), len(names))
        groups.append([[a, name, *figures[name]] for a, name in zip(side, names, strict=True)])
    header = ["Function" if suite.kind == "cec" else "Problem", "", *_header(suite)]
    footer = [[name, "", *cells] for name, *cells in _standings(suite)]
    return Panel(_title(suite), _caption(suite), header, groups, footer, keys=2)


def _side(title: str, rows: int) -> list[str]:
    """A title spread down the side of its rows."""
    lines = textwrap.wrap(title, _TITLE_WIDTH, break_long_words=False)
    return [*lines[: rows - 1], " ".join(lines[rows - 1 :]), *[""] * rows][:rows]


def _down(suite: Suite) -> Panel:
    """A row for each optimizer, as in Table 10."""
    groups = []
    for problem in suite.problems:
        cells = suite.cells.loc[problem]
        labels = [captions.starred(suite, label) for label in cells.index]
        figures = _statistics(suite, cells)
        groups.append(group([captions.problem_title(suite, problem)], labels, *figures.values()))
    header = ["Protein", "Algorithm", *figures]
    blanks = [""] * len(suite.optimizers)
    footer = [
        row
        for name, *cells in _standings(suite)
        for row in group([str(name)], _header(suite), blanks, blanks, cells, blanks, blanks)
    ]
    return Panel(_title(suite), _caption(suite), header, groups, footer, keys=2)


def _brief(suite: Suite) -> Panel:
    cells = suite.cells
    rows: list[Row] = []
    for problem in suite.problems:
        own = cells.loc[problem].reindex(suite.optimizers)
        medians = contest(own["median"], _format(suite), own["mark"].fillna(""))
        rows.append([captions.problem_title(suite, problem), *medians])
    caption = captions.sentences(
        captions.protocol(suite.runs, suite.results),
        f"Marks are against {suite.baseline}: + better, = not shown to differ, - worse."
        if suite.is_tested
        else "",
    )
    title, header, footer = _title(suite, "median "), ["", *_header(suite)], _standings(suite)
    if len(suite.optimizers) <= _MAX_BRIEF_COLUMNS:
        return Panel(title, caption, header, [rows], footer)
    names, *turned = zip(header, *footer, *rows, strict=True)
    return Panel(title, caption, list(map(str, names)), [turned])


def _standings(suite: Suite) -> list[Row]:
    rows: list[Row] = []
    if suite.is_tested:
        rows.append(["Win/tie/loss", *(tally(suite, label) for label in suite.optimizers)])
    if len(suite.mean_ranks) and len(suite.medians) > 1:
        rows.append(["Mean rank", *contest(suite.mean_ranks[suite.optimizers], hundredths)])
    return rows


def tally(suite: Suite, optimizer: str) -> Number:
    if optimizer == suite.baseline:
        return Number("baseline")
    return Number("/".join(map(str, suite.tally(optimizer) or ())))
