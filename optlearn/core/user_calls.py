"""Calling a user's functions, and checking what they return."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.variables import Variables

UserFunction = Callable[..., Any]


@dataclass(frozen=True)
class UserCalls:
    """The user's functions, on rows of x. With named variables they take keyword arguments."""

    function: UserFunction
    gradient: UserFunction | bool | None = None
    batch: bool = False
    inequalities: UserFunction | None = None
    equalities: UserFunction | None = None
    variables: Variables | None = None
    _counts: dict[str, int] = field(default_factory=dict)  # of each kind of constraint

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

    def constraints(self, x: Array, role: str) -> Array:
        """The `inequalities` or the `equalities`, a row for each point."""
        function = self.inequalities if role == "inequalities" else self.equalities
        if function is None:
            return np.empty((len(x), 0))
        results = self._call(function, x)
        if role not in self._counts:
            size = np.asarray(results[0], dtype=object).size
            self._counts[role] = size // len(x) if self.batch else size
        return self._gather(results, (len(x), self._counts[role]), role)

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
        try:
            numbers = np.asarray(result)
        except ValueError:  # ragged, as (value, gradient) is
            numbers = np.array(None)
        fits = numbers.size == (rows * size if self.batch else size)
        if self.batch and min(shape) > 1:
            fits = numbers.shape == shape
        is_constraint = role in self._counts
        if is_constraint and numbers.dtype.kind == "b":
            raise InputError(
                f"the {role} must return numbers, not true or false: write `stress - 250` "
                "for `stress <= 250`"
            )
        if fits and numbers.dtype.kind in "biuf":
            return numbers.ravel()
        wanted = "one number" if size == 1 else f"{size} numbers"
        points = f"each of {rows} points" if self.batch else "a point"
        got = f"shape {numbers.shape}" if numbers.ndim else reprlib.repr(result)
        is_pair = role == "function" and isinstance(result, tuple) and len(result) == 2
        hint = ". If that is (value, gradient), give gradient=True" if is_pair else ""
        raise InputError(f"the {role} must return {wanted} for {points}, but returned {got}{hint}")


def _snapshot(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_snapshot, result))
    return result.copy() if isinstance(result, np.ndarray | list) else result
