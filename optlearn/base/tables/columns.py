"""A table's columns as numbers or categories. What could be misread is refused, by line."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.base.errors import InputError
from optlearn.base.tables.table import Column, Mark, plain_spelling

MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null"}
# Between thousands stands the other mark, an apostrophe, or a space of some width.
_GROUPING: dict[Mark, str] = {".": "[,'\u2019\\s]", ",": "[.'\u2019\\s]"}
_NUMBER = {
    mark: re.compile(
        rf"[-+\u2212]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}({grouping}\d{{3}})+)"
        rf"([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, grouping in _GROUPING.items()
}
_AMOUNT = re.compile(r"[-(]?[$€£¥]\s?-?[\d.,]+\)?|-?[\d.,]+\s?[%$€£¥]")
_MAX_CATEGORIES = 1000


def decimal_mark(
    columns: Sequence[Column],
    delimiter: str,
    advice: str = "set decimal: '.' or decimal: ','",
    known: Mark | None = None,
    is_comma_likely: bool = False,
) -> Mark | None:
    """The mark that the file's numbers prove: 5,1 proves the comma, and 1,234 proves nothing.

    Without proof it is the one `known` from a file written alike, or None for no telling.
    """
    columns = [column for column in columns if not column.mark]
    point, comma = (_proof(columns, mark) for mark in _NUMBER)
    if point and comma:
        raise InputError(f"decimal marks differ between {point} and {comma}: mend one, or {advice}")
    if point or comma or known:
        return "." if point else "," if comma else known
    suspects: list[Mark] = [",", "."] if is_comma_likely or delimiter == ";" else [","]
    for mark in suspects:
        for place, cell in _numbers_with(columns, mark):
            raise InputError(f"{place}: '{cell}' may or may not be in thousands: {advice}")
    return None


def is_missing(column: Column, is_stated: bool = False) -> np.ndarray:
    """For each row. In a column that the user says holds categories, NA is one."""
    marks, found = {""} if is_stated else MISSING, np.zeros(len(column.cells), dtype=bool)
    short = np.flatnonzero(np.strings.str_len(column.cells) <= max(map(len, marks)))
    found[short] = [cell.casefold() in marks for cell in column.cells[short].tolist()]
    return found


def refuse_missing(column: Column, gaps: np.ndarray, way_out: str) -> None:
    if gaps.any():
        row = int(gaps.argmax())
        shown = f" ('{column.cells[row]}')" if column.cells[row] else ""
        raise InputError(
            f"{column.at(row)}: a value is missing{shown}, {gaps.sum():,} in this column. {way_out}"
        )


def number_by_appearance(values: np.ndarray) -> tuple[list[Any], IntArray]:
    """The distinct values, and each row's place among them. Their spelling has no effect."""
    places: dict[Any, int] = {}
    numbers = [places.setdefault(value, len(places)) for value in values.tolist()]
    return list(places), np.array(numbers)


def rough_number(text: str) -> float | None:
    """With whichever decimal mark fits."""
    marks = (mark for mark in _NUMBER if _NUMBER[mark].fullmatch(text))
    return next((_number(text, mark) for mark in marks), None)


def meaning_of(text: str) -> object:
    """What two spellings of one choice share: Male and male, or 2007.0 and 2007."""
    number = rough_number(text)
    return plain_spelling(text) if number is None else number


def as_numbers(column: Column, mark: Mark | None, way_out: str) -> Array | None:
    """The column's numbers, or None if it has none."""
    mark = column.mark or mark or "."
    if (values := _plain_numbers(column.cells, mark)) is not None:
        return values
    texts, places = number_by_appearance(column.cells)
    is_number = np.array([bool(_NUMBER[mark].fullmatch(text)) for text in texts])
    if not is_number.any() and not any(map(_AMOUNT.fullmatch, texts)):
        return None
    values = np.full(len(texts), np.nan)
    for index in np.flatnonzero(is_number):
        values[index] = _number(texts[index], mark)
    if not np.isfinite(values).all():
        row = int(np.isfinite(values)[places].argmin())
        raise InputError(
            f"{column.at(row)}: '{column.cells[row][:40]}' is not a plain number, in a column "
            f"that holds numbers. Correct it, or {way_out}"
        )
    return values[places]


def as_categories(column: Column, is_stated: bool) -> tuple[list[str], IntArray]:
    """The categories, and each row's. If the user says that these are categories, any text is."""
    texts, places = number_by_appearance(column.cells)
    if is_stated:
        return texts, places
    rows, keep = len(places), "list the column under 'categorical'"
    if len(texts) > min(_MAX_CATEGORIES, max(10, rows // 2)) or len(texts) == rows > 4:
        raise InputError(
            f"column '{column.name}' has {len(texts):,} different texts in {rows:,} rows, like an "
            f"id, a name or a date. List it under 'drop', or to use it all the same, {keep}"
        )
    spellings: dict[str, str] = {}
    for index, text in enumerate(texts):
        if (first := spellings.setdefault(plain_spelling(text), text)) != text:
            place = column.at(int(np.argmax(places == index)))
            raise InputError(
                f"{place}: '{text}' is '{first}' elsewhere. Spell them alike, or if they differ, "
                f"{keep}"
            )
    return texts, places


def _number(text: str, mark: Mark) -> float:
    return float(re.sub(_GROUPING[mark], "", text).replace(mark, ".").replace("\u2212", "-"))


def _plain_numbers(cells: np.ndarray, mark: Mark) -> Array | None:
    """The quick way, for a column with nothing but digits and the decimal mark."""
    if _holds(cells, "_").any() or (mark == "," and _holds(cells, ".").any()):
        return None  # Python would read 1_2 as 12
    try:
        with np.errstate(over="ignore"):
            values = (np.strings.replace(cells, ",", ".") if mark == "," else cells).astype(float)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def _holds(cells: np.ndarray, text: str) -> np.ndarray:
    return np.strings.find(cells, text) >= 0


def _proof(columns: Sequence[Column], mark: Mark) -> str | None:
    other = _NUMBER["," if mark == "." else "."]
    found = _numbers_with(columns, mark)
    return next((f"'{cell}' ({place})" for place, cell in found if not other.fullmatch(cell)), None)


def _numbers_with(columns: Sequence[Column], mark: Mark) -> Iterator[tuple[str, str]]:
    for column in columns:
        for row in np.flatnonzero(_holds(column.cells, mark)).tolist():
            if _NUMBER[mark].fullmatch(cell := column.cells[row]):
                yield column.at(row), cell
