"""What a live function rests on: the code that it can reach, and the values which that reads."""

import functools
import inspect
import sys
import types
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from optlearn.base.code.modules import UserModules, is_users_file
from optlearn.base.code.reach import Reach
from optlearn.base.code.values import ValueHasher, class_members, function_reads, instructions
from optlearn.base.digest import digest
from optlearn.base.evidence.commands import named_paths
from optlearn.base.evidence.states import PACKAGE, name_of
from optlearn.base.evidence.versions import CODE, VALUE, Inputs

_MOST_KEYS = 100  # a larger mapping is one value
_LONGEST_NAME = 300


def inputs_of(functions: Mapping[str, Any], root: Path) -> Inputs:
    """`functions` are by their role. Files that their texts name count, whoever opens them."""
    walk = _Walk()
    for role, function in functions.items():
        walk.code.append(role)
        walk.add(role, function)
    facts = {VALUE + name: digest(states) for name, states in walk.values.items()}
    facts[CODE] = digest(list(map(walk.hasher.digest, walk.code)), walk.reach.finish(None))
    files = files_named([*walk.texts, *walk.reach.texts()], root)
    return Inputs(root=root, facts=facts, files=[*files, *packages_of(walk.reach)])


def files_named(texts: list[str], root: Path) -> list[str]:
    """For a library that opens them in compiled code, as HDF5 does, unseen by Python."""
    names = [text for text in set(texts) if "." in text and len(text) < _LONGEST_NAME]
    paths = named_paths((name for name in names if not any(map(str.isspace, name))), Path.cwd())
    return [name_of(path, root) for path in paths if path.is_file() and path.suffix != ".py"]


def packages_of(reach: Reach) -> list[str]:
    return [PACKAGE + name for name in sorted(reach.packages)]


class _Walk:
    """Values are kept apart and by name, as a function may change some itself, like a counter."""

    def __init__(self) -> None:
        self.reach = Reach(UserModules(), "")
        self.hasher = ValueHasher(self.reach)
        self.code: list[Any] = []
        self.values: dict[str, list[str]] = defaultdict(list)
        self.texts: list[str] = []
        self._seen: dict[int, object] = {}

    def add(self, name: str, value: Any) -> None:
        if id(value) in self._seen:
            return
        if (parts := self._parts(name, value)) is not None:
            self._seen[id(value)] = value
            for part in list(parts):
                self.add(*part)
        elif isinstance(value, types.ModuleType) or inspect.isroutine(value):
            self.code.append(value)
        else:
            self.values[name].append(self.hasher.digest(value))
            self.texts += [str(value)] if isinstance(value, str | Path) else []

    def _parts(self, name: str, value: Any) -> Iterator[tuple[str, Any]] | None:
        """None for what is hashed as a whole."""
        if isinstance(value, types.MethodType):
            return iter([(name, value.__func__), (name, value.__self__)])
        if isinstance(value, functools.partial):
            bound = dict(enumerate(value.args)) | value.keywords
            return iter([(name, value.func), (name, bound)])
        if isinstance(value, types.FunctionType) and is_users_file(value.__code__.co_filename):
            return self._function(value)
        if isinstance(value, type):
            parts = [*class_members(value), *((name, base) for base in value.__bases__)]
            return iter(parts) if _is_users(value.__module__) else None
        if type(value) is dict and 0 < len(value) <= _MOST_KEYS:
            return ((f"{name}[{key!r}]", each) for key, each in value.items())
        if type(value) in (list, tuple) and _holds_functions(value):  # as of constraints
            return ((f"{name}[{index}]", each) for index, each in enumerate(value))
        members = getattr(value, "__dict__", {})
        if "__wrapped__" in members and not isinstance(value, types.ModuleType):
            return iter([(name, members["__wrapped__"])])
        if members and _is_users(type(value).__module__):
            return iter([(name, type(value)), *((f"{name}.{k}", v) for k, v in members.items())])
        return None

    def _function(self, function: types.FunctionType) -> Iterator[tuple[str, Any]]:
        self.code.append(function.__code__)
        steps = list(instructions(function.__code__))
        self.texts += [
            s.argval for s in steps if s.opname == "LOAD_CONST" and type(s.argval) is str
        ]
        attributes = sorted({s.argval for s in steps if s.opname in ("LOAD_ATTR", "LOAD_METHOD")})
        code = function.__code__
        positional = reversed(code.co_varnames[: code.co_argcount])
        yield from zip(positional, reversed(function.__defaults__ or ()), strict=False)
        yield from (function.__kwdefaults__ or {}).items()
        yield from ((f"{function.__name__}.{k}", v) for k, v in vars(function).items())
        for name, value in function_reads(function, self.reach).items():
            if isinstance(value, types.ModuleType) and _is_users(value.__name__):
                used = (each for each in attributes if each in vars(value))
                yield from ((f"{name}.{each}", vars(value)[each]) for each in used)
            else:
                yield name, value


def _holds_functions(items: Any) -> bool:
    return len(items) <= _MOST_KEYS and any(
        callable(each) or (type(each) is tuple and _holds_functions(each)) for each in items
    )


def _is_users(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return module == "__main__" or bool(file and is_users_file(file))
