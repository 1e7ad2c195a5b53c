"""A program's files, for workers that may not see the parent's disk."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from optlearn.base.errors import InputError
from optlearn.base.processes import guard
from optlearn.base.settings import Spec
from optlearn.experiment.problems import PlannedProblem

MAX_SENT_BYTES = 256 * 2**20


class SentFile(NamedTuple):
    content: bytes
    mode: int


class SentFolder(NamedTuple):
    path: Path
    files: dict[str, SentFile]


def pack_files(problems: Sequence[PlannedProblem]) -> dict[str, SentFolder]:
    """In the parent. A file outside the program's folder is not sent."""
    packed: dict[str, SentFolder] = {}
    size = 0
    for planned in problems:
        if not ((spec := planned.spec) and (problem := planned.program)):
            continue
        folder = problem.caller.folder
        sent = packed.setdefault(_folder_key(spec), SentFolder(folder, {})).files
        for name in problem.files:
            if name not in sent and not Path(name).is_absolute() and ".." not in Path(name).parts:
                facts = (folder / name).stat()
                if (size := size + facts.st_size) > MAX_SENT_BYTES:
                    raise InputError(
                        f"'files' come to over {MAX_SENT_BYTES >> 20} MB, too much to send to "
                        "workers. Put the large ones on a shared disk, and list their full paths"
                    )
                sent[name] = SentFile((folder / name).read_bytes(), facts.st_mode)
    return packed


def _folder_key(spec: Spec) -> str:
    return repr([spec.name, str(spec.settings.get("root")), spec.settings.get("folder")])


_placed: dict[str, Path] = {}  # in a worker


def with_files_here(spec: Spec, packed: Mapping[str, SentFolder]) -> Spec:
    """The same spec if its folder is here as it was sent, and else one that starts in a copy."""
    if (key := _folder_key(spec)) not in packed:
        return spec
    if key not in _placed:
        _placed[key] = _place(packed[key])
    return Spec(spec.name, {**spec.settings, "root": _placed[key], "folder": "."})


def _place(sent: SentFolder) -> Path:
    paths = {sent.path / name: file for name, file in sent.files.items()}
    is_same = (path.is_file() and path.read_bytes() == file.content for path, file in paths.items())
    if sent.path.is_dir() and all(is_same):
        return sent.path
    folder = Path(tempfile.mkdtemp(prefix="optlearn-"))
    guard.watch(os.getpid(), str(folder))
    for name, file in sent.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(file.content)
        (folder / name).chmod(file.mode & 0o777)
    return folder
