"""The user's own modules, as their text: all that is neither Python's nor an installed package."""

import hashlib
import sys
import sysconfig
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path

from optlearn.base.code.statements import Statement, read_statements

_NOT_THE_USERS = [
    *(Path(sysconfig.get_path(kind)).resolve() for kind in ("stdlib", "platstdlib")),
    Path(sys.modules["optlearn"].__path__[0]).resolve(),
]


@dataclass(eq=False)
class UserModule:
    name: str
    path: Path | None = None  # None for a package without an __init__.py
    statements: list[Statement] = field(default_factory=list)
    # The checksum of a file that is not read by statement, such as a compiled extension.
    opaque: str | None = None

    def __post_init__(self) -> None:
        self.binders: dict[str, list[Statement]] = {}
        for statement in self.statements:
            for name in statement.binds:
                self.binders.setdefault(name, []).append(statement)


class UserModules:
    """Finds modules without importing them."""

    def __init__(self) -> None:
        self._listed: dict[str, tuple[Path, bytes]] = {}
        self._found: dict[str, UserModule | None] = {}

    def add_listed(self, name: str, path: Path, source: bytes) -> None:
        """A plug-in is the user's wherever it lies, and its text is what workers are sent."""
        self._listed[name] = path, source
        self._found.clear()

    def find(self, name: str) -> UserModule | None:
        if name not in self._found:
            self._found[name] = self._read(name) if self._is_users(name) else None
        return self._found[name]

    def statement_at(self, file: str, line: int) -> Statement | None:
        for module in self._found.values():
            for each in module.statements if module and str(module.path) == file else ():
                if not each.is_import and each.node.lineno <= line <= (each.node.end_lineno or 0):
                    return each
        return None

    def _is_users(self, name: str) -> bool:
        if name in self._listed:
            return True
        if name.partition(".")[0] in ("optlearn", "__main__"):
            return False
        file, folders = _locate(name)
        return any(map(is_users_file, [file] if file else folders))

    def _read(self, name: str) -> UserModule:
        file, folders = _locate(name)
        if name in self._listed:
            path, source = self._listed[name]
        elif file and Path(file).is_file():
            path, source = Path(file), Path(file).read_bytes()
        else:
            return UserModule(name)
        package = name if folders else name.rpartition(".")[0]
        try:
            return UserModule(name, path, read_statements(source, package, self._is_users))
        except (SyntaxError, ValueError, RecursionError):
            return UserModule(name, path, opaque=hashlib.sha256(source).hexdigest())


def is_installed(name: str) -> bool:
    return any(_locate(name))


def _locate(name: str) -> tuple[str | None, list[str]]:
    """A module's file, and its folders if it is a package."""
    if module := sys.modules.get(name):
        return vars(module).get("__file__"), list(vars(module).get("__path__", ()))
    parent, _, child = name.rpartition(".")
    spec = PathFinder.find_spec(child, _locate(parent)[1] if parent else None)
    return (spec.origin, list(spec.submodule_search_locations or ())) if spec else (None, [])


@lru_cache(maxsize=4096)
def is_users_file(file: str) -> bool:
    path = Path(file)
    if file.startswith("<frozen") or {"site-packages", "dist-packages"} & set(path.parts):
        return False
    return not any(map(path.resolve().is_relative_to, _NOT_THE_USERS))
