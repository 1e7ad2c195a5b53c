"""The files that a program's results depend on."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from optlearn.base.errors import InputError
from optlearn.problems.command.arguments import Arguments

MAX_FILES = 10_000

_HIDDEN = (".", "__pycache__")
SCRIPTS = (".py", ".sh", ".r", ".jl", ".m", ".js", ".pl", ".rb", ".lua", ".tcl")


def find_files(folder: Path, listed: Sequence[str], arguments: Arguments) -> list[str]:
    """Those listed, with folders and patterns opened, and the script that the command names."""
    found: set[str] = set()
    for entry in [*listed, *_scripts(folder, arguments)]:
        pattern = glob.escape(entry) if (folder / entry).exists() else entry
        matches = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - may be absolute
        if not matches:
            raise InputError(f"there is no file '{entry}' in {folder}")
        for name in (name for match in matches for name in files_in(folder, Path(match))):
            found.add(name)
            if len(found) > MAX_FILES:
                raise InputError(f"'files' names over {MAX_FILES:,} files")
    return sorted(found)


def _scripts(folder: Path, arguments: Arguments) -> Iterator[str]:
    program, *rest = arguments.words
    if Path(program).name != program and not Path(program).is_absolute():
        yield from [program] if (folder / program).is_file() else []
    # Only the first argument is surely read, and not written.
    for word in rest[:1]:
        is_script = word.lower().endswith(SCRIPTS) and not word.startswith("-")
        if is_script and arguments.is_fixed(word) and not Path(word).is_absolute():
            yield word


def files_in(folder: Path, name: Path) -> Iterator[str]:
    if not (folder / name).is_dir():
        yield name.as_posix()
    for place, folders, files in os.walk(folder / name):
        folders[:] = [each for each in folders if not each.startswith(_HIDDEN)]
        prefix = f"{(name / Path(place).relative_to(folder / name)).as_posix()}/".removeprefix("./")
        yield from (prefix + each for each in files if not each.startswith(_HIDDEN))
