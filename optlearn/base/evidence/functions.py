"""What a live function rests on: the code that it can reach, and the values which that reads."""

import functools
import inspect
import io
import os
import re
import sys
import tempfile
import time
import types
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from dis import Instruction
from itertools import pairwise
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
_ATTRIBUTE_STEPS = ("LOAD_ATTR", "LOAD_METHOD")
_NAME_STEPS = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME")
_ENVIRONMENT = VALUE + "the environment"
_TEMPORARY = re.compile(r"[\\/]tmp\w{8}\b")  # as `tempfile` names them
_A_WEEK = 7 * 24 * 3600
_FIRST_TICK = time.perf_counter() - 60  # a script may start its clock before it imports us


def inputs_of(functions: Mapping[str, Any], root: Path) -> Inputs:
    """`functions` are by their role. Files that their texts name count, whoever opens them."""
    walk = _Walk()
    for role, function in functions.items():
        walk.code.append(role)
        walk.add(role, function)
    facts = {VALUE + name: digest(states) for name, states in walk.values.items()}
    facts[CODE] = digest(list(map(walk.hasher.digest, walk.code)), walk.reach.finish(None))
    named = walk.hasher.texts if walk.attributes & {"environ", "getenv"} else ()
    variables = {name: value for name, value in os.environ.items() if name in named}
    facts[_ENVIRONMENT] = digest(sorted(variables.items()), "argv" in walk.attributes and sys.argv)
    files = files_named([*walk.texts, *walk.reach.texts()], root)
    return Inputs(
        root=root,
        facts=facts,
        files=[*files, *packages_of(walk.reach)],
        # A script's settings name its outputs as well as its inputs.
        watched=[root / name for name in files_named([*walk.hasher.texts], root)],
        passing=walk.passing,
        is_partial=walk.is_partial or not all(map(_holds_no_input, walk.hasher.opaque)),
    )


