"""An experiment's folder: one command at a time, and nothing in it is ever deleted."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from optlearn.core.errors import InputError
from optlearn.runner.kept_choices import CHOICES_FILE
from optlearn.runner.store import FILE_NAME

# A journal that a killed writer left belongs with its store.
_RESULTS = (
    *(FILE_NAME, f"{FILE_NAME}-journal"),
    *("runs.csv", "tables", "figures", "report.html", "export", "folds", ".written"),
    *("evaluations.csv", "best_points.csv", "paper.tex", ".report", CHOICES_FILE),
)


def experiment_folder(out: Path, name: str) -> Path:
    if name.strip(". ") == "" or any(character in name for character in "/\\\0"):
        raise InputError(f"'{name}' cannot name a folder: give a plain --name, and use --out")
    return out / name


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """The system holds the lock, so a killed command leaves none behind."""
    lock = filelock.FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"another optlearn command is running in {folder}: wait for it, or use another --name"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None
    try:
        yield
    finally:
        lock.release()


def set_aside(folder: Path) -> Path | None:
    """Move the results to earlier/1, earlier/2, ..., where they can still be reported."""
    present = [folder / name for name in _RESULTS if (folder / name).exists()]
    if not present:
        return None
    places = (folder / "earlier" / str(number) for number in itertools.count(1))
    place = next(place for place in places if not place.exists())
    place.mkdir(parents=True)
    for path in present:
        path.rename(place / path.name)
    return place
