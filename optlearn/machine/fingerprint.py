"""A digest of all that a kernel's machine code can depend on.

numba freezes the globals that a kernel reads and copies in the functions that it calls, yet keys
its cache by the defining file alone. Here the names are followed. A function counts with its whole
file, a constant by its value, and a named tuple by its fields, wherever they were imported from.
"""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

_LIBRARIES = {"numba": numba, "llvmlite": llvmlite, "numpy": np}
_DIGITS = 12


def fingerprint(*values: Any) -> str:
    digest = hashlib.sha256()
    for fact in _facts(values, seen={}):
        digest.update(f"{fact}\0".encode(errors="backslashreplace"))
    return digest.hexdigest()[:_DIGITS]


def code_fingerprint(function: FunctionType) -> str:
    """Of a function and all that it reaches, less the values that it closes over."""
    return fingerprint(_TOOLCHAIN, _code_and_globals(function))


def closed_over(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


@cache
def file_fingerprint(path: str) -> str:
    with suppress(OSError):  # a function typed at a prompt has only its bytecode
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:_DIGITS]
    return ""


def _facts(value: Any, seen: dict[int, int]) -> Iterator[Any]:
    """Things that print alike in every process, and differently if the value differs."""
    yield type(value).__qualname__
    if isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _facts(item, seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, Mapping) or callable(value) or isinstance(value, CodeType):
        if id(value) in seen:
            yield seen[id(value)]
        else:
            seen[id(value)] = len(seen)
            yield from _facts(_contents(value), seen)
    else:
        yield repr(value)  # if this shows an address, each process compiles afresh


def _contents(value: Any) -> Any:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames
    if isinstance(value, numba.types.Type):  # its name leaves out a named tuple's fields
        inner = (getattr(value, name, None) for name in ("fields", "types", "contents"))
        return str(value), *inner
    if hasattr(value, "__wrapped__") and not _is_foreign(value):  # jitted, or an intrinsic
        return value.__wrapped__, getattr(value, "targetoptions", None)
    if isinstance(value, FunctionType) and not _is_foreign(value):
        return _code_and_globals(value), closed_over(value), getattr(value, "targetoptions", None)
    if isinstance(value, type) and issubclass(value, Enum):
        return list(value)
    if isinstance(value, type) and issubclass(value, tuple):
        return getattr(value, "_fields", None), list(getattr(value, "_field_defaults", {}).items())
    return getattr(value, "__module__", None), getattr(value, "__name__", None) or repr(value)


def _code_and_globals(function: FunctionType) -> list[Any]:
    code = function.__code__
    names = sorted(set(_names_in(code)))
    read = list(_look_up(names, function.__globals__, visited=set()))
    # The bytecode counts too, as the file may have changed since it was imported.
    return [file_fingerprint(code.co_filename), code, function.__defaults__, read]


def _names_in(code: CodeType) -> Iterator[str]:
    """Of globals and of attributes."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _look_up(names: list[str], scope: Mapping[str, Any], visited: set[int]) -> Iterator[Any]:
    for name in filter(scope.__contains__, names):
        value = scope[name]
        yield name, value
        if isinstance(value, ModuleType) and not _is_foreign(value) and id(value) not in visited:
            visited.add(id(value))
            yield from _look_up(names, vars(value), visited)


def _is_foreign(value: Any) -> bool:
    """Whether a version number vouches for it."""
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    package = (module or "").partition(".")[0]
    return package in _LIBRARIES or package in sys.stdlib_module_names


# This package teaches numba types and operators, which no name in a kernel leads to.
_TOOLCHAIN = (
    [library.__version__ for library in _LIBRARIES.values()],
    [file_fingerprint(str(path)) for path in sorted(Path(__file__).parent.glob("*.py"))],
)
