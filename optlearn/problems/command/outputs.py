"""A program's outputs by name: from its last line, or wherever patterns find them."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from optlearn.base.errors import InputError
from optlearn.base.settings import check_settings, settings_of
from optlearn.core.goal import LONE_OUTPUT, Unreadable, read_number

MAX_LINE_BYTES = 2**20
MAX_SEARCHED_BYTES = 4 * 2**20  # the end of a text, as a user's pattern may be slow

_SHOWN_BYTES, _SHOWN_FILES = 1000, 20
_STRING_OR_WORD = re.compile(r'"(?:\\.|[^"\\])*"?|[^\s,:{}\[\]"]+')


def last_line(stream: IO[bytes]) -> str:
    line = _tail(stream, 2 * MAX_LINE_BYTES).strip().rpartition("\n")[2].strip()
    if len(line.encode()) > MAX_LINE_BYTES:
        raise Unreadable(f"its last line is over {MAX_LINE_BYTES >> 20} MB")
    return line


def read_line(line: str, objective: str | None) -> dict[str, Any]:
    if not line:
        raise Unreadable("it printed nothing")
    try:
        if line.startswith("{"):
            return json.loads(_STRING_OR_WORD.sub(_as_json, line))
        return {objective or LONE_OUTPUT: read_number(line)}
    except (ValueError, RecursionError):
        raise Unreadable(
            f"its last line is neither a number nor a JSON object: {line[:200]!r}"
        ) from None


@dataclass(frozen=True)
class Pattern:
    """Where one output stands: in what the program prints, or in a file of the call's folder."""

    pattern: str
    file: str | None = None

    @classmethod
    def read(cls, name: str, given: Any) -> "Pattern":
        owner = f"the output '{name}'"
        given = given if isinstance(given, Mapping) else {"pattern": given}
        settings = check_settings(settings_of(cls), given, owner)
        if not settings.get("pattern"):
            raise InputError(rf"{owner} needs a pattern, as in '{name}\s*=\s*(\S+)'")
        try:
            groups = re.compile(settings["pattern"]).groups
        except re.error as error:
            raise InputError(f"{owner} has a bad regular expression: {error}") from None
        if groups > 1:
            raise InputError(
                f"{owner} has {groups} groups in brackets. Write the others as (?:...)"
            )
        if file := settings.get("file"):
            settings["file"] = file = file.removeprefix("{dir}/")
            if Path(file).is_absolute() or ".." in Path(file).parts:
                raise InputError(f"{owner} must be in a file of {{dir}}, which calls do not share")
        return cls(**settings)

    def find(self, printed: Sequence[IO[bytes]], folder: Path) -> float | str:
        """The last match, as earlier ones are often a solver's steps."""
        if not self.file:
            return self._find_in(printed, "what it printed")
        if not (folder / self.file).is_file():
            names = ", ".join(sorted(each.name for each in folder.glob("*"))[:_SHOWN_FILES])
            raise Unreadable(f"it wrote no {self.file} in {{dir}}, which has {names or 'nothing'}")
        with (folder / self.file).open("rb") as file:
            return self._find_in([file], self.file)

    def _find_in(self, streams: Sequence[IO[bytes]], place: str) -> float | str:
        for stream in streams:
            if matches := re.findall(self.pattern, _whole_lines(stream), re.MULTILINE):
                with suppress(ValueError):
                    return read_number(matches[-1])
                return matches[-1][:_SHOWN_BYTES]
        if size_of(streams[0]) > MAX_SEARCHED_BYTES:
            place = f"the last {MAX_SEARCHED_BYTES >> 20} MB of {place}"
        shown = ending(streams[0], _SHOWN_BYTES)
        end = f"ends:\n{shown}" if shown else "is empty"
        raise Unreadable(f"its pattern matches nothing in {place}, which {end}")


def size_of(stream: IO[bytes]) -> int:
    return os.fstat(stream.fileno()).st_size


def ending(stream: IO[bytes], size: int) -> str:
    """From the start of a word, since half a path would not be known for one, and be published."""
    text = _tail(stream, size).strip()
    return re.sub(r"^\S*\s+", "", text) if size_of(stream) > size else text


def _whole_lines(stream: IO[bytes]) -> str:
    text = _tail(stream, MAX_SEARCHED_BYTES)
    return text.partition("\n")[2] if size_of(stream) > MAX_SEARCHED_BYTES else text


def _tail(stream: IO[bytes], size: int) -> str:
    stream.seek(max(0, size_of(stream) - size))
    text = stream.read(size).decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _as_json(match: re.Match[str]) -> str:
    """Other languages print numbers that JSON does not allow: .5, +1, 007, 1.5D+03, nan."""
    word = match[0]
    if not word.strip("*"):  # Fortran's mark for a number that is too wide for its format
        return "NaN"
    for read in (int, read_number):
        with suppress(ValueError):
            return json.dumps(read(word))
    return word
