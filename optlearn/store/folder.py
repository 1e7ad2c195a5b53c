"""An experiment's folder: one command at a time, and nothing in it is ever deleted."""

import errno
import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from optlearn.base.errors import InputError
from optlearn.store.database import FILE_NAME
from optlearn.store.kept_choices import CHOICES_FILE
from optlearn.store.written_files import LIST_FILE, read_list

# A journal that a killed writer left belongs with its store.
_RECORDS = (FILE_NAME, f"{FILE_NAME}-journal", CHOICES_FILE)
_STAMP = ".report"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def experiment_folder(out: Path, name: str) -> Path:
    if name.strip(". ") == "" or any(character in name for character in "/\\\0"):
        raise InputError(f"'{name}' cannot name a folder: give a plain --name, and use --out")
    return out / name


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """The system holds the lock, so a killed command leaves none behind."""
    lock = filelock.FileLock(folder / ".lock", timeout=0, fallback_to_soft=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"another optlearn command is running in {folder}: wait for it, or use another --name"
        ) from None
    except OSError as error:
        if error.errno in _NO_LOCKS:
            raise InputError(
                f"the disk of {folder} has no working file locks ({error.strerror}), without which "
                "two commands could damage the store: give --out a folder on another disk"
            ) from None
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None
    try:
        yield
    finally:
        lock.release()


def set_aside(folder: Path) -> Path | None:
    """Move the results to earlier/1, earlier/2, ..., where they can still be reported."""
    paths = {folder / name for name in _RECORDS}
    for part in (folder, folder / "folds", *folder.glob("export/*/")):
        names = [LIST_FILE, _STAMP, *(each.name for each in read_list(part))]
        paths |= {part / name for name in names}
    if not (present := [path for path in paths if path.is_file()]):
        return None
    places = (folder / "earlier" / str(number) for number in itertools.count(1))
    place = next(place for place in places if not place.exists())
    for path in present:
        moved = place / path.relative_to(folder)
        moved.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, moved)
    return place