def files_named(texts: list[str], root: Path) -> list[str]:
    """For a library that opens them in compiled code, as HDF5 does, unseen by Python."""
    names = [text for text in set(texts) if "." in text and len(text) < _LONGEST_NAME]
    names = [name for name in names if not name.endswith(".py")]  # or their imports are followed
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
        self.attributes: set[str] = set()
        self.passing = [_ENVIRONMENT]
        self.is_partial = False
        self._seen: dict[int, object] = {}

    def add(self, name: str, value: Any) -> None:
        if id(value) in self._seen:
            return
        if _is_of_this_process(value):
            self.passing.append(VALUE + name)
        if len(name) < _LONGEST_NAME and (parts := self._parts(name, value)) is not None:
            self._seen[id(value)] = value
            for part in list(parts):
                self.add(*part)
        elif isinstance(value, types.ModuleType) or inspect.isroutine(value):
            self.code.append(value)
        else:
            try:
                self.values[name].append(self.hasher.digest(value))
            except RecursionError:  # as in a mesh whose nodes know their neighbours
                self.is_partial = True
            if isinstance(value, str | Path) and name.isidentifier():
                self.texts.append(str(value))

    def _parts(self, name: str, value: Any) -> Iterator[tuple[str, Any]] | None:
        """None for what is hashed as a whole."""
        if isinstance(value, types.MethodType):
            return iter([(name, value.__func__), (name, value.__self__)])
        if isinstance(value, types.BuiltinMethodType) and not inspect.ismodule(value.__self__):
            self.code.append(value.__name__)
            return iter([(name, value.__self__)])
        if isinstance(value, functools.partial):
            bound = dict(enumerate(value.args)) | value.keywords
            return iter([(name, value.func), (name, bound)])
        if isinstance(value, types.FunctionType) and is_users_file(value.__code__.co_filename):
            return self._function(value)
        if isinstance(value, type):
            parts = [*class_members(value), *((name, base) for base in value.__bases__)]
            return iter(parts) if _is_users(value.__module__) else None
        if type(value) is dict and len(value) <= _MOST_KEYS and {*map(type, value)} <= {str, int}:
            return iter([(name, [*value]), *((f"{name}[{k!r}]", v) for k, v in value.items())])
        if type(value) in (list, tuple) and _holds_functions(value):  # as of constraints
            return ((f"{name}[{index}]", each) for index, each in enumerate(value))
        members = getattr(value, "__dict__", {})
        if members and _is_users(type(value).__module__):
            own = {f"{name}.{k}": v for k, v in members.items() if k != "__doc__"}
            contents = [*value.items()] if isinstance(value, dict) else []
            return iter([(name, type(value)), (name, [sorted(own), contents]), *own.items()])
        if "__wrapped__" in members and not isinstance(value, types.ModuleType):
            # Nobody saw which files were read to fill a cache.
            self.is_partial |= hasattr(value, "cache_info") and value.cache_info().currsize > 0
            return iter([(name, members["__wrapped__"])])
        return None

    def _function(self, function: types.FunctionType) -> Iterator[tuple[str, Any]]:
        self.code.append(function.__code__)
        steps = list(instructions(function.__code__))
        self.texts += [
            s.argval for s in steps if s.opname == "LOAD_CONST" and type(s.argval) is str
        ]
        attributes = sorted({s.argval for s in steps if s.opname in _ATTRIBUTE_STEPS})
        passed_on = [s.argval for s, then in pairwise(steps) if then.opname not in _ATTRIBUTE_STEPS]
        self.attributes.update(attributes)
        code = function.__code__
        positional = reversed(code.co_varnames[: code.co_argcount])
        yield from zip(positional, reversed(function.__defaults__ or ()), strict=False)
        yield from (function.__kwdefaults__ or {}).items()
        yield from ((f"{function.__name__}.{k}", v) for k, v in vars(function).items())
        for name, value in function_reads(function, self.reach).items():
            if isinstance(value, types.ModuleType) and _is_users(value.__name__):
                used = (each for each in attributes if each in vars(value))
                yield from ((f"{name}.{each}", vars(value)[each]) for each in used)
                if name in passed_on:
                    yield name, value
            else:
                yield from (_fields_read(name, value, steps) or {name: value}).items()


def _fields_read(name: str, value: Any, steps: list[Instruction]) -> dict[str, Any] | None:
    """Where code reads only `args.load` or `CONFIG["load"]`, the budget beside it may change."""
    fields, members = {}, {} if inspect.ismodule(value) else getattr(value, "__dict__", {})
    for step, then, last in zip(steps, steps[1:], [*steps[2:], steps[-1]], strict=False):
        if step.opname not in _NAME_STEPS or step.argval != name:
            continue
        if then.opname == "LOAD_ATTR" and not callable(value) and then.argval in members:
            fields[f"{name}.{then.argval}"] = members[then.argval]
        elif (then.opname, last.opname, type(value)) == ("LOAD_CONST", "BINARY_SUBSCR", dict):
            fields[f"{name}[{then.argval!r}]"] = value.get(then.argval)
        else:
            return None
    return fields


def _is_of_this_process(value: Any) -> bool:
    """A script's starting time and its temporary folder differ in each run, mostly harmlessly."""
    if type(value) is datetime and value.microsecond:
        value = value.timestamp()
    if type(value) is float and value != round(value, 4):
        return 0 <= time.time() - value < _A_WEEK or _FIRST_TICK < value <= time.perf_counter()
    if isinstance(value, str | Path):
        return bool(_TEMPORARY.search(str(value)))
    return isinstance(value, tempfile.TemporaryDirectory)


def _holds_no_input(value: Any) -> bool:
    """A log or a lock."""
    if isinstance(value, io.IOBase):
        return value.closed or not value.readable()
    return type(value).__module__ in ("_thread", "_csv")


def _holds_functions(items: Any) -> bool:
    return len(items) <= _MOST_KEYS and any(
        callable(each) or (type(each) is tuple and _holds_functions(each)) for each in items
    )


def _is_users(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return module == "__main__" or bool(file and is_users_file(file))
