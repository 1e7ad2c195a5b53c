"""A suite's function numbers and dimensions as settings, so that others are refused early."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from optlearn.base.errors import InputError


class Numbering(NamedTuple):
    title: str
    functions: Sequence[int]
    dims: Sequence[int] = ()
    withdrawn: Sequence[int] = ()
    letters: str = "f"  # papers put one of these before the number

    def function(self, given: object) -> int:
        """5, "5" and "F05" are the same function."""
        typed = None if isinstance(given, bool) else given
        if isinstance(given, str):
            typed = re.sub(f"^[{self.letters}]?0*", "", given.strip().lower())
        for number in self.functions:
            if typed in (number, str(number)):
                return number
        cause = f"{self.title} has no such one"
        for number in self.withdrawn:
            if typed in (number, str(number)):
                cause = f"F{number} was withdrawn from {self.title}"
        raise InputError(f"{cause}. Choose {_ranges(self.functions)}")

    def dim(self, dim: int) -> int:
        if dim not in self.dims:
            *others, last = map(str, self.dims)
            raise InputError(
                f"{self.title} is defined only in {', '.join(others)} and {last} dimensions"
            )
        return dim


def _ranges(numbers: Sequence[int]) -> str:
    """1, or 3 to 30."""
    runs = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    return ", or ".join(f"{s[0]} to {s[-1]}" if len(s) > 1 else str(s[0]) for s in spans)
