"""Reading files within a limit, and writing them whole, with users' text kept as text."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optlearn.core.errors import InputError
from optlearn.core.seeds import digest

if TYPE_CHECKING:
    import pandas as pd

_MAX_STEM = 80
# A lone sign is a significance mark, and no spreadsheet computes it.
_FORMULA = re.compile(r"(?![-+]?[\d.]+(e[-+]?\d+)?$)\s*[=+\-@].", re.DOTALL)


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


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    """Full precision, and an apostrophe before text that a spreadsheet would run as a formula."""
    safe = frame.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        column = safe[name].astype(object)
        risky = {text: _as_text(text) for text in column.unique() if _as_text(text) is not text}
        if risky:
            safe[name] = column.replace(risky)
    with replacing(path) as temporary:
        safe.to_csv(temporary, index=False, encoding="utf-8", lineterminator="\n")


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def file_stem(label: str) -> str:
    """A portable file name. A label that had to change gets a hash, so no two share a name."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", label).strip("-")[:_MAX_STEM]
    return stem if stem and stem == label else f"{stem}-{digest(label)[:6]}".lstrip("-")
