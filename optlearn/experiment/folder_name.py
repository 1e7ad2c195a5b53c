"""The default name of an experiment's folder. Two inputs with one name get NAME and NAME_2."""

import itertools
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from optlearn.base.digest import digest
from optlearn.base.errors import InputError
from optlearn.base.files import replacing
from optlearn.base.private_paths import concealed_facts
from optlearn.experiment.grid import Grid
from optlearn.experiment.manifest import manifest_of
from optlearn.store.database import open_store
from optlearn.store.folder import claim, experiment_folder
from optlearn.store.manifest import DATA, PROBLEM_SETTINGS

_MARK_FILE = ".input"


class Mark(NamedTuple):
    """Which files a folder's results came from."""

    absolute: str  # a digest, which holds when only the results move
    # From the results folder, which holds when both move. None where it would tell too much.
    relative: list[str] | None


class Input(NamedTuple):
    name: str
    files: Sequence[Path]  # none for a mapping, or for a command's own options
    grid: Grid | None = None

    @classmethod
    def of(cls, grid: Grid) -> "Input":
        return cls(grid.experiment.name, grid.experiment.files, grid)

    def folder(
        self, out: Path, name: str | None, notice: Callable[[str], None], is_dry: bool = False
    ) -> Path:
        """It is called `name` if there is one, and is marked as this input's."""
        folder = experiment_folder(out, name) if name else self.default_folder(out, notice)
        if not is_dry and _read_mark(folder) != (mark := self._mark(folder)):
            with claim(folder), replacing(folder / _MARK_FILE) as temporary:
                temporary.write_text(json.dumps(mark._asdict()), "utf-8")
        return folder

    def default_folder(self, out: Path, notice: Callable[[str], None] = lambda _: None) -> Path:
        first = experiment_folder(out, self.name)
        numbered = re.compile(re.escape(self.name) + r"_\d+")
        marked = [mark.parent for mark in sorted(out.glob(f"*/{_MARK_FILE}"))]
        folders = [first, *(each for each in marked if numbered.fullmatch(each.name))]
        unused = (out / f"{self.name}_{number}" for number in itertools.count(2))
        folder = next(
            itertools.chain(
                filter(self._owns, folders),
                filter(self._can_take_over, folders),
                (each for each in unused if not each.exists()),
            )
        )
        if folder != first and not folder.exists():
            notice(
                f"{first} holds the results of another input, so these go to {folder}. "
                f"To continue those instead, give the name {self.name} with --name."
            )
        return folder

    def _mark(self, folder: Path) -> Mark:
        folder = folder.resolve()
        # Two links to one file are two experiments, as each has its own files beside it.
        files = [file.parent.resolve() / file.name for file in self.files if file.is_file()]
        around = [Path.cwd(), folder.parent.parent]
        is_near = any(
            all(path.is_relative_to(top) for path in [folder, *files])
            for top in around
            if top not in Path.home().resolve().parents
        )
        relative = (Path(os.path.relpath(file, folder)).as_posix() for file in files)
        return Mark(digest(list(map(str, files))), list(relative) if is_near or not files else None)

    def _owns(self, folder: Path) -> bool:
        theirs, mine = _read_mark(folder), self._mark(folder)
        if theirs is None:
            return False
        if mine.relative == []:
            return theirs.relative == [] and _problems(_manifest(folder)) == self._problems()
        is_beside = mine.relative is not None and theirs.relative == mine.relative
        return is_beside or theirs.absolute == mine.absolute

    def _can_take_over(self, folder: Path) -> bool:
        """A folder whose own files are gone or were never known, if this continues its work."""
        if (mark := _read_mark(folder)) and (mark.relative is None or _files_at(folder, mark)):
            return False
        if not (stored := _manifest(folder)) or self.grid is None:
            return True
        if self._mark(folder).relative == []:
            return _problems(stored) <= self._problems()
        return any(problem.label in stored["problems"] for problem in self.grid.problems)

    def _problems(self) -> set[str]:
        return _problems(manifest_of(self.grid) if self.grid else None)


def input_folder(folder: Path) -> Path | None:
    """Where the experiment file of these results is, if that is known."""
    mark = _read_mark(folder)
    return next((file.parent for file in _files_at(folder, mark)), None) if mark else None


def _files_at(folder: Path, mark: Mark) -> list[Path]:
    return [folder / name for name in mark.relative or () if (folder / name).exists()]


def _read_mark(folder: Path) -> Mark | None:
    try:
        return Mark(**json.loads((folder / _MARK_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _manifest(folder: Path) -> dict[str, Any] | None:
    try:
        with open_store(folder, verify=False) as store:
            return store.manifest()
    except InputError:  # there is none, or the run will say what is wrong with it
        return None


def _problems(manifest: Mapping[str, Any] | None) -> set[str]:
    entries = concealed_facts(manifest["problems"]).values() if manifest else ()
    return {digest(each["parts"][PROBLEM_SETTINGS], each["parts"][DATA]) for each in entries}
