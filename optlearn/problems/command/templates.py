"""A program's input files, with `{name}` where a variable's value goes."""

import codecs
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from optlearn.base.errors import InputError
from optlearn.problems.command.files import files_in

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Template(NamedTuple):
    source: str  # from the program's folder
    text: str
    codec: tuple[str, str]  # an encoding and a handler of errors that give every byte back
    mode: int

    @classmethod
    def read(cls, folder: Path, source: str) -> "Template":
        content = (folder / source).read_bytes()
        codec = "utf-8", "surrogateescape"
        if content[:2] in _WIDE and len(content) % 2 == 0:
            codec = _WIDE[content[:2]], "surrogatepass"
        return cls(source, content.decode(*codec), codec, (folder / source).stat().st_mode)

    def write(self, path: Path, fill: Callable[[str], str]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(fill(self.text).encode(*self.codec))
        path.chmod(self.mode & 0o777 | 0o600)


def read_templates(folder: Path, listed: Sequence[str]) -> dict[Path, Template]:
    """By their place in a call's folder, where a file or a folder keeps its own name."""
    templates: dict[Path, Template] = {}
    for entry in map(Path, listed):
        if not (folder / entry).exists():
            raise InputError(f"there is no template '{entry}' in {folder}")
        for source in files_in(folder, entry):
            if (
                place := Path(source).relative_to(entry.parent)
            ) in templates or ".." in place.parts:
                raise InputError(f"each template needs a name of its own in {{dir}}, not '{place}'")
            try:
                templates[place] = Template.read(folder, source)
            except OSError as error:
                raise InputError(f"cannot read the template '{source}': {error.strerror}") from None
    return templates
