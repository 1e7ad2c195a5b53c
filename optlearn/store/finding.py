"""Finding experiments' stores, and telling whether one has changed, without opening them."""

from pathlib import Path

from optlearn.base.digest import digest
from optlearn.base.errors import InputError

FILE_NAME = "runs.sqlite"
_HEADER_BYTES = 100  # SQLite counts every change in its header


def experiment_folders(path: Path) -> list[Path]:
    """An experiment's folder, or those directly inside a folder of them."""
    path = path.parent if path.name == FILE_NAME else path
    if not path.is_dir():
        raise InputError(f"there is no folder {path}")
    stores = list(path.glob(FILE_NAME)) or sorted(path.glob(f"*/{FILE_NAME}"))
    if not stores:
        raise InputError(f"there are no results in {path}: no {FILE_NAME} in it or its folders")
    return [store.parent for store in stores]


def has_store(folder: Path) -> bool:
    return (folder / FILE_NAME).exists()


def store_version(folder: Path) -> str:
    """A text that changes with the store, or "" if it cannot be read."""
    path = folder / FILE_NAME
    try:
        with path.open("rb") as file:
            header, status = file.read(_HEADER_BYTES), path.stat()
    except OSError:
        return ""
    return digest(header.hex(), status.st_size, status.st_mtime_ns)
