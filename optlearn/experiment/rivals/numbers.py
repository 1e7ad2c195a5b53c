"""Numbers as programs print them and as people type them from a paper."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from optlearn.base.errors import InputError
from optlearn.base.tables.columns import Mark, decimal_mark, rough_number
from optlearn.base.tables.table import TEXT, Column

_DASHES = str.maketrans(dict.fromkeys("\u2212\u2013\u2010\u2011", "-"))
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
_POWER_OF_TEN = re.compile(r"\s*(?:[x\u00d7·*]|\\times|\\cdot)\s*10\s*(?:\^|(?=[⁰¹²³⁴-⁹⁺⁻]))\s*")
_EXPONENT = re.compile(r"(?<=[\d.,])\s*[eEdD]\s*([-+]?)\s*(?=\d)")
_LATEX = re.compile(r"\\(?:textbf|mathbf|bf|emph|underline)\b|[${}]")
# The sign of a test's outcome, which papers put after a figure.
_VERDICT = re.compile(r"\s*(?:[-+=≈~*†‡]+|\([-+=≈~]\))$")
_WITH_DEVIATION = re.compile(r"([^(±]+)(?:±([^()]+)|\(±?([^()]+)\))")
_LONGEST_FIGURE = 200


class Figure(NamedTuple):
    """A mean, and perhaps its deviation, still as text."""

    mean: str
    std: str | None


def is_number(text: str) -> bool:
    return rough_number(text) is not None or is_infinity(text)


def is_infinity(text: str) -> bool:
    return text.lower().lstrip("+") in ("inf", "infinity")


def split_figure(typed: str) -> Figure:
    """From 1.23E+02, 1.2e2 (3.4), 1.2 ± 0.3 or 1.2 x 10^2."""
    text = _LATEX.sub("", typed[:_LONGEST_FIGURE].translate(_DASHES))
    text = _POWER_OF_TEN.sub("e", text).translate(_SUPERSCRIPTS)
    text = re.sub(r"\\pm|\+\s*/?\s*-(?=\s*[\d.])", "±", _EXPONENT.sub(r"e\1", text))
    text = _VERDICT.sub("", text.strip())
    both = _WITH_DEVIATION.fullmatch(text)
    figure = Figure(both[1].strip(), (both[2] or both[3]).strip()) if both else Figure(text, None)
    if len(typed) > _LONGEST_FIGURE or any(
        rough_number(x) is None for x in figure if x is not None
    ):
        raise InputError(f"'{typed[:40]}' is not a number such as 1.2E+02, 1.2 (0.3) or 1.2 ± 0.3")
    return figure


def mark_of(texts: Sequence[str], lines: Sequence[int], delimiter: str) -> Mark:
    """The decimal mark of a file's numbers. If they do not prove it, the file is refused."""
    column = _Figures("", np.array(texts, dtype=TEXT), np.array(lines))
    return decimal_mark([column], delimiter, "write all numbers with a decimal point") or "."


class _Figures(Column):
    def at(self, row: int) -> str:
        return f"line {self.lines[row]}"


def exact(text: str, mark: Mark) -> Decimal:
    """With as many digits as were written."""
    ungrouped = re.sub(rf"[^-+\w{mark}]", "", text.translate(_DASHES))
    return Decimal(ungrouped.replace(mark, "."))


def rounding_of(number: Decimal) -> float:
    """Half a unit of the last digit. A printed 0 is exact, as any error would have shown."""
    return float(f"0.5e{number.as_tuple().exponent}") if number else 0.0
