"""What a program printed, as a value and constraints."""

import json
import math
import re
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import check_settings, settings_of
from optlearn.base.tables.table import plain_spelling
from optlearn.core.equalities import EqualityUnits
from optlearn.core.evaluations import NO_COLUMNS, Evaluations

_LONE_OUTPUT = "value"

# Fortran writes 1.5D+03, and leaves the letter out before an exponent of three digits: 0.15-100.
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])[dDqQ](?=[-+]?\d+$)|(?<=[\d.])(?=[-+]\d{3}$)")
_STRING_OR_WORD = re.compile(r'"(?:\\.|[^"\\])*"?|[^\s,:{}\[\]"]+')


class Unreadable(Exception):
    """It costs one evaluation."""


@dataclass(frozen=True)
class Limits:
    min: float | None = None
    max: float | None = None
    equals: float | None = None

    @classmethod
    def read(cls, name: str, given: Any) -> "Limits":
        owner = f"the constraint '{name}'"
        if not isinstance(given, Mapping):
            raise InputError(f"{owner} needs 'min', 'max' or 'equals', as in {{max: 250}}")
        limits = cls(**check_settings(settings_of(cls), given, owner))
        if (limits.min is None and limits.max is None) == (limits.equals is None):
            raise InputError(f"{owner} needs 'min', 'max' or both, or else 'equals' alone")
        if limits.min is not None and limits.max is not None and limits.min > limits.max:
            raise InputError(f"{owner} has 'min' {limits.min:g}, above 'max' {limits.max:g}")
        return limits


def equality_units(limits: Mapping[str, Limits]) -> EqualityUnits | None:
    targets = [each.equals for each in limits.values() if each.equals is not None]
    return EqualityUnits(targets) if targets else None


@dataclass(frozen=True)
class Goal:
    """Which output is the value, and which are limited. No `objective` means the only other one."""

    objective: str | None
    constraints: Mapping[str, Limits]

    def read(self, line: str) -> dict[str, Any]:
        if not line:
            raise Unreadable("it printed nothing")
        try:
            if line.startswith("{"):
                return json.loads(_STRING_OR_WORD.sub(_as_json, line))
            return {self.objective or _LONE_OUTPUT: _number(line)}
        except (ValueError, RecursionError):
            raise Unreadable(
                f"its last line is neither a number nor a JSON object: {line[:200]!r}"
            ) from None

    def check(self, outputs: Mapping[str, Any]) -> None:
        objective = self._objective_among(outputs)
        if isinstance(outputs.get(objective), bool):  # false would be the best of all values
            raise Unreadable(f"'{objective}' is {json.dumps(outputs[objective])}, not a number")
        for name in (objective, *self.constraints):
            if name not in outputs:
                raise Unreadable(unknown("output", name, outputs))
            try:
                is_valid = math.isfinite(_number(outputs[name]))
            except (ValueError, TypeError, OverflowError):
                is_valid = False
            if not is_valid:
                raise Unreadable(f"'{name}' is {reprlib.repr(outputs[name])}, not a finite number")

    def measure(self, outputs: Mapping[str, Any]) -> Evaluations:
        inequalities, equalities = [], []
        for name, limits in self.constraints.items():
            found = _number(outputs[name])
            inequalities += [] if limits.min is None else [limits.min - found]
            inequalities += [] if limits.max is None else [found - limits.max]
            equalities += [] if limits.equals is None else [found - limits.equals]
        value = _number(outputs[self._objective_among(outputs)])
        return Evaluations(NO_COLUMNS, *map(np.array, ([value], [inequalities], [equalities])))

    def columns(self, offered: Sequence[str]) -> list[str]:
        """Those that it needs of a table of known evaluations."""
        limited = set(map(plain_spelling, self.constraints))
        others = [name for name in offered if plain_spelling(name) not in limited]
        objective = self.objective or (others[0] if len(others) == 1 else _LONE_OUTPUT)
        return [objective, *self.constraints]

    def _objective_among(self, outputs: Mapping[str, Any]) -> str:
        if self.objective:
            return self.objective
        others = [name for name in outputs if name not in self.constraints]
        if len(others) != 1:
            raise Unreadable(f"'objective' must name one of its outputs: {', '.join(outputs)}")
        return others[0]


def _number(given: Any) -> float:
    if not isinstance(given, str):
        return float(given)
    text = given.strip()
    # Without a point, 2024-100 is rather a name than Fortran's.
    return float(_FORTRAN_EXPONENT.sub("e", text) if re.search("[.dDqQ]", text) else text)


def _as_json(match: re.Match[str]) -> str:
    """Other languages print numbers that JSON does not allow: .5, +1, 007, 1.5D+03, nan."""
    word = match[0]
    if not word.strip("*"):  # Fortran's mark for a number that is too wide for its format
        return "NaN"
    for read in (int, _number):
        with suppress(ValueError):
            return json.dumps(read(word))
    return word
