"""The files that a command line names, with the modules that a Python script among them imports."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

# A name may follow an option, as in --mesh=a.msh, or stand in a line for `sh -c`.
_SEPARATORS = re.compile(r"""[\s=,;<>@|&()'"]+""")


def named_paths(words: Iterable[str], folder: Path) -> list[Path]:
    """Files and folders that exist. `python -m pack.sim` names a module."""
    found: dict[Path, None] = {}
    before = ""
    for word in words:
        for part in filter(None, dict.fromkeys([word, *_SEPARATORS.split(word)])):
            if before == "-m":
                found |= dict.fromkeys(_module_files([*part.split("."), "__main__"], folder))
            for name in (part, part[2:]) if part.startswith("-") else (part,):  # as in -imesh.dat
                if name and os.path.exists(folder / name):  # noqa: PTH110 - any text may come
                    found[Path(os.path.normpath(folder / name))] = None
            before = part
    return _with_imports(list(found), folder)


def _with_imports(paths: list[Path], folder: Path) -> list[Path]:
    searched = {folder, *(path.parent for path in paths if path.suffix == ".py")}
    for path in paths:
        for level, module in _imports(path) if path.suffix == ".py" else ():
            for top in path.parents[level - 1 : level] if level else searched:
                paths += [each for each in _module_files(module, top) if each not in paths]
    return paths


def _imports(script: Path) -> Iterator[tuple[int, list[str]]]:
    """Each module's path, after the number of dots before it."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(script.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = node.module.split(".") if node.module else []
                yield from ((node.level, [*package, alias.name]) for alias in node.names)


def _module_files(module: list[str], folder: Path) -> Iterator[Path]:
    for name in module:
        folder /= name
        yield from filter(os.path.isfile, [Path(f"{folder}.py"), folder / "__init__.py"])
