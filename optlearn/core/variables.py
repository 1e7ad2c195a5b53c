"""Named variables: reals, integers, ordered values and choices, as a box for optimizers.

One design has three forms. A *point* is what optimizers see: a coordinate for each variable that
is not fixed. An *x* has a number for every variable, in the user's units, with a choice as its
place in the list. A *design* is the mapping from names to values that the user's code is given.

An ordered variable is an integer to optimizers: its place among its values. An x has the value.
"""

import bisect
import json
import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import Positive, check_settings, settings_of
from optlearn.core.ordered import Series, series_values, stepped_values

MAX_VARIABLES = 10_000
_LARGEST_INTEGER = 2**52  # a float64 holds the halves between integers up to here


@dataclass(frozen=True, kw_only=True)
class Variable:
    low: float | None = None
    high: float | None = None
    type: Literal["real", "integer"] = "real"
    scale: Literal["linear", "log"] = "linear"
    choices: tuple[Any, ...] | None = None
    values: tuple[Any, ...] | None = None
    series: Series | None = None
    step: Positive | None = None

    def __post_init__(self) -> None:
        if self.choices is not None:
            self._check_list("choices", self.choices)
            if not all(isinstance(each, str | int | float | None) for each in self.choices):
                raise InputError("a choice must be a word, a number, true, false or null")
            if len(set(map(json.dumps, self.choices))) < len(self.choices):
                raise InputError("'choices' has one value twice")
        elif self.values is not None:
            self._check_list("values", self.values)
            for each in self.values:
                if type(each) not in (int, float) or not math.isfinite(each):
                    raise InputError(f"'values' are numbers, unlike {each!r}: words are 'choices'")
            if len(set(self.values)) < len(self.values):
                raise InputError("'values' has one value twice")
        else:
            self._check_range()
            self._check_spacing()

    def _check_list(self, key: str, items: Sequence[Any]) -> None:
        if any(getattr(self, f.name) != f.default for f in fields(self) if f.name != key):
            raise InputError(f"give '{key}' alone, or else 'low' and 'high'")
        if not items:
            raise InputError(f"'{key}' is empty")

    def _check_spacing(self) -> None:
        if self.step and (self.series or self.scale == "log"):
            raise InputError("a 'step' is even, so it goes with no 'series' and no log scale")
        are_whole = all(type(each) is int for each in self.in_order)  # which checks the range
        if self.type == "integer" and not are_whole:
            raise InputError("not all of its values are whole: leave 'type' out")

    def _check_range(self) -> None:
        if self.low is None or self.high is None:
            raise InputError("it needs 'low' and 'high', or 'values', or 'choices'")
        if self.low > self.high:
            raise InputError(f"'low' is {self.low:g}, above 'high', which is {self.high:g}")
        if self.high - self.low == np.inf:
            raise InputError("its range is too wide to compute with")
        if self.scale == "log" and self.low <= 0:
            raise InputError(f"a log scale needs 'low' above 0, not {self.low:g}")
        for end in (self.low, self.high) if self.type == "integer" else ():
            if end != round(end) or abs(end) >= _LARGEST_INTEGER:
                raise InputError(f"an integer's ends must be whole and under 2^52, not {end:g}")

    @classmethod
    def read(cls, given: Any) -> "Variable":
        """From a mapping of settings, a (low, high) pair, or one fixed value."""
        if isinstance(given, Variable):
            return given
        if isinstance(given, str | bool | None):
            return cls(choices=(given,))
        if isinstance(given, int | float):
            kind = "integer" if isinstance(given, int) else "real"
            given = {"low": given, "high": given, "type": kind}
        if not isinstance(given, Mapping):
            try:
                given = dict(zip(("low", "high"), given, strict=True))
            except (TypeError, ValueError):
                raise InputError(
                    "give {low: ..., high: ...}, {choices: [...]} or a (low, high) pair, "
                    f"not {reprlib.repr(given)}"
                ) from None
        given = {
            key: np.asarray(value).tolist() if isinstance(value, np.ndarray | range) else value
            for key, value in given.items()
        }
        if isinstance(values := given.get("values"), list | tuple):
            given["values"] = [v.item() if isinstance(v, np.generic) else v for v in values]
        return cls(**check_settings(settings_of(Variable), given, "a variable"))

    @cached_property
    def in_order(self) -> list[float]:
        """An ordered variable's values, rising. Any other variable has none."""
        if self.low is None or self.high is None:
            return sorted(self.values or ())
        if self.series:
            return series_values(self.series, self.low, self.high)
        return stepped_values(self.low, self.high, self.step) if self.step else []

    @property
    def ends(self) -> tuple[float, float]:
        """Its lowest and highest number for optimizers, before any log scale."""
        if listed := self.choices or self.in_order:
            return 0, len(listed) - 1
        assert self.low is not None
        assert self.high is not None
        return self.low, self.high

    @property
    def is_discrete(self) -> bool:
        return bool(self.choices or self.in_order) or self.type == "integer"

    @property
    def is_log(self) -> bool:
        """The places of a series are evenly spaced in the logarithm as they are."""
        return self.scale == "log" and not self.series

    def value_of(self, number: float) -> Any:
        if self.choices is not None:
            return self.choices[int(number)]
        if self.in_order:
            return self.in_order[self.place_of(number)]
        return int(number) if self.type == "integer" else float(number)

    def values_of(self, numbers: Array) -> np.ndarray:
        if self.choices is None:
            # Products of a series' values would overflow as ints.
            is_whole = self.is_discrete and all(type(each) is int for each in self.in_order)
            return numbers.astype(int if is_whole and not self.series else float)
        is_mixed = len(set(map(type, self.choices))) > 1  # numpy would convert them to one type
        return np.array(self.choices, dtype=object if is_mixed else None)[numbers.astype(int)]

    def place_of(self, value: Any) -> int:
        """Among an ordered variable's values. A computed 0.1 * 3 is 0.3."""
        values = self.in_order
        if isinstance(value, int | float | np.number) and values:
            above = bisect.bisect(values, float(value))
            beside = range(max(above - 1, 0), min(above + 1, len(values)))
            place = min(beside, key=lambda at: abs(values[at] - value))
            if math.isclose(values[place], value, rel_tol=1e-12, abs_tol=1e-9 * (self.step or 0)):
                return place
            nearest = " and ".join(str(values[at]) for at in beside)
            raise InputError(f"it is {value:.15g}, not one of its values (nearest: {nearest})")
        raise InputError(f"it is {reprlib.repr(value)}, which is not a number")

    def number_of(self, value: Any) -> float:
        """Its x."""
        if self.in_order:
            return self.in_order[self.place_of(value)]
        if self.choices is not None:
            equal = [index for index, each in enumerate(self.choices) if each == value]
            if not equal:
                raise InputError(unknown("choice", value, map(str, self.choices)))
            # 1, 1.0 and True are equal, and yet three choices.
            spelling = json.dumps(np.asarray(value).item(), default=str)
            return next((at for at in equal if json.dumps(self.choices[at]) == spelling), equal[0])
        low, high = self.ends
        if not isinstance(value, int | float | np.number) or not low <= value <= high:
            raise InputError(f"it is {reprlib.repr(value)}, outside its range ({low:g}, {high:g})")
        if self.is_discrete and value != round(float(value)):
            raise InputError(f"it is {value}, which is not whole")
        return float(value)


