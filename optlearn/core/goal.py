"""The question that is asked of named outputs: which is the value, and which are limited."""

import json
import math
import re
import reprlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import check_settings, settings_of
from optlearn.base.tables.table import plain_spelling
from optlearn.core.equalities import EqualityUnits
from optlearn.core.evaluations import NO_COLUMNS, Evaluations
from optlearn.core.trade_off import TradeOff

LONE_OUTPUT = "value"

# Fortran writes 1.5D+03, and leaves the letter out before an exponent of three digits: 0.15-100.
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])[dDqQ](?=[-+]?\d+$)|(?<=[\d.])(?=[-+]\d{3}$)")


class Unreadable(Exception):
    """It costs one evaluation."""


class Lacking(Unreadable):
    """The question names an output that is not there."""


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
    trade_off: TradeOff | None = None  # in place of `objective`

    @classmethod
    def read(
        cls,
        objective: str | None,
        constraints: Mapping[str, Any] | None,
        trade_off: TradeOff | None = None,
    ) -> "Goal":
        if objective and trade_off:
            raise InputError("give 'objective' for one, or 'objectives' for a front, not both")
        limits = {name: Limits.read(name, given) for name, given in (constraints or {}).items()}
        return cls(objective, limits, trade_off)

    @property
    def named(self) -> list[str]:
        """The outputs that it names."""
        objectives = self.trade_off.names if self.trade_off else filter(None, [self.objective])
        return [*objectives, *self.constraints]

    def require(self, names: Collection[str]) -> None:
        for name in (*self._objectives_among(names), *self.constraints):
            if name not in names:
                raise Lacking(unknown("output", name, names))

    def check(self, outputs: Mapping[str, Any]) -> None:
        self.require(outputs)
        for name in (objectives := self._objectives_among(outputs)):
            if isinstance(outputs[name], bool):  # false would be the best of all values
                raise Unreadable(f"'{name}' is {json.dumps(outputs[name])}, not a number")
        for name in (*objectives, *self.constraints):
            try:
                is_valid = math.isfinite(read_number(outputs[name]))
            except (ValueError, TypeError, OverflowError):
                is_valid = False
            if not is_valid:
                raise Unreadable(f"'{name}' is {reprlib.repr(outputs[name])}, not a finite number")

    def measure(self, outputs: Mapping[str, Any]) -> Evaluations:
        inequalities, equalities = [], []
        for name, limits in self.constraints.items():
            found = read_number(outputs[name])
            inequalities += [] if limits.min is None else [limits.min - found]
            inequalities += [] if limits.max is None else [found - limits.max]
            equalities += [] if limits.equals is None else [found - limits.equals]
        values = np.array([read_number(outputs[name]) for name in self._objectives_among(outputs)])
        row = self.trade_off.row(values) if self.trade_off else Evaluations(NO_COLUMNS, values)
        return row._replace(
            inequalities=np.array([inequalities]), equalities=np.array([equalities])
        )

    def columns(self, offered: Sequence[str]) -> list[str]:
        """Those that it needs of a table of known evaluations."""
        if self.trade_off:
            return self.named
        limited = set(map(plain_spelling, self.constraints))
        others = [name for name in offered if plain_spelling(name) not in limited]
        objective = self.objective or (others[0] if len(others) == 1 else LONE_OUTPUT)
        return [objective, *self.constraints]

    def _objectives_among(self, outputs: Collection[str]) -> Sequence[str]:
        if self.trade_off:
            return self.trade_off.names
        if self.objective:
            return [self.objective]
        others = [name for name in outputs if name not in self.constraints]
        if len(others) != 1:
            raise Lacking(f"'objective' must name one of its outputs: {', '.join(outputs)}")
        return others


def read_number(given: Any) -> float:
    if not isinstance(given, str):
        return float(given)
    text = given.strip()
    # Without a point, 2024-100 is rather a name than Fortran's.
    return float(_FORTRAN_EXPONENT.sub("e", text) if re.search("[.dDqQ]", text) else text)
