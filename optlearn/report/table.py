"""A table, apart from how it is set in LaTeX, HTML or a terminal."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import pandas as pd

from optlearn.report.digits import Format, with_more_digits

FAILED = "†"
_DIGITS_OF_A_TIE = 3
_MAX_MORE_DIGITS = 15  # which make any two floats differ


class Number(NamedTuple):
    text: str
    bold: bool = False
    mark: str = ""
    spread: str = ""  # shown after a plus-minus sign

    @property
    def figure(self) -> str:
        return f"{self.text} ± {self.spread}" if self.spread else self.text


Cell = str | Number
Row = Sequence[Cell]
Columns = dict[str, Sequence[Cell]]  # by heading


@dataclass
class Panel:
    """One printed table. Rows come in groups, and the first `keys` columns say what a row is."""

    title: str
    caption: str
    header: Sequence[str]
    groups: Sequence[Sequence[Row]]
    footer: Sequence[Row] = ()
    keys: int = 1

    @classmethod
    def of(cls, title: str, caption: str, columns: Columns) -> "Panel":
        return cls(title, caption, list(columns), [group([], *columns.values())])

    @cached_property
    def rows(self) -> list[Row]:
        return [row for group in [*self.groups, self.footer] for row in group]

    @cached_property
    def numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [any(isinstance(row[at], Number) for row in self.rows) for at in columns]

    @cached_property
    def mark_widths(self) -> list[int]:
        """The room that each column leaves for marks, so that its digits line up."""
        marks = [[cell.mark if isinstance(cell, Number) else "" for cell in r] for r in self.rows]
        return [max(map(len, column)) for column in zip(*marks, strict=True)]

    def columns(self, kept: Iterable[int]) -> "Panel":
        """The keys and these columns."""
        order = [*range(self.keys), *kept]
        groups = [[[row[at] for at in order] for row in g] for g in [*self.groups, self.footer]]
        header = [self.header[at] for at in order]
        return Panel(self.title, self.caption, header, groups[:-1], groups[-1], self.keys)


@dataclass
class Table:
    """`data` becomes name.csv, and the panels, if any, name.tex."""

    name: str
    data: pd.DataFrame
    panels: Sequence[Panel] = field(default_factory=list)
    brief: Sequence[Panel] = field(default_factory=list)  # what the terminal shows, if anything
    verdicts: Sequence[str] = field(default_factory=list)  # and says under it
    is_telling: bool = True  # if not, its files are written for what expects them, and not shown

    @property
    def is_shown(self) -> bool:
        return self.is_telling and bool(self.panels)


class Absent(NamedTuple):
    """A table that a reader would expect, and the reason why it could not be made."""

    name: str
    reason: str


def number(value: float, form: Format, mark: str = "") -> Number:
    """NaN is a figure that does not exist, and infinity one that failed runs decide."""
    if math.isnan(value):
        return Number("", mark=mark.replace(FAILED, ""))
    return Number("failed" if value == math.inf else form(value + 0.0), mark=mark)


def numbers(values: Iterable[float], form: Format) -> list[Number]:
    return [number(value, form) for value in values]


def contest(
    values: Iterable[float],
    form: Format,
    marks: Iterable[str] | None = None,
    highest: bool = False,
    levels: Iterable[float] | None = None,
) -> list[Number]:
    """Rival figures, with the best in bold and all that tie with it.

    Figures tie if their `levels` are equal, or without those, if a few more digits would not tell
    them apart. Any other that would print like the best gets more digits, and so does the best.
    A figure marked as leaving failed runs out cannot win.
    """
    values = list(values)
    marks = [""] * len(values) if marks is None else marks
    cells = [number(value, form, mark) for value, mark in zip(values, marks, strict=True)]
    rivals = [
        i for i, cell in enumerate(cells) if math.isfinite(values[i]) and FAILED not in cell.mark
    ]
    if len(values) < 2 or not rivals:
        return cells
    best = (max if highest else min)(rivals, key=values.__getitem__)
    finer = with_more_digits(form, _DIGITS_OF_A_TIE)
    keys = [number(value, finer).text for value in values] if levels is None else list(levels)
    alike = [i for i in rivals if cells[i].text == cells[best].text]
    for more in range(1, _MAX_MORE_DIGITS + 1):
        if all(keys[i] == keys[best] or cells[i].text != cells[best].text for i in alike):
            break
        for i in alike:
            cells[i] = number(values[i], with_more_digits(form, more), cells[i].mark)
    tied = {i for i in rivals if keys[i] == keys[best] or cells[i].text == cells[best].text}
    return [cell._replace(bold=i in tied) for i, cell in enumerate(cells)]


def failure_marks(failed: Iterable[float]) -> list[str]:
    return [FAILED if count > 0 else "" for count in failed]


def group(keys: Sequence[str], *columns: Iterable[Cell]) -> list[Row]:
    """Rows made of columns, after keys that only the first row shows."""
    rows = zip(*columns, strict=True)
    return [[*(keys if i == 0 else [""] * len(keys)), *row] for i, row in enumerate(rows)]


@lru_cache(maxsize=4096)
def lines(text: str, width: int) -> Sequence[str]:
    """Text broken at spaces, or after a label's brackets and commas, or anywhere if it must be."""
    found = [""]
    for word in re.findall(rf"(?<!\S)\S{{1,{width}}}(?:\s+|$)|\(?[^\s(,=]*[(,=]*\s*", text):
        for piece in textwrap.wrap(word, width + word.endswith(" "), drop_whitespace=False):
            if len((found[-1] + piece).strip()) > width:
                found.append("")
            found[-1] += piece
    return [line.strip() for line in found]
