"""Small pieces of sentences."""

from collections.abc import Iterable

import pandas as pd

from optlearn.base.errors import first_few

MAX_NAMED = 4
_MAX_LABEL = 60


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(labels: Iterable[str]) -> str:
    return first_few([shortened(label, _MAX_LABEL) for label in dict.fromkeys(labels)], MAX_NAMED)


def shortened(text: str, length: int) -> str:
    """Cut in the middle, since labels of one grid differ at their ends."""
    half = length // 2
    return text if len(text) <= length else f"{text[: half - 1]}…{text[-half:]}"


def span(values: pd.Series) -> str:
    ends = dict.fromkeys(values.dropna().agg(["min", "max"]).dropna())
    return " to ".join(f"{end:,.10g}" for end in ends)


def series(texts: Iterable[str]) -> str:
    """All of them, as in "a, b and c"."""
    *others, last = texts
    return f"{', '.join(others)} and {last}" if others else last
