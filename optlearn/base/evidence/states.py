"""The state of a file or of an installed package, under a name that can be stored and shared."""

import ast
import glob
import hashlib
import importlib.metadata
import importlib.util
import os
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from optlearn.base.code.statements import strip_docstrings
from optlearn.base.digest import digest

PACKAGE = "the package "
WORKING_FOLDER = "./"  # begins the name of a file that code opens by a relative path
MISSING = "missing"


def name_of(path: Path, root: Path) -> str:
    """It outlasts a move of the project, and does not tell whose home folder it is in."""
    path = root / path
    if path.anchor == root.anchor and (
        path.is_relative_to(root) or len(Path(os.path.commonpath([path, root])).parts) > 2
    ):
        return Path(os.path.relpath(path, root)).as_posix()
    if path.is_relative_to(Path.home()):
        return f"~/{path.relative_to(Path.home()).as_posix()}"
    return path.as_posix()


def path_of(name: str, root: Path) -> str:
    if name.startswith(PACKAGE):
        with suppress(ImportError, ValueError):
            if spec := importlib.util.find_spec(name.removeprefix(PACKAGE)):
                return spec.origin or next(iter(spec.submodule_search_locations or ()))
    if name.startswith((WORKING_FOLDER, "~/")):
        return str(Path(name).expanduser().absolute())
    return os.path.join(root, name)  # noqa: PTH118 - see `stamp`


def stamp(path: str | Path) -> str:
    """While it stays the same, so do the contents. `cp -p` keeps the mtime, but not the ctime."""
    try:
        facts = os.stat(path)  # noqa: PTH116 - a Path for each of 50,000 files would be slow
    except (OSError, ValueError):
        return MISSING
    return f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def stamp_of(name: str, root: Path) -> str:
    """Finding a package's distributions is slow, but one of its own name is quick to ask."""
    found = stamp(path_of(name, root))
    if name.startswith(PACKAGE):
        alike = importlib.metadata.distributions(name=name.removeprefix(PACKAGE))
        return " ".join([found, *(each.version for each in alike)])
    return found


def state_of(name: str, path: Path) -> str:
    """A name with a star stands for the list of the files that match it."""
    if name.startswith(PACKAGE):
        owners = _distributions().get(name.removeprefix(PACKAGE), [])
        return digest(sorted(map(importlib.metadata.version, owners)), state_of("", path))
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises at a name that is too long
        pattern = glob.escape(str(path)).replace("[*]", "*")
        matches = glob.glob(pattern) if "*" in path.name else []  # noqa: PTH207
        return digest(sorted(Path(each).name for each in matches)) if matches else MISSING
    if path.suffix == ".py":
        with suppress(SyntaxError, ValueError, RecursionError):
            return source_digest(path.read_bytes())
    return file_digest(path)


def source_digest(source: bytes) -> str:
    """Of Python code, without its comments and its layout."""
    interpreter = source.splitlines()[0].hex() if source.startswith(b"#!") else ""
    return digest(interpreter, ast.unparse(strip_docstrings(ast.parse(source))))


def file_digest(path: Path) -> str:
    return _digest_at(path, stamp(path))


@lru_cache(maxsize=64)
def _digest_at(path: Path, _stamp: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_distributions = cache(importlib.metadata.packages_distributions)
