"""Each optimizer's results on each problem: the paper's Tables 4 to 10, for any problem."""

import math
import textwrap
from collections.abc import Iterator, Sequence

import pandas as pd

from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import general, hundredths
from optlearn.report.prose import captions, references
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Number, Panel, Row, Table, contest, failure_marks, group, number

_FIGURES = ["optimizer", "runs", "best", "worst", "median", "mean", "std", "mark"]
_FEASIBILITY = ["feasible_share", "mean_violation"]
_STATISTICS = ["Best", "Median", "Mean", "Std"]
_TITLE_WIDTH = 15


def tables(selection: Selection) -> Iterator[Table]:
    for comparisons in selection.by_family("suite", "protein", "own"):
        kind = comparisons[0].kind
        name = "problem" if kind == "own" else comparisons[0].family.key
        layout = _down if kind == "protein" else _across
        layout = _with_spreads if selection.options.is_two_column else layout
        data, panels = _data(comparisons), list(map(layout, comparisons))
        yield Table(f"{name}_summary", data, panels, is_telling=data["runs"].sum() > 1)


def _data(comparisons: list[Comparison]) -> pd.DataFrame:
    family = comparisons[0].family
    if family.kind == "protein":
        figures = [name for name in _FIGURES if name != "median"]
        apart = ["space"] if len(comparisons) > 1 else []
        return _cells_with_facts(comparisons, "sequence", "space")[["sequence", *figures, *apart]]
    figures = _FIGURES + _FEASIBILITY * any(each.is_constrained for each in comparisons)
    figures += ["imported"] * any(each.imported for each in comparisons)
    if family.kind == "own":
        return _cells_with_facts(comparisons)[["problem", *figures]]
    keys = list(dict.fromkeys(["function", "dim", *family.ranked_apart]))
    data = _cells_with_facts(comparisons, *keys)
    is_clear = data["function"].notna().all() and not data.duplicated([*keys, "optimizer"]).any()
    return data[[*keys, *figures, *([] if is_clear else ["problem"])]]


def _cells_with_facts(comparisons: list[Comparison], *facts: str) -> pd.DataFrame:
    frames = []
    for each in comparisons:
        cells = each.shown_cells.join(each.feasibility[_FEASIBILITY]).reset_index()
        cells["imported"] = cells["optimizer"].isin(each.imported)
        for fact in facts:
            cells[fact] = cells["problem"].map(
                {p: each.facts(p).described(fact) for p in each.problems}
            )
        frames.append(cells)
    return pd.concat(frames)


def figures_on(
    comparison: Comparison, problem: str, optimizers: Sequence[str] = ()
) -> dict[str, list[Number]]:
    """A row of figures for each statistic. The one that ranks has the bold and the tests' marks."""
    index = pd.MultiIndex.from_product([[problem], optimizers or comparison.optimizers], names=CELL)
    cells = comparison.untested_cells.reindex(index)
    marks = list(comparison.cells["mark"].reindex(index).fillna(""))
    form, sign = captions.form_on(comparison, problem), comparison.sign(problem)
    left_out = cells["failed"] + cells["infeasible"]
    flags = failure_marks(left_out)
    cells["mean"] = cells["mean"].mask(left_out == cells["runs"], math.inf)
    missing = ["infeasible" if count > 0 else "failed" for count in cells["infeasible"]]
    rows = {}
    for name in ("best", "worst", "median", "mean"):
        own = flags if name == "mean" else [""] * len(flags)
        values = [value if math.isinf(value) else sign * value for value in cells[name]]
        if name == comparison.average:
            own = [flag + mark for flag, mark in zip(own, marks, strict=True)]
            compared = comparison.means.reindex(index) if name == "mean" else cells[name]
            levels = comparison.ties[problem].levelled(compared)
            figures = contest(values, form, own, highest=sign < 0, levels=levels)
        else:
            figures = [number(value, form, flag) for value, flag in zip(values, own, strict=True)]
        rows[name.title()] = [
            cell._replace(text=word) if cell.text == "failed" else cell
            for cell, word in zip(figures, missing, strict=True)
        ]
    deviations = zip(cells["std"], flags, strict=True)
    return rows | {"Std": [number(std, form, flag) for std, flag in deviations]}


