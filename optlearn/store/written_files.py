"""The list that a folder keeps of the files that optlearn wrote in it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import NamedTuple

from optlearn.base.files import replacing
from optlearn.store.finding import has_store

LIST_FILE = ".written"

_CHECKSUM_PREFIX = "sha256:"
# How to know the two files that earlier releases wrote and did not list.
_RUNS_HEADER = b"problem,dataset,model,error,function,sequence,space,dim,optimizer,run,"
_INDEX_TITLE = " · optlearn</title>".encode()
# A copy of a folder gives its files new times, in any order.
_COPYING_SECONDS = 60


class Written(NamedTuple):
    name: str
    checksum: str
    key: str = ""  # of what it was made from


def checksum(content: bytes) -> str:
    """The same after git has changed a file's line ends."""
    return _CHECKSUM_PREFIX + hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:32]


def read_list(folder: Path) -> list[Written]:
    """A name comes twice if a command was killed while it replaced that file."""
    path = folder / LIST_FILE
    lines = path.read_text("utf-8", "replace").splitlines() if path.exists() else []
    rows = [line.split("\t") for line in lines]
    # A folder may come from someone else, with a list that points out of it.
    rows = [row for row in rows if _is_inside(PurePath(row[0]))]
    if any(_CHECKSUM_PREFIX in line for line in lines):
        listed = [Written(*row[:3]) for row in rows if len(row) > 1]
    else:
        listed = _of_earlier_release(folder, [name for name, *_ in rows])
    index = folder / "index.html"
    is_listed = any(each.name == index.name for each in listed)
    if not is_listed and index.is_file() and _INDEX_TITLE in (page := index.read_bytes()):
        listed.append(Written(index.name, checksum(page)))
    return listed


def write_list(folder: Path, files: Iterable[Written]) -> None:
    with replacing(folder / LIST_FILE) as temporary:
        temporary.write_text("".join("\t".join(each) + "\n" for each in sorted(files)), "utf-8")


def _is_inside(name: PurePath) -> bool:
    return bool(name.parts) and not name.anchor and ".." not in name.parts


def _of_earlier_release(folder: Path, names: list[str]) -> list[Written]:
    """Its list has no checksums, so a file that is newer than the list counts as edited."""
    found = []
    for name in names:
        if (path := folder / name).is_file():
            age = path.stat().st_mtime - (folder / LIST_FILE).stat().st_mtime
            is_edited = age > _COPYING_SECONDS
            found.append(Written(name, "" if is_edited else checksum(path.read_bytes())))
    runs = folder / "runs.csv"
    is_results = runs.is_file() and (names or has_store(folder))
    if is_results and (table := runs.read_bytes()).startswith(_RUNS_HEADER):
        found.append(Written(runs.name, checksum(table)))
    return found
