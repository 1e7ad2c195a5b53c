"""Reading a file within a limit, and writing one whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from optlearn.core.errors import InputError


def read_limited(path: Path, limit: int, subject: str) -> bytes:
    """`subject` names the file in messages. A pipe or a device has no size to ask for first."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {subject}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{subject} is over the limit of {limit // 2**20} MB")
    return content


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def __getattr__(name: str) -> Any:
    if name not in ("file_stem", "write_csv"):
        raise AttributeError(name)
    from optlearn.core import safe_text

    return getattr(safe_text, name)
