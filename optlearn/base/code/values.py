"""A checksum of live objects, such as a function of a script or a notebook with all it reads.

It follows what cloudpickle sends to a worker, but is the same in every process.
"""

import ctypes
import dis
import enum
import functools
import hashlib
import sys
import types
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from optlearn.base.code.reach import Reach

_ATOMS = (type(None), bool, int, float, complex, str, type(...))
_PICKLE_PROTOCOL = 4
_MOST_TEXTS = 10_000


class ValueHasher:
    """What a worker imports instead counts by its name, and is left to `reach`."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self.texts: set[str] = set()  # that may name files
        self.opaque: list[Any] = []  # objects that do not show what they hold
        # The objects are kept, so that no id is used twice.
        self._known: dict[int, tuple[object, str]] = {}

    def digest(self, value: Any) -> str:
        if isinstance(value, str | PurePath) and len(self.texts) < _MOST_TEXTS:
            self.texts.add(str(value))
        if type(value) in _ATOMS:
            return repr(value)
        if type(value) is bytes:
            return hashlib.sha256(value).hexdigest()
        if id(value) not in self._known:
            self._known[id(value)] = value, "itself"
            parts = repr([type(value).__name__, *map(self.digest, self._parts(value))])
            self._known[id(value)] = value, hashlib.sha256(parts.encode()).hexdigest()
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (set, frozenset):
            return sorted(map(self.digest, value))
        if type(value) in (dict, types.MappingProxyType):
            return list(value.items())
        if isinstance(value, types.ModuleType):
            self._reach.use(tuple(value.__name__.split(".")))
            return [value.__name__]
        if path := import_path(value):
            self._reach.use(path)
            return list(path)
        if isinstance(value, types.FunctionType):
            return self._function(value)
        if isinstance(value, types.CodeType):
            return _code(value)
        if isinstance(value, type):
            return [value.__name__, value.__bases__, dict(class_members(value))]
        if (state := _state(value)) is None:
            self.opaque.append(value)
            return [type(value), getattr(value, "__name__", None)]
        return state

    def _function(self, function: types.FunctionType) -> list[Any]:
        read = function_reads(function, self._reach)
        closed_over = [read.pop(name) for name in function.__code__.co_freevars if name in read]
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, defaults, read, closed_over, vars(function)]


def function_reads(function: types.FunctionType, reach: Reach) -> dict[str, Any]:
    """Its global and closed-over names with their values. What it imports goes to `reach`."""
    read, steps = {}, list(instructions(function.__code__))
    for step in steps:
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
            read[step.argval] = function.__globals__[step.argval]
        elif step.opname == "IMPORT_NAME" and step.argval:
            reach.use(tuple(step.argval.split(".")))
    if any(each is sys.modules["optlearn"] for each in read.values()):
        for step in steps:
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                reach.use(("optlearn", step.argval))
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # an empty cell
            read[name] = cell.cell_contents
    return read


def import_path(value: Any) -> tuple[str, ...] | None:
    """The module and name under which a worker finds a function or class, if it can."""
    if not isinstance(value, types.FunctionType | type) or value.__module__ in ("__main__", None):
        return None
    names = value.__qualname__.split(".")
    found = functools.reduce(
        lambda owner, name: getattr(owner, name, None), names, sys.modules.get(value.__module__)
    )
    is_pythons = isinstance(value, type) and value.__module__ == "builtins"
    return (*value.__module__.split("."), *names) if found is value or is_pythons else None


def instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from instructions(constant)


def _code(code: types.CodeType) -> list[Any]:
    """Without the file's name, line numbers and the docstring."""
    steps = [(step.opname, step.argval) for step in dis.get_instructions(code)]
    return [steps, code.co_varnames, code.co_exceptiontable]


def class_members(cls: type) -> Iterator[tuple[str, Any]]:
    for name, member in vars(cls).items():
        # The rest is Python's own bookkeeping, such as the docstring and the first line's number.
        if callable(member) or not (name.startswith("__") or name == "_abc_impl"):
            yield name, member


def _state(value: Any) -> list[Any] | None:
    if isinstance(value, ctypes.CDLL):  # its handle differs in each process
        return None
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if isinstance(value, enum.Enum):
        return [value.name, value.value]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    members = getattr(value, "__dict__", {})
    if isinstance(members, Mapping) and "__wrapped__" in members and import_path(type(value)):
        return [type(value), members["__wrapped__"]]  # numba's or functools', with their caches
    try:
        reduced = value.__reduce_ex__(_PICKLE_PROTOCOL)
    except Exception:  # then cloudpickle has a way of its own, or says what is wrong
        return None
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]
