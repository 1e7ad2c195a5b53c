"""Users' text stays text in a spreadsheet and in a file's name."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optlearn.base.digest import digest
from optlearn.base.files import replacing

if TYPE_CHECKING:
    import pandas as pd

_MAX_STEM = 80
# A lone sign is a significance mark, and no spreadsheet computes it.
_FORMULA = re.compile(r"(?![-+]?[\d.]+(e[-+]?\d+)?$)\s*[=+\-@].", re.DOTALL)


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(csv_text(frame).encode())


def csv_text(frame: "pd.DataFrame") -> str:
    """Full precision, and an apostrophe before text that a spreadsheet would run as a formula."""
    safe = frame.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        column = safe[name].astype(object)
        risky = {text: _as_text(text) for text in column.unique() if _as_text(text) is not text}
        if risky:
            safe[name] = column.replace(risky)
    return safe.to_csv(index=False, lineterminator="\n")


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def file_stem(label: str, allow_underscore: bool = True) -> str:
    """A portable file name. A label that had to change gets a hash, so no two share a name."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", label).strip("-")[:_MAX_STEM]
    if not allow_underscore:
        stem = stem.replace("_", "-")
    return stem if stem and stem == label else f"{stem}-{digest(label)[:6]}".lstrip("-")
