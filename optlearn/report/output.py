"""Files that replace an earlier set of ours, in a folder where the user may keep others."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from optlearn.core.files import replacing, write_csv

_MANIFEST = ".written"


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.written: list[str] = []

    def text(self, name: str, text: str) -> None:
        self.bytes(name, text.encode())

    def bytes(self, name: str, content: bytes) -> None:
        with replacing(self.folder / name) as temporary:
            temporary.write_bytes(content)
        self.written.append(name)

    def csv(self, name: str, frame: pd.DataFrame) -> None:
        write_csv(frame, self.folder / name)
        self.written.append(name)


@contextmanager
def rewriting(folder: Path) -> Iterator[Output]:
    """On success, removes the files that the last use wrote and this one did not."""
    manifest = folder / _MANIFEST
    earlier = set(manifest.read_text("utf-8").splitlines()) if manifest.exists() else set()
    output = Output(folder)
    try:
        yield output
        for name in earlier.difference(output.written):
            # A folder may come from someone else, with a list that points out of it.
            if (folder / name).resolve().is_relative_to(folder.resolve()):
                (folder / name).unlink(missing_ok=True)
        earlier = set()
    finally:
        if names := earlier.union(output.written):
            output.text(_MANIFEST, "\n".join(sorted(names)))
