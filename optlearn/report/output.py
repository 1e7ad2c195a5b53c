"""Files that replace an earlier set of ours, in a folder where the user may keep others."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from optlearn.core.errors import InputError
from optlearn.core.files import replacing
from optlearn.core.safe_text import write_csv
from optlearn.report.stamp import file_state

if TYPE_CHECKING:
    import pandas as pd

# A line for each file: its name, and after a tab what it was made from.
_MANIFEST = ".written"


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.written: dict[str, str] = {}
        manifest = folder / _MANIFEST
        lines = manifest.read_text("utf-8", "replace").splitlines() if manifest.exists() else []
        self.earlier = {name: origin for name, _, origin in (x.partition("\t") for x in lines)}

    def text(self, name: str, text: str) -> None:
        self.bytes(name, text.encode(errors="backslashreplace"))

    def bytes(self, name: str, content: bytes, key: str = "") -> None:
        """A `key` for what the content was made from lets a later use `reuse` the file."""
        with replacing(self.folder / name) as temporary:
            temporary.write_bytes(content)
        self.written[name] = key and self._origin(name, key)

    def csv(self, name: str, frame: "pd.DataFrame") -> None:
        write_csv(frame, self.folder / name)
        self.written[name] = ""

    def reuse(self, name: str, key: str) -> bool:
        """Keeps the earlier file, if it was made from the same and has not been touched."""
        if self.earlier.get(name) != self._origin(name, key):
            return False
        self.written[name] = self.earlier[name]
        return True

    def leave(self, subfolder: str) -> None:
        """Keeps the earlier files there, whatever they hold."""
        self.written |= {n: o for n, o in self.earlier.items() if n.startswith(f"{subfolder}/")}

    def _origin(self, name: str, key: str) -> str:
        return f"{key} {file_state(self.folder / name)}"


@contextmanager
def rewriting(folder: Path) -> Iterator[Output]:
    """On success, removes the files that the last use wrote and this one did not."""
    try:
        output = Output(folder)
        try:
            yield output
            for name in output.earlier.keys() - output.written.keys():
                # A folder may come from someone else, with a list that points out of it.
                if name and (folder / name).resolve().is_relative_to(folder.resolve()):
                    (folder / name).unlink(missing_ok=True)
            output.earlier = {}
        finally:
            if files := sorted((output.earlier | output.written).items()):
                output.text(_MANIFEST, "\n".join("\t".join(each).rstrip() for each in files))
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None
