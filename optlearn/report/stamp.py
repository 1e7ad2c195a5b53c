"""What a folder's report was made from, so that an unchanged one is not made again.

It loads neither pandas nor matplotlib, which take longer than all the rest.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from optlearn.base.digest import digest
from optlearn.base.files import replacing
from optlearn.base.version import __version__

_FILE_NAME = ".report"


@dataclass(frozen=True)
class Report:
    name: str
    folder: Path
    scope: str  # how many runs, problems and optimizers
    headline: str  # the answer in a line
    notes: list[str]
    verdicts: list[str]
    findings: str  # for the terminal
    planned: int
    failed: int
    files: list[str]  # within the folder

    @property
    def page(self) -> Path:
        return self.folder / "report.html"

    @property
    def summary(self) -> str:
        folders = dict.fromkeys(f"{Path(name).parent}/" for name in self.files if "/" in name)
        place = f"Report: {self.page} (beside it: {', '.join(['runs.csv', *folders])})"
        return "\n\n".join(filter(None, [self.findings, place]))


def file_state(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns}"


@cache
def code_version() -> str:
    package = Path(__file__).parents[1]
    folders = [package / "report", package / "store"]
    paths = [path for folder in folders for path in sorted(folder.rglob("*.*"))]
    return digest(__version__, [file_state(path) for path in paths if path.suffix != ".pyc"])


def remember(folder: Path, origin: str, files: Sequence[str], said: Any) -> None:
    """`said` is what to tell the user of these files next time, as JSON can hold it."""
    record = {"key": _key(folder, origin, files), "files": files, "said": said}
    with replacing(folder / _FILE_NAME) as temporary:
        temporary.write_text(json.dumps(record, default=str), "utf-8")


def recall(folder: Path, origin: str) -> Any:
    """What was said, if the files have this origin and none has been touched. Otherwise None."""
    try:
        record = json.loads((folder / _FILE_NAME).read_bytes())
        return record["said"] if record["key"] == _key(folder, origin, record["files"]) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _key(folder: Path, origin: str, files: Iterable[str]) -> str:
    title = folder.resolve().name
    return digest(origin, code_version(), title, [file_state(folder / name) for name in files])
