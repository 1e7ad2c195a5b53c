"""Named variables: reals, integers, ordered values, choices and bits, as a box for optimizers.

One design has three forms. A *point* is what optimizers see: a coordinate for each variable that
is not fixed. An *x* has a number for every variable, in the user's units, with a choice as its
place in the list. A *design* is the mapping from names to values that the user's code is given.

An ordered variable is an integer to optimizers: its place among its values. An x has the value.
A binary variable has a coordinate, and a number of x, for each of its bits.
"""

import bisect
import json
import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import Count, Positive, check_settings, settings_of
from optlearn.core.bits import bits_text, read_bits
from optlearn.core.ordered import Series, series_values, stepped_values

MAX_VARIABLES, MAX_SIZE, MAX_BITS = 10_000, 100_000, 1_000_000
_LARGEST_INTEGER = 2**52  # a float64 holds the halves between integers up to here


@dataclass(frozen=True, kw_only=True)
class Variable:
    low: float | None = None
    high: float | None = None
    type: Literal["real", "integer", "binary"] = "real"
    scale: Literal["linear", "log"] = "linear"
    choices: tuple[Any, ...] | None = None
    values: tuple[Any, ...] | None = None
    series: Series | None = None
    step: Positive | None = None
    size: Count | None = None  # of an array of bits. Without it, a binary variable is 0 or 1

    def __post_init__(self) -> None:
        if self.is_binary or self.size:
            self._check_bits()
        elif self.choices is not None:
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

    def _has_more_than(self, *keys: str) -> bool:
        return any(getattr(self, f.name) != f.default for f in fields(self) if f.name not in keys)

    def _check_bits(self) -> None:
        if not self.is_binary or self._has_more_than("type", "size"):
            raise InputError("bits take 'type' and 'size' alone, as in {type: binary, size: 100}")
        if self.width > MAX_SIZE:
            raise InputError(f"'size' is {self.size:,}, over the limit of {MAX_SIZE:,} bits")

    def _check_list(self, key: str, items: Sequence[Any]) -> None:
        if self._has_more_than(key):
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
        if self.is_binary:
            return 0, 1
        if listed := self.choices or self.in_order:
            return 0, len(listed) - 1
        assert self.low is not None
        assert self.high is not None
        return self.low, self.high

    @property
    def is_free(self) -> bool:
        low, high = self.ends
        return float(low) < float(high)

    @property
    def is_discrete(self) -> bool:
        return bool(self.choices or self.in_order) or self.type != "real"

    @property
    def is_binary(self) -> bool:
        return self.type == "binary"

    @property
    def width(self) -> int:
        """Its numbers in an x."""
        return self.size or 1

    @property
    def is_log(self) -> bool:
        """The places of a series are evenly spaced in the logarithm as they are."""
        return self.scale == "log" and not self.series

    def value_of(self, number: Any) -> Any:
        if self.size:
            return np.array(number, dtype=int)
        if self.choices is not None:
            return self.choices[int(number)]
        if self.in_order:
            return self.in_order[self.place_of(number)]
        return float(number) if self.type == "real" else int(number)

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

    def number_of(self, value: Any) -> Any:
        """Its part of an x."""
        if self.size:
            return read_bits(value, self.size)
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
        if not isinstance(value, int | float | np.number | np.bool_) or not low <= value <= high:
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
        widths = [each.width for each in everyone]
        if sum(widths) > MAX_BITS:
            raise InputError(f"the variables have over {MAX_BITS:,} bits in all")
        # Where each lies in an x.
        self._places: dict[str, Any] = {
            name: slice(end - each.size, end) if each.size else end - 1
            for (name, each), end in zip(self.by_name.items(), accumulate(widths), strict=True)
        }
        self._ends = np.repeat([each.ends for each in everyone], widths, axis=0).astype(float).T
        self.is_free: Mask = self._ends[0] < self._ends[1]
        self._ordered = {
            self._places[name]: np.array(each.in_order, dtype=float)
            for name, each in self.by_name.items()
            if each.in_order
        }
        self._exact: dict[int, dict[float, float]] = {}  # see `encode_exactly`

        def by_coordinate(holds: Callable[[Variable], bool]) -> Mask:
            return np.repeat(list(map(holds, everyone)), widths)[self.is_free]

        self.is_log = by_coordinate(lambda each: each.is_log)
        self.is_choice = by_coordinate(lambda each: each.choices is not None)
        self.is_discrete = by_coordinate(lambda each: each.is_discrete)
        self.is_bit = by_coordinate(lambda each: each.is_binary)
        self._are_all_bits = all(each.is_binary for each in everyone)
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
        numbers = self.numbers(point).tolist()
        for name, at in self._places.items():
            if self.by_name[name].is_log and design.get(name, numbers[at]) != numbers[at]:
                self._exact.setdefault(at, {}).setdefault(numbers[at], design[name])
        return point

    def x_of(self, numbers: Array) -> Array:
        x = np.array(numbers, dtype=float, order="C")
        for at, values in self._ordered.items():
            x[..., at] = values[np.nan_to_num(x[..., at]).astype(int)]
        return x

    def numbers(self, points: Array) -> Array:
        """As x, but with an ordered variable's place for its value. Each is within its `ends`."""
        if self._are_all_bits:
            return np.greater_equal(points, 0.5).astype(float)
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
        return {name: self.by_name[name].value_of(x[at]) for name, at in self._places.items()}

    def written(self, x: Array) -> dict[str, Any]:
        """The design as journals and tables hold it, with bits as text."""
        design = self.design(x)
        return {k: bits_text(v) if isinstance(v, np.ndarray) else v for k, v in design.items()}

    def x_from(self, design: Mapping[str, Any]) -> Array:
        x = np.empty(len(self.is_free))
        for name, at in self._places.items():
            x[at] = self.by_name[name].number_of(design[name])
        return x

    def labels(self) -> list[tuple[str, Variable]]:
        """For each number of an x, its name and its variable: the third bit of `on` is on[2]."""
        return [
            (f"{name}[{bit}]" if each.size else name, each)
            for name, each in self.by_name.items()
            for bit in range(each.width)
        ]

    def design_at(self, shares: Array) -> dict[str, Any]:
        """The design at a point of the unit cube."""
        low, high = self.bounds.T
        return self.design(self.decode(np.where(shares < 1, low + shares * (high - low), high)))

    def columns(self, x: Array) -> dict[str, Any]:
        """Rows of x as an array of values for each name."""
        return {name: self.by_name[name].values_of(x[:, at]) for name, at in self._places.items()}

    def written_columns(self, x: Array) -> dict[str, Any]:
        """With bits as text."""
        return {k: list(map(bits_text, v)) if v.ndim > 1 else v for k, v in self.columns(x).items()}

    def encode(self, given: Any, role: str = "x0") -> Array:
        """The point of a design or of an x, which is checked. Fixed variables may be left out."""
        if not isinstance(given, Mapping):
            given = self._design_of(given, role)
        for name in given.keys() - self.by_name.keys():
            raise InputError(f"{role}: {unknown('variable', name, self.by_name)}")
        numbers = np.zeros(len(self.is_free))
        for name, variable in self.by_name.items():
            read = variable.place_of if variable.in_order else variable.number_of
            try:
                numbers[self._places[name]] = read(given[name]) if variable.is_free else 0
            except KeyError:
                raise InputError(f"{role} has no value for the variable '{name}'") from None
            except InputError as error:
                raise InputError(f"{role}, the variable '{name}': {error}") from None
        return self._scaled(numbers[self.is_free]).clip(*self.bounds.T)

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
        shape = np.shape(values if isinstance(values, np.ndarray) else np.array(values, object))
        if shape != self.is_free.shape:
            names = (f"{k} ({v.size:,} bits)" if v.size else k for k, v in self.by_name.items())
            raise InputError(f"{role} must give a value for each of {', '.join(names)}")
        if not isinstance(values, np.ndarray):
            values = list(values)
            return {name: values[at] for name, at in self._places.items()}
        low, high = self._ends.copy()
        low[list(self._ordered)], high[list(self._ordered)] = -np.inf, np.inf  # `encode` checks
        if values.dtype.kind not in "biuf" or not np.all((low <= values) & (values <= high)):
            raise InputError(f"{role} lies outside the variables' ranges")
        design = self._design_of(values.tolist(), role)
        return {
            name: design[name] if each.in_order or each.is_binary else each.value_of(design[name])
            for name, each in self.by_name.items()
        }
