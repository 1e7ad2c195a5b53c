"""Each version of a program or of the user's code has its own stored values. Which is at hand?

What can be seen is compared. Where only a file beside a program has changed, one stored design is
called again. The values of the other versions stay where they are, and serve again if theirs
comes back.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from optlearn.base.digest import digest
from optlearn.base.errors import InputError, first_few
from optlearn.base.evidence.neighbours import neighbours
from optlearn.base.evidence.states import (
    MISSING,
    WORKING_FOLDER,
    name_of,
    path_of,
    stamp,
    stamp_of,
    state_of,
)

CODE = "its code"
VALUE = "the value of "

_MOST_CHECKS = 2  # the latest version, and the one before it in case a change was undone
_NAMES_SHOWN = 3


@dataclass
class Version:
    """What the values that are filed under `key` rest on. It is stored as JSON."""

    key: Any
    states: dict[str, str] = field(default_factory=dict)  # by name
    stamps: dict[str, str] = field(default_factory=dict)  # of the files among those
    outputs: list[str] = field(default_factory=list)  # names that the calls change themselves
    starts_programs: bool = False  # said of Python code
    is_partial: bool = False  # they rest on more than can be seen, so one is always checked
    neighbours: str | None = None  # a digest of their stamps. None if an earlier release stored it


@dataclass(kw_only=True)
class Inputs:
    """What calls can be seen to rest on now, before any is made."""

    root: Path  # names are relative to it
    facts: Mapping[str, str]  # the states of code and of values
    files: Collection[str] = ()  # the names of files and of packages
    listed: Collection[str] = ()  # by the user, so that a new name is a change
    list_again: Callable[[], Collection[str]] = tuple
    never_outputs: Collection[str] = ()
    folders: Collection[Path] = ()
    watched: Collection[Path] = ()  # further neighbours, such as an interpreter
    passing: Collection[str] = ()  # facts that differ in each process, and only cast doubt
    is_partial: bool = False
    ours: Collection[Path] = ()  # the experiment file and its results never count

    def state(self, name: str, version: Version) -> str:
        if name == CODE or name.startswith(VALUE):
            return self.facts.get(name, MISSING)
        if MISSING != version.stamps.get(name) == self.stamp(name):
            return version.states[name]  # which spares reading 2 GB
        return state_of(name, Path(path_of(name, self.root)))

    def stamp(self, name: str) -> str:
        return stamp_of(name, self.root)

    def note(self, name: str, version: Version) -> None:
        if name in self.facts:
            version.states[name] = self.facts[name]
        elif (now := self.stamp(name)) != version.stamps.get(name) or now == MISSING:
            version.states[name], version.stamps[name] = self.state(name, version), now

    def neighbours(self, version: Version) -> dict[str, str]:
        folders = [self.root] if version.starts_programs else self.folders
        found = neighbours(folders, self.root, self.ours)
        watched = (path for path in self.watched if path not in self.ours)
        return found | {name_of(path, self.root): stamp(path) for path in watched}

    def adopt(self, version: Version, has_changed: bool = True) -> Version:
        """From now on, its values stand for these inputs."""
        names = set(version.states)
        # What is new to the same code is of its own making, as a log or a notebook's cache is.
        if CODE not in names or self.changes(version):
            names |= {*self.files, *self.listed, *self.facts}
            version.outputs += sorted({*self.passing} - {*version.outputs})
        for name in sorted(names - ({*version.outputs} - self.facts.keys())):
            self.note(name, version)
        if has_changed:
            version.neighbours = digest_neighbours(self.neighbours(version), version)
        return version

    def changes(self, version: Version) -> dict[str, str]:
        """The present state of all that differs."""
        names = {*version.states, *self.listed} - set(version.outputs)
        now = {name: self.state(name, version) for name in sorted(names)}
        return {name: state for name, state in now.items() if state != version.states.get(name)}

    def cast_doubt_on(self, version: Version) -> bool:
        """Whether something has changed that may or may not matter."""
        own_state = (name for name in self.facts if name in version.outputs)
        if version.is_partial or any(self.facts[n] != version.states.get(n) for n in own_state):
            return True
        return version.neighbours != digest_neighbours(self.neighbours(version), version)


def digest_neighbours(stamps: Mapping[str, str], version: Version) -> str:
    known = {name.removeprefix(WORKING_FOLDER) for name in (*version.states, *version.outputs)}
    return digest({k: v for k, v in stamps.items() if k.removeprefix(WORKING_FOLDER) not in known})


Verdict = Literal["same", "different", "unknown", "too noisy", "nothing to lose"]


class Choice(NamedTuple):
    version: Version | None  # None if a new one is needed
    notice: str = ""  # why the latest one does not serve


class Wording(NamedTuple):
    results: str  # as in "The stored results of beam"
    harmless: str  # how to give the word {} that declares a change harmless
    afresh: str  # how to pay again


def choose(
    versions: Sequence[Version],
    inputs: Inputs,
    check: Callable[[Version], Verdict],
    harmless: Collection[str],
    wording: Wording,
) -> Choice:
    """`versions` begin with the one used last. `check` calls one of a version's designs again."""
    for version in versions if any(harmless) else ():
        if _token(version, inputs.changes(version)) in harmless:
            return Choice(inputs.adopt(version))
    verdicts = []
    for version in islice((each for each in versions if not inputs.changes(each)), _MOST_CHECKS):
        if not inputs.cast_doubt_on(version):
            return Choice(inputs.adopt(version, has_changed=False))
        verdicts.append(check(version))
        if verdicts[-1] == "same":
            return Choice(inputs.adopt(version))
    if not versions or verdicts[:1] == ["nothing to lose"]:
        return Choice(None)
    latest = versions[0]
    if changes := inputs.changes(latest):
        cause = f"{_listed(changes)} changed"
    elif verdicts[0] == "different":
        cause = "a stored design now gives another result"
    elif latest.neighbours is None:
        cause = "an earlier release did not record what they rest on"
    else:
        cause = "files that they may rest on changed"
    keep = wording.harmless.format(_token(latest, changes))
    if verdicts[:1] == ["too noisy"] and not changes:
        raise InputError(
            f"{wording.results} may be out of date, as {cause}, and under noise one call cannot "
            f"tell. Keep them with {keep}, or pay again with {wording.afresh}"
        )
    return Choice(
        None,
        f"{wording.results} are set aside and made again, as {cause}. "
        f"If no result changes by that, {keep} keeps them.",
    )


def _token(version: Version, changes: Mapping[str, str]) -> str:
    """It covers this very change, so it does no harm if it is left in a script.

    A value goes by its name alone, as the time of day or a temporary folder differs in every run.
    """
    shown = {name: "" if name.startswith(VALUE) else state for name, state in changes.items()}
    return "h" + digest(version.key, shown or version.neighbours)[:7]


def _listed(names: Iterable[str]) -> str:
    return first_few([name.removeprefix("./") for name in names], _NAMES_SHOWN)
