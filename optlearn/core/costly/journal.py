"""The calls that have been paid for. Runs are seeded, so resuming one is replaying its calls."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from optlearn.core.errors import InputError

Status = Literal["ok", "failed", "timeout"]


class Call(NamedTuple):
    number: int  # its place among the evaluations of the run that made it, from 1
    design: str  # JSON, so that equal designs are equal texts
    status: Status
    outputs: dict[str, Any]
    seconds: float
    message: str  # why it failed
    value: float | None  # in the user's sign
    violation: float | None


class Progress(NamedTuple):
    evaluations: int
    failed: int
    # Of the best so far: its violation and its value, which is minimised.
    standing: tuple[float, float]


class Journal:
    """Where one run keeps its calls. This one keeps nothing."""

    def read(self) -> list[Call]:
        """The calls that the run may use."""
        return []

    def write(self, calls: Sequence[Call]) -> list[Call]:
        """Returns once they are on disk, with any that other runs have made meanwhile."""
        return []

    def give_up(self) -> None:
        """No call has succeeded. The cause may be mended, so the failures are not to be reused."""

    def show(self, progress: Progress) -> None:
        pass


class FileJournal(Journal):
    """A line of JSON for each call, for runs outside an experiment."""

    _GAVE_UP = "gave up"

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> list[Call]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch()
        *lines, unfinished = self._path.read_bytes().split(b"\n")
        calls: list[Call] = []
        try:
            for entry in map(json.loads, filter(bytes.strip, lines)):
                if entry == self._GAVE_UP:
                    while calls and calls[-1].status != "ok":
                        calls.pop()
                else:
                    calls.append(Call(**entry | {"design": json.dumps(entry["design"])}))
            if not lines and not b'{"number"'.startswith(unfinished[:9]):
                raise ValueError
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{self._path} is not a journal, and is left untouched") from None
        if unfinished:  # a kill came in the middle of a line
            os.truncate(self._path, self._path.stat().st_size - len(unfinished))
        return calls

    def write(self, calls: Sequence[Call]) -> list[Call]:
        self._append([call._asdict() | {"design": json.loads(call.design)} for call in calls])
        return []

    def give_up(self) -> None:
        self._append([self._GAVE_UP])

    def _append(self, entries: Sequence[object]) -> None:
        with self._path.open("ab") as file:
            file.writelines(json.dumps(entry).encode() + b"\n" for entry in entries)
            file.flush()
            os.fsync(file.fileno())