def _caption(comparison: Comparison, spread: str = "Std is the sample standard deviation.") -> str:
    floor = comparison.resolution if any(map(comparison.has_optimum, comparison.problems)) else None
    results = comparison.results
    source = references.source_of(comparison.facts(comparison.problems[0]))
    return sentences(
        "The experiment is unfinished." * (len(results.runs) < results.planned),
        f"The problems are those of {comparison.family.title} {source}."
        * bool(source and comparison.kind != "own"),
        spread,
        f"Gaps under {general(floor)} count as 0." if floor else "",
        captions.direction(comparison),
        captions.BOLD if len(comparison.optimizers) > 1 else "",
        captions.tests([comparison]),
        captions.ranking(comparison) * (1 < len(comparison.order) < len(comparison.problems)),
    )


def _title(comparison: Comparison, lead: str = "") -> str:
    return f"{comparison.title}: {lead}{captions.measure(comparison)}"


def _header(comparison: Comparison) -> list[str]:
    return captions.names(comparison, comparison.optimizers)


def _across(comparison: Comparison) -> Panel:
    """A column for each optimizer, as in Tables 4 to 9."""
    is_single = comparison.cells["runs"].max() == 1 and comparison.summaries.empty
    names = [comparison.average.title()] if is_single else _STATISTICS
    groups: list[list[Row]] = []
    for problem in comparison.problems:
        figures = comparison.remembered(figures_on, problem)
        side = _side(captions.problem_title(comparison, problem), len(names))
        rows = zip(side, names, strict=True)
        groups.append([[text, "" if is_single else name, *figures[name]] for text, name in rows])
    header = ["Function" if comparison.kind == "suite" else "Problem", "", *_header(comparison)]
    footer = [[name, "", *cells] for name, *cells in _standings(comparison)]
    caption = _caption(comparison, "") if is_single else _caption(comparison)
    return Panel(_title(comparison), caption, header, groups, footer, keys=2)


def _side(title: str, rows: int) -> list[str]:
    """A title spread down the side of its rows."""
    lines = textwrap.wrap(title, _TITLE_WIDTH, break_long_words=False)
    return [*lines[: rows - 1], " ".join(lines[rows - 1 :]), *[""] * rows][:rows]


def _down(comparison: Comparison) -> Panel:
    """A row for each optimizer, as in Table 10."""
    groups = []
    for problem in comparison.problems:
        optimizers = list(comparison.cells.loc[problem].index)
        labels = captions.names(comparison, optimizers)
        figures = figures_on(comparison, problem, optimizers)
        title = captions.problem_title(comparison, problem)
        groups.append(group([title], labels, *figures.values()))
    header = ["Protein", "Algorithm", *figures]
    blanks = [""] * len(comparison.optimizers)
    footer = [
        row
        for name, *cells in _standings(comparison)
        for row in group([str(name)], _header(comparison), blanks, blanks, cells, blanks, blanks)
    ]
    return Panel(_title(comparison), _caption(comparison), header, groups, footer, keys=2)


def _with_spreads(comparison: Comparison) -> Panel:
    """A row for each problem, of means or medians with their deviations and marks."""
    rows: list[Row] = []
    is_mean = comparison.average == "mean"
    for problem, title in captions.row_titles(comparison).items():
        figures = comparison.remembered(figures_on, problem)
        spreads = figures["Std"] if is_mean else _median_deviations(comparison, problem)
        pairs = zip(figures[comparison.average.title()], spreads, strict=True)
        rows.append([title, *(cell._replace(spread=spread.text) for cell, spread in pairs)])
    title = _title(comparison, "mean ± std of the " if is_mean else "median ± MAD of the ")
    caption = _caption(comparison, "" if is_mean else "MAD is the median absolute deviation.")
    footer = _standings(comparison, "+/=/-")
    return Panel(title, caption, ["", *_header(comparison)], [rows], footer)


def _median_deviations(comparison: Comparison, problem: str) -> list[Number]:
    runs = comparison.runs_on(problem).groupby("optimizer")["value"]
    found = runs.agg(lambda own: (own - own.median()).abs().median() if len(own) > 1 else math.nan)
    form = captions.form_on(comparison, problem)
    return [
        number(each, form)
        for each in found.replace(math.inf, math.nan).reindex(comparison.optimizers)
    ]


def _standings(comparison: Comparison, tallied: str = "Win/tie/loss") -> list[Row]:
    rows: list[Row] = []
    if comparison.is_tested:
        rows.append([tallied, *(tally(comparison, label) for label in comparison.optimizers)])
    if comparison.is_ranked:
        ranks = comparison.mean_ranks[comparison.optimizers]
        rows.append(["Mean rank", *contest(ranks, hundredths)])
    return rows


def tally(comparison: Comparison, optimizer: str) -> Number:
    if optimizer == comparison.baseline:
        return Number("baseline")
    return Number("/".join(map(str, comparison.tally(optimizer) or ())))
