"""Files that replace an earlier set of ours, in a folder where the user may keep others."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from optlearn.base.errors import InputError, first_few
from optlearn.base.files import replacing
from optlearn.base.safe_text import csv_text
from optlearn.store.written_files import Written, checksum, read_list, write_list

if TYPE_CHECKING:
    import pandas as pd

_MAX_NAMED = 5


class Output:
    """Collects the files. None reaches the disk until all are known to replace only ours."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.contents: dict[str, bytes] = {}
        self._keys: dict[str, str] = {}
        self._left: tuple[str, ...] = ()
        self._earlier = set(read_list(folder))

    def text(self, name: str, text: str) -> None:
        self.bytes(name, text.encode(errors="backslashreplace"))

    def csv(self, name: str, frame: "pd.DataFrame") -> None:
        self.text(name, csv_text(frame))

    def reuse(self, name: str, key: str) -> bool:
        """Takes the earlier file, if it was made from the same and has not been edited."""
        path = self.folder / name
        content = path.read_bytes() if path.is_file() else b""
        if is_same := Written(name, checksum(content), key) in self._earlier:
            self.bytes(name, content, key)
        return is_same

    def leave(self, prefix: str = "") -> None:
        """Keeps the earlier files whose names start so."""
        self._left += (prefix,)

    def bytes(self, name: str, content: bytes, key: str = "") -> None:
        """A `key` for what the content was made from lets a later use `reuse` the file."""
        self.contents[name], self._keys[name] = content, key

    def save(self) -> None:
        earlier = set(read_list(self.folder))  # another command may have written meanwhile
        new = {Written(n, checksum(content), self._keys[n]) for n, content in self.contents.items()}
        ours = {each.checksum for each in earlier | new} | {None}
        others = [name for name in self.contents if _checksum_at(self.folder / name) not in ours]
        if others:
            raise InputError(_refusal(self.folder, sorted(others)))
        write_list(self.folder, earlier | new)  # so that a kill leaves none of ours unlisted
        unused = {each for each in earlier if each.name not in self.contents}
        left = {each for each in unused if each.name.startswith(self._left)}
        for path in (self.folder / each.name for each in unused - left):
            if path.resolve().is_relative_to(self.folder.resolve()) and _checksum_at(path) in ours:
                path.unlink(missing_ok=True)
        for each in new:
            if _checksum_at(path := self.folder / each.name) != each.checksum:
                with replacing(path) as temporary:
                    temporary.write_bytes(self.contents[each.name])
        write_list(self.folder, new | left)


@contextmanager
def rewriting(folder: Path) -> Iterator[Output]:
    """On success, saves the files, and removes the unedited ones that only the last use wrote."""
    try:
        output = Output(folder)
        yield output
        output.save()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None


def _checksum_at(path: Path) -> str | None:
    if path.is_file():
        return checksum(path.read_bytes())
    return "not a file" if os.path.lexists(path) else None


def _refusal(folder: Path, names: list[str]) -> str:
    listing = first_few([str(folder / name) for name in names], _MAX_NAMED)
    return (
        f"optlearn would replace {listing}, which it did not write or which you have edited. "
        f"Rename or delete {'it' if len(names) == 1 else 'them'} and repeat the command: "
        "stored runs are kept"
    )
