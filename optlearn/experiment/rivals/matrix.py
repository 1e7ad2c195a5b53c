"""A file of runs as a block of numbers, without its titles and labels."""

import csv
import io
import itertools
import re
import statistics
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, unknown
from optlearn.base.files import read_limited
from optlearn.base.tables.columns import MISSING, rough_number
from optlearn.base.text import as_text, without_fence
from optlearn.experiment.rivals.numbers import exact, is_number, mark_of

MAX_BYTES = 32 * 2**20  # 1,000 samples of 1,000 runs take 20 MB
_MAX_NUMBERS = MAX_BYTES // 8
_DELIMITERS = "\t;|, "
_COMMENT = re.compile(r"%|#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's #DIV/0! or #N/A
_MARKDOWN_RULE = re.compile(r"[|: ]*--[-|: ]*\|[-|: ]*")
_LOST_NUMBER = re.compile(r"#[A-Z/0]+[!?]|[-+.,\d\s]*")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 12, 2000
_LONGEST_REMARK = 5  # in cells, after its last word


class _Row(NamedTuple):
    line: int
    label: list[str]  # the cells before its first number
    cells: list[str]  # from its first number on


def read_matrix(path: Path, variable: str | None = None) -> Array:
    """Its first bytes, not its name, say whether it is text or MATLAB's."""
    data = read_limited(path, MAX_BYTES, "it")
    if data.startswith(b"MATLAB") and data[126:128] in (b"IM", b"MI"):
        return _from_matlab(data, variable)
    text = as_text(data, "save it as UTF-8 text, or from MATLAB with save -v7")
    return _from_text(without_fence(text))


def _from_matlab(data: bytes, variable: str | None) -> Array:
    from scipy.io import loadmat, whosmat

    try:
        listed = whosmat(io.BytesIO(data))
        shapes = {name: shape for name, shape, kind in listed if kind in ("double", "single")}
        variable = _chosen(shapes, variable)
        if len(shapes[variable]) != 2 or np.prod(shapes[variable]) > _MAX_NUMBERS:
            raise InputError(f"'{variable}' is not a matrix of at most {_MAX_NUMBERS:,} numbers")
        matrix = loadmat(io.BytesIO(data), variable_names=[variable])[variable]
        return matrix.astype(float, casting="safe")
    except InputError:
        raise
    except NotImplementedError:
        raise InputError("it is in MATLAB's format 7.3: save it again with -v7") from None
    except Exception as error:  # scipy raises many kinds for a damaged file
        raise InputError(f"cannot read it as a MATLAB file: {error}") from None


def _chosen(shapes: dict[str, tuple[int, ...]], variable: str | None) -> str:
    """The variable named, or else the only one that is more than a list."""
    if variable is not None:
        if variable not in shapes:
            raise InputError(unknown("variable", variable, shapes))
        return variable
    names = [name for name, shape in shapes.items() if min(shape) > 1] or list(shapes)
    if not names:
        raise InputError("it holds no matrix of numbers")
    if len(names) > 1:
        raise InputError(f"it holds several matrices: set 'variable' to one of {', '.join(names)}")
    return names[0]


def _from_text(text: str) -> Array:
    numbered = enumerate((line.strip() for line in text.splitlines()), 1)
    lines = {number: line for number, line in numbered if not _is_skipped(line)}
    step = len(lines) // _SAMPLE_LINES + 1
    sample = [line[:_SAMPLE_CHARACTERS] for line in list(lines.values())[::step]]
    delimiter = max(_DELIMITERS, key=lambda each: _fit(sample, each))
    split = ((number, _split(line, delimiter)) for number, line in lines.items())
    rows = _without_remarks([_without_label(number, cells) for number, cells in split if cells])
    widths = Counter(len(row.cells) for row in reversed(rows) if row.cells)
    if not widths:
        raise InputError("it holds no numbers")
    width = widths.most_common(1)[0][0]
    rows = list(itertools.dropwhile(lambda row: _is_heading(row, width), rows))
    for row in rows:
        if _has_bad_start(row, width):
            raise InputError(f"line {row.line}: {_fault(row.label[0])}")
        if len(row.cells) != width:
            raise InputError(
                f"line {row.line} has {len(row.cells)} numbers, where other lines have {width}"
            )
    if not rows:
        raise InputError("it has no line of numbers alone")
    return _numbers(rows, delimiter)


def _is_skipped(line: str) -> bool:
    return not line or bool(_COMMENT.match(line) or _MARKDOWN_RULE.fullmatch(line))


def _without_remarks(rows: list[_Row]) -> list[_Row]:
    """Without the text that follows a full row of numbers, unless more numbers usually do."""
    # A quick look, since a file may have millions of cells.
    if not any(_is_remark(cell) for row in rows for cell in row.cells[-_LONGEST_REMARK:]):
        return rows
    counts = [sum(1 for _ in itertools.takewhile(_is_entry, row.cells)) for row in rows]
    width = statistics.mode(filter(None, reversed(counts)))
    tails = [row.cells[width:] for row, n in zip(rows, counts, strict=True) if n == width]
    has_words = any(_is_remark(cell) for tail in tails for cell in tail)
    if not has_words or 2 * sum(any(map(_is_entry, tail)) for tail in tails) > len(tails):
        return rows
    return [
        row._replace(cells=row.cells[:width]) if count == width else row
        for row, count in zip(rows, counts, strict=True)
    ]


def _is_remark(cell: str) -> bool:
    """What stands in for a number, such as n/a or #DIV/0!, is none: its run would vanish."""
    return not (_is_entry(cell) or cell.lower() in MISSING or _LOST_NUMBER.fullmatch(cell))


def _split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        cells = line.split() if delimiter == " " else line.split(delimiter)
    else:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _fit(lines: list[str], delimiter: str) -> int:
    """How many numbers this delimiter gives, less the cells that are neither numbers nor words."""
    cells = (cell for line in lines for cell in _split(line, delimiter) if cell)
    return sum(1 if is_number(cell) else 0 if cell[0].isalpha() else -1 for cell in cells)


def _without_label(line: int, cells: list[str]) -> _Row:
    numbers = list(itertools.dropwhile(lambda cell: not _is_entry(cell), cells))
    return _Row(line, cells[: len(cells) - len(numbers)], numbers)


def _is_entry(cell: str) -> bool:
    return is_number(cell) or cell.lower() == "nan"


def _is_heading(row: _Row, width: int) -> bool:
    """A first line of numbers with one bad cell is no heading: that must be refused."""
    words = sum(not _is_entry(cell) for cell in row.cells)
    is_misfit = len(row.cells) != width and (bool(row.label) or words > 0)
    if _has_bad_start(row, width) and not words:
        return _rises(row.cells)  # run numbers or checkpoints, after their column's name
    return is_misfit or 3 * words > len(row.cells)


def _has_bad_start(row: _Row, width: int) -> bool:
    """Whether its label stands where the other lines have their first number."""
    return len(row.label) == 1 and len(row.cells) == width - 1 > 0


def _rises(cells: list[str]) -> bool:
    figures = [rough_number(cell) or 0 for cell in cells]
    return all(before < after for before, after in itertools.pairwise(figures))


def _fault(cell: str) -> str:
    return f"'{cell[:40]}' is not a number" if cell else "a cell is empty"


def _numbers(rows: list[_Row], delimiter: str) -> Array:
    if delimiter != ";":  # with semicolons, 1.234 may be in thousands
        try:
            return np.array([row.cells for row in rows], dtype=float)
        except ValueError:
            pass
    for row in rows:
        for cell in itertools.filterfalse(is_number, row.cells):
            raise InputError(f"line {row.line}: {_fault(cell)}")
    texts = [cell for row in rows for cell in row.cells]
    mark = mark_of(texts, [row.line for row in rows for _ in row.cells], delimiter)
    return np.array([float(exact(text, mark)) for text in texts]).reshape(len(rows), -1)
