"""Evaluations made elsewhere, read from a table with a column for each variable and output."""

import json
import os
import reprlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, naming
from optlearn.base.tables.columns import MISSING, as_numbers, decimal_mark, meaning_of
from optlearn.base.tables.reading import read_table
from optlearn.base.tables.table import (
    Column,
    Mark,
    NoRows,
    TextTable,
    default_place,
    listing,
)
from optlearn.base.tables.workbooks import from_frame
from optlearn.core.bits import PREFIX
from optlearn.core.evaluations import NO_COLUMNS, Evaluations, joined
from optlearn.core.problem import Problem
from optlearn.core.space import Space
from optlearn.core.variables import Variable

# The outputs' names, or a function that picks them from the columns that are no variable's.
Outputs = Sequence[str] | Callable[[list[str]], Sequence[str]]
# From outputs to one row without its point, with the value in the user's sign.
Measure = Callable[[Mapping[str, Any]], Evaluations]

_FAILURES = {"failed", "timeout", "inf", "-inf"}  # as a result, or in a column `status`
_RECORD = {"problem", "optimizer", "run", "evaluation", "status", "seconds", "violation", "message"}
_GAP = object()  # None may be a choice
_MOST_RANGES = 100  # of rows, in a notice
_EXACT_DIGITS = 15  # of a spreadsheet's number


@dataclass
class KnownTable:
    """Its rows that lie in the space, in the table's order."""

    dim: int
    points: list[Array] = field(default_factory=list)
    outputs: list[dict[str, float]] = field(default_factory=list)  # of each point; {} if it failed
    under_way: list[Array] = field(default_factory=list)  # points with no result yet
    notices: list[str] = field(default_factory=list)  # they name every row that was left out
    under_way_notice: str = ""

    def evaluations(self, measure: Measure, maximize: bool) -> Evaluations:
        """A failure's value is NaN."""
        if not self.points:
            return Evaluations.unevaluated(np.empty((0, self.dim)))
        failure = Evaluations.unevaluated(NO_COLUMNS)
        found = joined([measure(each) if each else failure for each in self.outputs])
        values = -found.values if maximize else found.values
        return found._replace(points=np.array(self.points), values=values)


def add_known(problem: Problem, source: Any, outputs: Outputs, measure: Measure) -> None:
    table = read_known(source, problem.space, outputs)
    problem.known = table.evaluations(measure, problem.maximize)
    problem.notices = [*table.notices, *filter(None, [table.under_way_notice])]


def read_known(source: Any, space: Space, outputs: Outputs = ("value",)) -> KnownTable:
    """From a path or a DataFrame. Variables without names are x1, x2 and so on."""
    is_path = isinstance(source, str | os.PathLike)
    if not is_path and not hasattr(source, "set_index"):
        raise InputError(f"'known' must be a path or a DataFrame, not {reprlib.repr(source)}")
    variables, label = _variables_of(space), Path(source).name if is_path else "'known'"
    with naming(source if is_path else label):
        try:
            if is_path:
                first = next((name for name, each in variables.items() if each.is_free), None)
                table = read_table(Path(source).expanduser(), first)
            else:
                named = [name for name in source.index.names if name and name not in source]
                table = from_frame(source.reset_index(named) if named else source)
        except NoRows:  # as before the first experiment
            return KnownTable(space.dim)
        return _sorted_out(table, space, variables, outputs, label)


def _variables_of(space: Space) -> dict[str, Variable]:
    if space.variables:
        return space.variables.by_name
    widest = np.finfo(float).max / 2  # for an open side
    lows, highs = space.decode(space.walls).clip(-widest, widest).tolist()
    pairs = enumerate(zip(lows, highs, strict=True), start=1)
    return {f"x{number}": Variable(low=low, high=high) for number, (low, high) in pairs}


def _sorted_out(
    table: TextTable, space: Space, variables: Mapping[str, Variable], outputs: Outputs, label: str
) -> KnownTable:
    fixed = [name for name, each in variables.items() if not each.is_free]
    inputs = _columns(table, "variable", list(variables), optional=fixed)
    taken = {column.name for column in inputs.values()}
    spare = [each.name for each in table.columns if each.name not in taken]
    if not space.variables and (extra := f"x{len(variables) + 1}") in spare:
        raise InputError(f"it has a column '{extra}', but there are {len(variables)} variables")
    if callable(outputs):
        ours = _RECORD if "evaluation" in spare else {"status"}
        names = [name for name in spare if name not in ours and default_place(name) is None]
        outputs = outputs([name.removeprefix("output.") for name in names])
    results = _columns(table, "output", outputs)
    taken |= {column.name for column in results.values()}
    _refuse_several_problems(table, spare)

    statuses = [table.columns[at] for at in table.places_of("status")]
    has_failed = np.zeros(len(table.columns[0].cells), dtype=bool)
    for column in [*results.values(), *(each for each in statuses if each.name not in taken)]:
        has_failed |= _is_among(column, _FAILURES)
    numeric = {name: column for name, column in inputs.items() if _is_numeric(variables[name])}
    advice = "save it as .xlsx, or give a number one more decimal"
    mark = decimal_mark([*numeric.values(), *results.values()], table.delimiter, advice)
    designs = {
        name: _numbers(column, mark) if name in numeric else _choices(column, variables[name])
        for name, column in inputs.items()
    }
    padded = [name for name in designs if _restore_zeros(designs[name], variables[name].size)]
    measured = {name: _numbers(column, mark, has_failed) for name, column in results.items()}

    known, unit = KnownTable(space.dim), table.columns[0].unit
    for notice in table.notices:  # there is no setting for the sheet
        known.notices.append(f"{label}: " + notice.replace(": 'sheet' picks one of", ", of"))
    if padded:
        known.notices.append(
            f"{label}: the bits of {listing(padded)} were saved as numbers, and have been given "
            f"their leading zeros back. Written as {PREFIX}0011, they keep them."
        )
    left_out: dict[int, str] = {}
    waiting: list[int] = []
    for row, line in enumerate(table.columns[0].lines.tolist()):
        found = {name: column[row] for name, column in measured.items() if row in column}
        try:
            design = {name: column.get(row, _GAP) for name, column in designs.items()}
            point = _point(space, variables, design)
            for name in [name for name in measured if found and name not in found]:
                raise InputError(f"'{name}' is missing")
        except InputError as error:
            left_out[line] = str(error)
            continue
        if found or has_failed[row]:
            known.points.append(point)
            known.outputs.append(found)
        else:
            known.under_way.append(point)
            waiting.append(line)
    if left_out:
        count = f"{len(left_out):,} of its {len(has_failed):,} rows"
        known.notices.append(f"{label}: {count} cannot be used. {_reasons(left_out, unit)}")
    if waiting:
        known.under_way_notice = f"{label}: there is no result yet in {_lines(waiting, unit)}."
    return known


