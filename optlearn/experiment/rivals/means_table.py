"""A rival's means and deviations, from a table as typed from a paper."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from optlearn.base.errors import InputError, naming
from optlearn.base.settings import name_key
from optlearn.base.tables.columns import MISSING, Mark, rough_number
from optlearn.base.tables.reading import read_table
from optlearn.base.tables.table import Column, TextTable
from optlearn.experiment.rivals import coverage
from optlearn.experiment.rivals.coverage import Wanted
from optlearn.experiment.rivals.entries import Imported
from optlearn.experiment.rivals.numbers import Figure, exact, mark_of, rounding_of, split_figure
from optlearn.store.results.imported import RivalSummary

_STD = "(?:std|sd|stdev|stddev|standarddeviation|deviation)"
# What papers call each column, in lower-case letters alone.
_HEADINGS = {
    "function": "function|functions|func|fun|fn|f|no|(?:func|function)(?:no|number)|problem",
    "dim": "dim|dims|dimension|dimensions|d",
    "instance": "instance",
    "mean": f"(?:mean|average|avg)(?:error)?(?:pm)?{_STD}?",
    "std": _STD,
    "runs": "runs|n|nruns|numberofruns",
    "best": "best",
    "worst": "worst",
    "median": "median",
    "budget": "budget|evaluations|maxfes",
}
_FIGURES = ("mean", "std", "best", "worst", "median")
_BLANKS = {*MISSING, "-", "--", "\u2013", "\u2014"}
_NUMBERED = re.compile(r"[$]?(?:function|func|[fgcd])?[{#]?0*(\d{1,9})(?:[.,]0+)?[}$]*d?")


def read_means_table(
    entry: Imported, problems: Sequence[Wanted], numbering: str | None
) -> tuple[dict[str, RivalSummary], list[str]]:
    """The summaries by the problems' labels, and notices."""
    with naming(entry.path):
        table = _MeansTable(read_table(entry.path, "function", sheet=entry.sheet), entry)
        rows, missing = {}, []
        owners: dict[int, str] = {}
        for wanted in problems:
            if (row := table.row_of(wanted, numbering)) is None:
                missing.append(wanted.label)
                continue
            owner = owners.setdefault(row, wanted.label)
            coverage.refuse_shared_source(owner, wanted.label, table.place(row))
            rows[wanted.label] = row
        gaps = coverage.check_gaps(missing, len(rows), entry.partial, "there is no mean for")
        mark = table.decimal_mark()
        summaries = {
            each.label: table.summary(rows[each.label], each, mark)
            for each in problems
            if each.label in rows
        }
    return summaries, [*table.notices, *gaps]


