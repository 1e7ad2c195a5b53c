"""Learns, while calls are made, what else they read and what they write."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from optlearn.base.evidence.accesses import Access
from optlearn.base.evidence.states import MISSING, WORKING_FOLDER, name_of, path_of, stamp
from optlearn.base.evidence.versions import Inputs, Version, digest_neighbours

LOOKS_AFTER = (1, 2, 8)  # so many calls, and at the end
# A file that changes between so many pairs of looks is an output. One change may be the user's.
_CHANGES_OF_AN_OUTPUT = 2


class Observer:
    """Keeps a version up to date."""

    def __init__(self, version: Version, inputs: Inputs) -> None:
        self.version, self.inputs = version, inputs
        self._first = self._last = self._stamps()
        self._changes: Counter[str] = Counter()
        self._read: set[str] = set()
        self._written: set[Path] = set()
        self.has_rewritten = False  # a file that it had read, such as an input deck

    def hear(self, accesses: Mapping[Access, str]) -> None:
        version, root = self.version, self.inputs.root
        for access, stamp_then in accesses.items():
            path = Path(access.path)
            name = name_of(path, root) if path.is_absolute() else WORKING_FOLDER + path.as_posix()
            if access.kind == "started" and not version.starts_programs:
                version.starts_programs = True
                self._first = self._last = self._stamps()
            elif access.kind == "wrote":
                self._written.add(path.absolute())
                self.has_rewritten |= name in self._read
            elif access.kind == "read" and path.absolute() not in self._written:
                self._read.add(name)
                if name in version.states or path.is_dir():
                    continue
                if stamp(path) == stamp_then:
                    self.inputs.note(name, version)
                elif path.exists():  # one that is gone was temporary
                    version.states[name], version.stamps[name] = (
                        "changed since it was read",
                        MISSING,
                    )
        for name in version.stamps if self._written else ():
            if Path(path_of(name, root)) in self._written:
                self.add_output(name)

    def look(self) -> None:
        now = self._stamps()
        self._changes.update(
            name for name in now | self._last if now.get(name) != self._last.get(name)
        )
        self._last = now
        for name, changes in self._changes.items():
            if changes >= _CHANGES_OF_AN_OUTPUT and name not in self.inputs.never_outputs:
                self.add_output(name)
        for name in set(self.inputs.list_again()) - self.version.states.keys():
            self.add_output(name)
        # Files that have appeared are the calls' own. The rest count as they were at first.
        self.version.neighbours = digest_neighbours(now | self._first, self.version)

    def add_output(self, name: str) -> None:
        if name not in self.version.outputs:
            self.version.outputs.append(name)

    def _stamps(self) -> dict[str, str]:
        own = {name: self.inputs.stamp(name) for name in self.version.stamps}
        return self.inputs.neighbours(self.version) | own
