"""Calling a user's functions, and checking what they return."""

import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.evaluations import NO_COLUMNS, Evaluations
from optlearn.core.trade_off import TradeOff
from optlearn.core.variables import Variables

UserFunction = Callable[..., Any]

# In a journal or a table, a function's further outputs are these letters with a number.
PREFIXES = {"inequalities": "g", "equalities": "h", "residuals": "r"}


@dataclass
class UserCalls:
    """The user's functions, on rows of x. With named variables they take keyword arguments.

    Whatever they return in place of a real number becomes NaN.
    """

    function: UserFunction
    gradient: UserFunction | bool | None = None
    batch: bool = False
    inequalities: UserFunction | None = None
    equalities: UserFunction | None = None
    variables: Variables | None = None
    gives_residuals: bool = False
    trade_off: TradeOff | None = None
    _counts: dict[str, int] = field(default_factory=dict)  # of the numbers of each role
    # The latest result that was not a real number, for the message if none ever is.
    not_a_number: str = ""

    @property
    def value_names(self) -> Sequence[str]:
        return self.trade_off.names if self.trade_off else ("value",)

    def measure(self, outputs: Mapping[str, Any]) -> Evaluations:
        others = {name: each for name, each in outputs.items() if name not in self.value_names}
        g, h, residuals = (
            np.array([[number for name, number in others.items() if name[0] == prefix]])
            for prefix in PREFIXES.values()
        )
        values = np.array([outputs[name] for name in self.value_names])
        found = self.trade_off.row(values) if self.trade_off else Evaluations(NO_COLUMNS, values)
        return found._replace(inequalities=g, equalities=h, residuals=residuals)

    def vectors(self, x: Array) -> Array:
        """Of several objectives, in the user's signs. The function may return them by name."""
        names, results = self.value_names, self._call(self.function, x)
        for row, result in enumerate(results):
            if isinstance(result, Mapping):
                for name in set(names) - result.keys():
                    raise InputError(f"the function returned no '{name}': {reprlib.repr(result)}")
                results[row] = result = tuple(result[name] for name in names)
            if self.batch and isinstance(result, tuple):  # an array for each objective
                results[row] = np.transpose(result)
        return self._gather(results, (len(x), len(names)), "function")

    def values(self, x: Array) -> tuple[Array, Array | None]:
        """With the gradients, if the function returns them too."""
        results, gradients = self._call(self.function, x), None
        if self.gradient is True:
            if not all(isinstance(each, tuple | list) and len(each) == 2 for each in results):
                raise InputError("with gradient=True, the function must return (value, gradient)")
            gradients = self._gather_gradients([each[1] for each in results], x)
            results = [each[0] for each in results]
        return self._gather(results, (len(x), 1), "function").ravel(), gradients

    def gradients(self, x: Array) -> Array:
        assert callable(self.gradient)
        return self._gather_gradients(self._call(self.gradient, x), x)

    def jacobian(self, x: Array) -> Array:
        """At one row."""
        assert callable(self.gradient)
        shape = self._counts["residuals"], x.shape[1]
        given = self._call(self.gradient, x)[0]
        slopes = np.array(given.toarray() if hasattr(given, "toarray") else given, float, ndmin=2)
        if slopes.shape[-2:] != shape:
            raise InputError(f"the Jacobian must have the shape {shape}, not {slopes.shape}")
        return slopes.reshape(shape)

    def several(self, x: Array, role: str) -> Array:
        """The `inequalities`, the `equalities` or the `residuals`, a row for each point."""
        function = self.function if role == "residuals" else getattr(self, role)
        if function is None:
            return np.empty((len(x), 0))
        results = self._call(function, x)
        count = self._counts.get(role)
        if count is None:
            size = np.asarray(results[0], dtype=object).size
            count = max(1, size // len(x)) if self.batch and size else size
        numbers = self._gather(results, (len(x), count), role)
        if not np.isnan(numbers).all():  # a failure does not tell how many there are
            self._counts[role] = count
        return numbers

    def _call(self, function: UserFunction, x: Array) -> list[Any]:
        if named := self.variables:
            designs = [named.columns(x)] if self.batch else map(named.design, x)
            return [_snapshot(function(**design)) for design in designs]
        # Copies, as a function may write to its point, or return one buffer again and again.
        return [_snapshot(function(each)) for each in ([x.copy()] if self.batch else x.copy())]

    def _gather_gradients(self, results: list[Any], x: Array) -> Array:
        if self.variables and isinstance(results[0], Mapping):
            names = self.variables.by_name
            if any(each.keys() != names.keys() for each in results):
                raise InputError(f"the gradient must have the keys {', '.join(names)}")
            results = [np.transpose([each[name] for name in names]) for each in results]
        return self._gather(results, x.shape, "gradient")

    def _gather(self, results: list[Any], shape: tuple[int, ...], role: str) -> Array:
        rows, size = shape
        gathered = np.empty((len(results), rows * size if self.batch else size))
        for row, result in enumerate(results):
            if size == 1 and not self.batch and isinstance(result, float):
                gathered[row, 0] = result
            else:
                gathered[row] = self._numbers(result, shape, role)
        return gathered.reshape(shape)

    def _numbers(self, result: Any, shape: tuple[int, ...], role: str) -> Array:
        rows, size = shape
        given = _as_array(result)
        # As (value, gradient) is.
        is_ragged = given.dtype == object and any(map(_is_collection, given.flat))
        numbers = np.zeros(()) if is_ragged else _reals(given)
        wanted_size = rows * size if self.batch else size
        if np.isnan(numbers).any():
            self.not_a_number = f"the {role} returned {reprlib.repr(result)}"
            if not numbers.ndim:  # one failure stands for all the numbers
                return np.full(wanted_size, np.nan)
        fits = numbers.size == wanted_size
        if self.batch and min(shape) > 1:
            fits = numbers.shape == shape
        if role in ("inequalities", "equalities") and _are_switches(given):
            raise InputError(
                f"the {role} must return numbers, not true or false: write `stress - 250` "
                "for `stress <= 250`"
            )
        if fits and not is_ragged:
            return numbers.ravel()
        wanted = "one number" if size == 1 else f"{size} numbers"
        points = f"each of {rows} points" if self.batch else "a point"
        got = f"shape {numbers.shape}" if numbers.ndim else reprlib.repr(result)
        is_pair = role == "function" and isinstance(result, tuple) and len(result) == 2
        hint = ". If that is (value, gradient), give gradient=True" if is_pair else ""
        if role == "function" and given.size == 2 and not (is_ragged or self.batch):
            hint += ". For a front of two objectives, give objectives=2"
        if role == "function" and not is_pair and given.size > 2 and not self.batch:
            hint = ". If those are the residuals of a fit, give residuals=True"
        hint = "" if self.trade_off else hint
        raise InputError(f"the {role} must return {wanted} for {points}, but returned {got}{hint}")


def _as_array(result: Any) -> np.ndarray:
    """A list keeps its objects, or one word in it would turn its numbers into text."""
    if not isinstance(result, list | tuple) or all(isinstance(each, float) for each in result):
        return np.asanyarray(result)
    items = [_reals(each) if np.ma.isMaskedArray(each) else each for each in result]
    try:
        return np.array(items, dtype=object)
    except ValueError:  # arrays of unequal shapes
        return np.fromiter(items, dtype=object)


def _is_collection(item: Any) -> bool:
    return isinstance(item, list | tuple | Mapping) or getattr(item, "ndim", 0) > 0


def _are_switches(given: np.ndarray) -> bool:
    if given.dtype == object:
        return any(isinstance(each, bool | np.bool_) for each in given.flat)
    return given.dtype == bool


def _reals(given: np.ndarray) -> Array:
    plain = np.asarray(given)
    if given.dtype.kind in "biuf":
        numbers = plain.astype(float)
    else:
        numbers = np.array([_real(each) for each in plain.flat]).reshape(given.shape)
    return np.where(np.ma.getmask(given), np.nan, numbers)


def _real(item: Any) -> float:
    if isinstance(item, str | bytes | np.datetime64 | np.timedelta64):
        return math.nan
    try:
        number = complex(item)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return math.nan if number.imag else number.real


def _snapshot(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_snapshot, result))
    return result.copy() if isinstance(result, np.ndarray | list) else result