class _MeansTable:
    def __init__(self, text: TextTable, entry: Imported) -> None:
        self._entry, self._delimiter = entry, text.delimiter
        self._columns, self.notices = _named_columns(text, entry.column), list(text.notices)
        # Rows by (function, dim, instance), of which the last two are None without their column.
        self._rows: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for row, function in enumerate(self._columns["function"].cells.tolist()):
            if self._text("mean", row):
                key = _key(function), self._whole("dim", row), self._whole("instance", row)
                self._rows[key].append(row)

    def place(self, row: int) -> str:
        column = self._columns["function"]
        return f"{column.unit} {column.lines[row]}"

    def row_of(self, wanted: Wanted, numbering: str | None) -> int | None:
        dim, instance = wanted.facts["dim"], wanted.facts["settings"].get("instance")
        if self._entry.dim not in (None, dim):
            return None
        rest = (
            dim if "dim" in self._columns else None,
            instance if "instance" in self._columns else None,
        )
        coverage.refuse_other_numbering(wanted, numbering, lambda n: (n, *rest) in self._rows)
        rows = self._rows.get((_key(wanted.function), *rest), [])
        if len(rows) > 1:
            raise InputError(
                f"{self.place(rows[0])} and {self.place(rows[1])} are both of {wanted.label}: "
                "keep one, or add a column 'dim'"
            )
        return rows[0] if rows else None

    def decimal_mark(self) -> Mark:
        texts, lines = [], []
        for column in (self._columns[name] for name in _FIGURES if name in self._columns):
            for cell, line in zip(column.cells.tolist(), column.lines.tolist(), strict=True):
                try:
                    found = list(filter(None, split_figure(cell)))
                except InputError:
                    continue  # a row that is used is refused later; others may hold ranks
                texts += found
                lines += [line] * len(found)
        return mark_of(texts, lines, self._delimiter)

    def summary(self, row: int, wanted: Wanted, mark: Mark) -> RivalSummary:
        figures = {name: each for name in _FIGURES if (each := self._figure(name, row))}
        texts = {name: each.mean for name, each in figures.items()}
        if beside := figures["mean"].std:
            if "std" in texts and exact(beside, mark) != exact(texts["std"], mark):
                raise InputError(f"{self.place(row)} has two deviations: keep one")
            texts["std"] = beside
        numbers = {name: float(exact(text, mark)) for name, text in texts.items()}
        if not all(map(math.isfinite, numbers.values())):
            raise InputError(f"{self.place(row)} has a number that is too large")
        if (std := numbers.pop("std", None)) is not None and std < 0:
            raise InputError(f"{self.place(row)}: a deviation cannot be negative")
        errors = {name: wanted.sign * (x - wanted.offset) for name, x in numbers.items()}
        return RivalSummary(
            runs=self._runs(row),
            std=std,
            budget=self._count("budget", row) or self._entry.budget_at(wanted.facts["dim"]),
            rounding=rounding_of(exact(texts["mean"], mark)),
            **errors,
        )

    def _runs(self, row: int) -> int:
        if runs := self._count("runs", row) or self._entry.runs:
            return runs
        raise InputError(
            f"{self.place(row)} does not say how many runs it sums up, which Welch's test needs: "
            "fill a column 'runs', or set 'runs' beside 'table'"
        )

    def _text(self, name: str, row: int) -> str:
        text = self._columns[name].cells[row] if name in self._columns else ""
        return "" if text.lower() in _BLANKS else text

    def _figure(self, name: str, row: int) -> Figure | None:
        if not (text := self._text(name, row)):
            return None
        with naming(self._columns[name].at(row)):
            return split_figure(text)

    def _whole(self, name: str, row: int) -> Any:
        return _key(text.replace("=", "")) if (text := self._text(name, row)) else None

    def _count(self, name: str, row: int) -> int | None:
        if not (text := self._text(name, row)):
            return None
        number = rough_number(text)
        if number is None or not 1 <= number < math.inf or number % 1:
            raise InputError(f"{self._columns[name].at(row)}: '{text[:40]}' is not a count")
        return int(number)


def _named_columns(text: TextTable, chosen_mean: str | None) -> dict[str, Column]:
    """With a chosen column, the table is of several algorithms, so no other figure is used."""
    columns = {"mean": text.columns[text.find(chosen_mean)]} if chosen_mean else {}
    for name, pattern in _HEADINGS.items():
        if chosen_mean and name in _FIGURES:
            continue
        found = [x for x in text.columns if re.fullmatch(pattern, _letters(x.name))]
        found = [x for x in found if _letters(x.name) == name] or found
        if len(found) > 1:
            raise InputError(
                f"'{found[0].name}' and '{found[1].name}' are both a '{name}': keep one"
            )
        if found:
            columns[name] = found[0]
    listing = ", ".join(f"'{each.name}'" for each in text.columns[:20])
    if "function" not in columns:
        raise InputError(f"it needs a column 'function', and has {listing}")
    if "mean" not in columns:
        raise InputError(f"it needs a column 'mean', or 'column' set to one of {listing}")
    return columns


def _letters(heading: str) -> str:
    return re.sub(r"[^a-z]", "", heading.lower())


def _key(name: object) -> int | str:
    """5 for F5, f05 or $f_{5}$, and 30 for D30. A name loses its case and separators."""
    numbered = _NUMBERED.fullmatch(key := name_key(name))
    return int(numbered[1]) if numbered else key
