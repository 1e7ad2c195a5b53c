"""Reading a file within a limit, and writing one whole or not at all."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from optlearn.base.errors import InputError


def read_limited(path: Path, limit: int, name: str) -> bytes:
    """`name` stands for the file in messages. A pipe or a device has no size to ask for first."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{name} is over the limit of {limit // 2**20} MB")
    return content


def checked_output(
    path: Path, inputs: Iterable[Path], kind: str, is_of_kind: Callable[[Path], bool]
) -> Path:
    """Where to write a file that the user named: there, or where its link leads.

    A command cannot know every file that matters, such as the table behind a model. So it takes
    the place only of an empty file, or of one of the `kind` that it writes.
    """
    if path.is_file():
        if any(each.exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path} is one of the inputs, and would be lost: give another name")
        if path.stat().st_size and not is_of_kind(path):
            raise InputError(f"{path} is not {kind}, and would be lost: give another name")
        _refuse_read_only(path)
    return path if _is_stream(path) or not path.is_symlink() else Path(os.path.realpath(path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once it is whole, with its mode and owner.

    A link is refused, since a results folder from elsewhere could aim one at any file.
    `checked_output` follows those that the user names.
    """
    if _is_stream(path):
        yield path
        return
    if path.is_symlink():
        raise InputError(f"{path} is a link, and is left as it is: move it, or write elsewhere")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    former = path.stat() if path.exists() else None
    try:
        if former:
            _refuse_read_only(path)
            temporary.touch(0o600)  # the file may be private, and so is its draft
        yield temporary
        if former:
            _give_rights_of(former, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdout, /dev/null or a named pipe."""
    return path.is_char_device() or path.is_fifo()


def _refuse_read_only(path: Path) -> None:
    # Renaming over a file needs no right to it, and root has every right.
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{path} is read-only: make it writable, or write elsewhere")


def _give_rights_of(former: os.stat_result, path: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # a member may set the group, and only root the owner
            os.chown(path, -1, former.st_gid)
            os.chown(path, former.st_uid, -1)
    with suppress(OSError):  # some disks have no modes
        path.chmod(stat.S_IMODE(former.st_mode))
