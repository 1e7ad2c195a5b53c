"""The short summary: the main table as plain text, and who won by how much."""

import dataclasses
import itertools
import textwrap
from collections.abc import Sequence

import numpy as np

from optlearn.report import captions
from optlearn.report.statistics import RESOLUTION
from optlearn.report.suite import Suite
from optlearn.report.table import Number, Panel, Row, significant

_WIDTH = 100
_MAX_ROWS = 48
_MAX_TEXT = 40
_HEADER_WIDTH = 18


def paragraph(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def tables(panels: Sequence[Panel]) -> list[str]:
    """Each panel with its share of the rows. One too wide for the terminal shows its first part."""
    return [_table(panel, max(4, _MAX_ROWS // len(panels))) for panel in panels]


def _table(panel: Panel, room: int) -> str:
    body = [row for group in panel.groups for row in group]
    shown = dataclasses.replace(panel, groups=[body[:room]])
    part = shown.split(lambda part: max(map(len, _grid(part))) <= _WIDTH)[0]
    hidden = {"row": len(body) - room, "column": len(panel.header) - len(part.header)}
    more = " and ".join(captions.counted(n, f"more {noun}") for noun, n in hidden.items() if n > 0)
    caption = captions.sentences(f"({more} in the report.)" if more else "", panel.caption)
    return "\n".join([paragraph(panel.title), *_grid(part), *filter(None, [paragraph(caption)])])


def _grid(panel: Panel) -> list[str]:
    heads = [
        textwrap.wrap(
            text.replace("(", "( ") if len(text) > _HEADER_WIDTH else text, _HEADER_WIDTH
        )[::-1]
        for text in panel.header
    ]
    header = [
        [text.replace("( ", "(") for text in line]
        for line in itertools.zip_longest(*heads, fillvalue="")
    ][::-1]
    rows = [_texts(panel, row) for row in [*header, *panel.rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if numeric else str.ljust for numeric in panel.numeric]
    lines = [
        "  ".join(pad(text, width) for pad, text, width in zip(pads, row, widths, strict=True))
        for row in rows
    ]
    rule = "-" * len(lines[0])
    if panel.footer:
        lines.insert(len(lines) - len(panel.footer), rule)
    lines.insert(len(header), rule)
    return [line.rstrip() for line in lines]


def _texts(panel: Panel, row: Row) -> list[str]:
    texts = []
    for cell, marks in zip(row, panel.mark_widths, strict=True):
        text, mark = (cell.text, cell.mark) if isinstance(cell, Number) else (cell, "")
        text = text if len(text) <= _MAX_TEXT else f"{text[: _MAX_TEXT - 3]}..."
        texts.append(f"{text} {mark:{marks}}" if marks else text)
    return texts


def verdict(suite: Suite) -> str:
    """The leader against the runner-up. Empty where there is no contest."""
    ranks = suite.mean_ranks
    if ranks.empty:
        return ""
    leaders = list(ranks.index[np.isclose(ranks, ranks.iloc[0])])
    if len(leaders) > 1:
        who = "all optimizers" if len(leaders) == len(ranks) else ", ".join(leaders)
        return f"{suite.title}: {who} tie for first, with a mean rank of {ranks.iloc[0]:.2f}."
    first, second = ranks.index[:2]
    mine, theirs = (suite.medians[label].to_numpy() for label in (first, second))
    if len(mine) == 1:
        rival = significant(theirs[0], 5) if np.isfinite(theirs[0]) else "a failure"
        lead = f"has the lowest median, {significant(mine[0], 5)} against {rival} for {second}."
    else:
        lead = captions.sentences(
            f"ranks first, with a mean rank of {ranks.iloc[0]:.2f} against {ranks.iloc[1]:.2f} for",
            f"{second}. Its median is lower on {(mine < theirs).sum()} of {len(mine)} problems",
            f"and higher on {(mine > theirs).sum()}{_margin(suite, mine, theirs)}.",
        )
    return captions.sentences(f"{suite.title}: {first} {lead}", _certainty(suite, first, second))


def _margin(suite: Suite, mine: np.ndarray, theirs: np.ndarray) -> str:
    won = (mine < theirs) & np.isfinite(mine) & np.isfinite(theirs)
    if not won.any():
        return ""
    if all(map(suite.has_optimum, suite.problems)) and (mine >= 0).all():
        factor = np.median(theirs[won] / np.maximum(mine[won], RESOLUTION))
        return f"; where lower, typically by a factor of {significant(factor)}"
    return f"; where lower, typically by {significant(np.median(theirs[won] - mine[won]))}"


def _certainty(suite: Suite, first: str, second: str) -> str:
    if len(suite.medians) == 1:
        other = {first: second, second: first}.get(suite.baseline)
        mark = suite.cells.loc[(suite.medians.index[0], other), "mark"] if other else ""
        differ = mark == ("+" if other == first else "-") if mark else None
    else:
        differ = None if suite.pairs.empty else suite.pairs["differ"].iloc[0]
    if differ is None:
        return "The lead is untested."
    return f"The lead is {'' if differ else 'not '}significant."