class Variables:
    """Variables by name, in the order given."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        if not 0 < len(given) <= MAX_VARIABLES:
            raise InputError(f"give from 1 to {MAX_VARIABLES:,} variables, not {len(given):,}")
        self.by_name: dict[str, Variable] = {}
        for name, settings in given.items():
            if not isinstance(name, str) or not name:
                raise InputError(f"a variable's name must be text, not {name!r}")
            try:
                self.by_name[name] = Variable.read(settings)
            except InputError as error:
                raise InputError(f"the variable '{name}': {error}") from None
        everyone = list(self.by_name.values())
        self._ends = np.array([each.ends for each in everyone], dtype=float).T
        self.is_free: Mask = self._ends[0] < self._ends[1]
        free = [each for each, is_free in zip(everyone, self.is_free, strict=True) if is_free]
        self._ordered = {
            at: np.array(each.in_order, dtype=float)
            for at, each in enumerate(everyone)
            if each.in_order
        }
        self._exact: dict[int, dict[float, float]] = {}  # see `encode_exactly`
        # For each coordinate of a point:
        self.is_log: Mask = np.array([each.is_log for each in free], dtype=bool)
        self.is_choice: Mask = np.array([each.choices is not None for each in free], dtype=bool)
        self.is_discrete: Mask = np.array([each.is_discrete for each in free], dtype=bool)
        self._low, self._high = self._ends[:, self.is_free]
        # How many values each takes, or 0 for a real.
        counts = np.where(self.is_discrete, self._high - self._low + 1, 0)
        self.levels: IntArray = counts.astype(np.int64)
        # Each whole number owns the cell around it, so the ends are as likely as the others.
        margin = 0.5 * self.is_discrete
        edges = np.array([self._low - margin, self._high + margin])
        self.bounds: Array = self._scaled(edges).T.copy()

    def decode(self, points: Array) -> Array:
        """Points to x, one or many."""
        x = self.x_of(self.numbers(points))
        for at, exact in self._exact.items():
            column = x.reshape(-1, x.shape[-1])[:, at]
            column[:] = [exact.get(each, each) for each in column.tolist()]
        return x

    def encode_exactly(self, design: Mapping[str, Any]) -> Array:
        """exp(log(0.001)) is not 0.001, so the values are kept for `decode` to give back."""
        point = self.encode(design, "the design")
        pairs = zip(self.by_name.items(), self.numbers(point).tolist(), strict=True)
        for at, ((name, variable), number) in enumerate(pairs):
            if variable.is_log and design.get(name, number) != number:
                self._exact.setdefault(at, {}).setdefault(number, design[name])
        return point

    def x_of(self, numbers: Array) -> Array:
        x = np.array(numbers, dtype=float, order="C")
        for at, values in self._ordered.items():
            x[..., at] = values[np.nan_to_num(x[..., at]).astype(int)]
        return x

    def numbers(self, points: Array) -> Array:
        """As x, but with an ordered variable's place for its value. Each is within its `ends`."""
        numbers = np.array(points, dtype=float)
        np.exp(numbers, out=numbers, where=self.is_log)
        # exp(log(low)) need not be low, and a user expects an end to be met exactly.
        numbers = np.where(points <= self.bounds[:, 0], self._low, numbers)
        numbers = np.where(points >= self.bounds[:, 1], self._high, numbers)
        numbers = np.where(self.is_discrete, np.floor(numbers + 0.5), numbers)
        x = np.tile(self._ends[0], (*numbers.shape[:-1], 1))
        x[..., self.is_free] = numbers.clip(self._low, self._high)
        return x

    def design(self, x: Array | Sequence[float]) -> dict[str, Any]:
        pairs = zip(self.by_name.items(), x, strict=True)
        return {name: variable.value_of(number) for (name, variable), number in pairs}

    def design_at(self, shares: Array) -> dict[str, Any]:
        """The design at a point of the unit cube."""
        low, high = self.bounds.T
        return self.design(self.decode(np.where(shares < 1, low + shares * (high - low), high)))

    def columns(self, x: Array) -> dict[str, Any]:
        """Rows of x as an array of values for each name."""
        pairs = zip(self.by_name.items(), x.T, strict=True)
        return {name: variable.values_of(column) for (name, variable), column in pairs}

    def encode(self, given: Any, role: str = "x0") -> Array:
        """The point of a design or of an x, which is checked. Fixed variables may be left out."""
        if not isinstance(given, Mapping):
            given = self._design_of(given, role)
        for name in given.keys() - self.by_name.keys():
            raise InputError(f"{role}: {unknown('variable', name, self.by_name)}")
        numbers = []
        for (name, variable), is_free in zip(self.by_name.items(), self.is_free, strict=True):
            read = variable.place_of if variable.in_order else variable.number_of
            try:
                numbers += [read(given[name])] if is_free else []
            except KeyError:
                raise InputError(f"{role} has no value for the variable '{name}'") from None
            except InputError as error:
                raise InputError(f"{role}, the variable '{name}': {error}") from None
        return self._scaled(np.array(numbers, dtype=float)).clip(*self.bounds.T)

    def snap(self, points: Array) -> Array:
        """Each discrete coordinate moved onto its value, so that equal designs are equal points."""
        return np.where(
            self.is_discrete, self._scaled(self.numbers(points)[..., self.is_free]), points
        )

    def least_steps(self, point: Array) -> Array:
        """How far each coordinate must move to be sure of another value: 0 for a real."""
        numbers = self.numbers(point)[self.is_free]
        widest_cell = np.log1p(1 / np.maximum(numbers - 0.5, 0.5))
        return np.where(self.is_log, widest_cell, 1.0) * (1 + 1e-9) * self.is_discrete

    def pull_back(self, x: Array, gradients: Array) -> Array:
        """Gradients by x as gradients by the point."""
        return gradients[:, self.is_free] * np.where(self.is_log, x[:, self.is_free], 1.0)

    def facts(self) -> dict[str, dict[str, Any]]:
        """As JSON values, from which `Variables` makes the same again."""
        return {
            name: {key: value for key, value in asdict(variable).items() if value is not None}
            for name, variable in self.by_name.items()
        }

    def _scaled(self, numbers: Array) -> Array:
        return np.log(numbers, out=numbers.copy(), where=self.is_log)

    def _design_of(self, values: Any, role: str) -> dict[str, Any]:
        if np.ndim(values) != 1 or len(values) != len(self.by_name):
            raise InputError(f"{role} must give a value for each of {', '.join(self.by_name)}")
        if not isinstance(values, np.ndarray):
            return dict(zip(self.by_name, values, strict=True))
        low, high = self._ends.copy()
        low[list(self._ordered)], high[list(self._ordered)] = -np.inf, np.inf  # `encode` checks
        if values.dtype.kind not in "iuf" or not np.all((low <= values) & (values <= high)):
            raise InputError(f"{role} lies outside the variables' ranges")
        pairs = zip(self.by_name.items(), values.tolist(), strict=True)
        return {name: x if each.in_order else each.value_of(x) for (name, each), x in pairs}
