"""The files beside a program. It may open any of them, and nobody can see which."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from optlearn.base.evidence.states import name_of, stamp

MAX_ENTRIES = 50_000  # the nearest; half a second's work

# A folder that holds one of these is optlearn's results, or a Python environment.
_NOT_INPUTS = {"runs.sqlite", "pyvenv.cfg", "conda-meta"}
_HIDDEN = (".", "__pycache__", "~$")  # Excel has the last beside a workbook that is open


def neighbours(folders: Iterable[Path], root: Path, ours: Collection[Path]) -> dict[str, str]:
    """The stamp of each file in and below these folders, by name. `ours` are left out."""
    found: dict[str, str] = {}
    queue, left_out, seen = sorted(set(folders)), set(map(str, ours)), 0
    tops = set(queue)
    for folder in queue:
        entries = _entries(folder)
        if folder not in tops and any(entry.name in _NOT_INPUTS for entry in entries):
            continue
        prefix = f"{name_of(folder, root)}/".removeprefix("./")
        for entry in entries[: MAX_ENTRIES - seen]:
            if entry.name.startswith(_HIDDEN) or entry.path in left_out:
                continue
            if entry.is_dir(follow_symlinks=False):
                queue.append(Path(entry.path))
            else:
                found[prefix + entry.name] = stamp(entry.path)
        if (seen := seen + len(entries)) >= MAX_ENTRIES:
            break
    return found


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:  # what we may not read, the program may not
        return []