def _point(space: Space, variables: Mapping[str, Variable], design: Mapping[str, Any]) -> Array:
    for name, value in design.items():
        if value is _GAP:
            raise InputError(f"'{name}' is missing")
        with naming(f"'{name}'"):
            variables[name].number_of(value)
    if space.variables:
        return space.variables.encode_exactly(design)
    return space.encode([design.get(name, each.low) for name, each in variables.items()])


def _columns(
    table: TextTable, kind: str, names: Sequence[str], optional: Collection[str] = ()
) -> dict[str, Column]:
    """evaluations.csv has `variable.run` for a variable whose name is one of its own columns'."""
    columns = {}
    for name in names:
        if found := next(filter(table.places_of, (f"{kind}.{name}", name, f"'{name}")), None):
            columns[name] = table.columns[table.find(found)]
    if lacking := [name for name in names if name not in columns and name not in optional]:
        has = listing([column.name for column in table.columns])
        raise InputError(f"it has no column for the {kind} {listing(lacking)}. It has {has}")
    return columns


def _refuse_several_problems(table: TextTable, spare: Collection[str]) -> None:
    if "problem" in spare and "evaluation" in spare:
        labels = list(dict.fromkeys(table.columns[table.find("problem")].cells.tolist()))
        if labels[1:]:
            raise InputError(f"it has the calls of {listing(labels)}: keep one problem's rows")


def _is_among(column: Column, words: Collection[str]) -> np.ndarray:
    return np.array([cell.casefold() in words for cell in column.cells.tolist()], dtype=bool)


def _is_numeric(variable: Variable) -> bool:
    return not variable.is_binary and all(type(c) in (int, float) for c in variable.choices or ())


def _restore_zeros(cells: dict[int, Any], size: int | None) -> bool:
    """A spreadsheet saves 0011 as 11. If any cell has kept a zero, a short one is a slip."""
    digits = {row: cell for row, cell in cells.items() if isinstance(cell, str) and cell.isdigit()}
    if not size or size > _EXACT_DIGITS or any(cell[0] == "0" != cell for cell in digits.values()):
        return False
    cells |= {row: cell.zfill(size) for row, cell in digits.items()}
    return any(len(cell) < size for cell in digits.values())


def _numbers(column: Column, mark: Mark | None, skipped: Any = False) -> dict[int, Any]:
    """By row, without the gaps."""
    is_present = ~(_is_among(column, MISSING) | skipped)
    present, way_out = column.only(is_present), "empty it, or write 'failed' for the result"
    if not is_present.any():
        return {}
    if (numbers := as_numbers(present, mark, way_out)) is None:
        raise InputError(f"{present.at(0)}: '{present.cells[0][:40]}' is not a number")
    return dict(zip(np.flatnonzero(is_present).tolist(), (numbers + 0.0).tolist(), strict=True))


def _choices(column: Column, variable: Variable) -> dict[int, Any]:
    """By row, without the gaps. A choice is known as written, or in another spelling that fits no
    other: Water for water. The apostrophe is that which keeps a spreadsheet from computing -O2."""
    written = {c if isinstance(c, str) else json.dumps(c): c for c in variable.choices or ()}
    if variable.is_binary and not variable.size:
        written = {"0": 0, "1": 1, "false": 0, "true": 1}
    if None in written.values():
        written.setdefault("", None)

    def choice(cell: str) -> Any:
        for spelling in (str, meaning_of) if written else ():
            alike = {spelling(cell), spelling(cell.removeprefix("'"))}
            if len(fits := [c for text, c in written.items() if spelling(text) in alike]) == 1:
                return fits[0]
        return _GAP if cell.casefold() in MISSING else cell

    cells = column.cells.tolist()
    meant = {cell: choice(cell) for cell in set(cells)}
    return {row: meant[cell] for row, cell in enumerate(cells)}


def _reasons(left_out: Mapping[int, str], unit: str) -> str:
    lines = list(left_out)
    first = [f"{unit.title()} {line}: {left_out[line].rstrip('.')}." for line in lines[:3]]
    return " ".join([*first, f"Also {_lines(lines[3:], unit)}."] if lines[3:] else first)


def _lines(lines: Sequence[int], unit: str) -> str:
    """Neighbours as a range: lines 4, 9-12."""
    runs = np.split(np.array(lines), np.flatnonzero(np.diff(lines) > 1) + 1)
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    more = sum(map(len, runs[_MOST_RANGES:]))
    listed = ", ".join(ranges[:_MOST_RANGES]) + f" and {more:,} more" * bool(more)
    return f"{unit}{'s' * (len(lines) > 1)} {listed}"
