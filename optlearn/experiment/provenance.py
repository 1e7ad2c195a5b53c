"""Which version of each plug-in and program is at hand, and so which stored runs still hold.

A grid is planned with a placeholder for each among its versions. The store then gives each
placeholder a key: that of a stored version if nothing that matters has changed, or else a new one.
While runs are made, the files that they read are added to that version.
"""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from optlearn.base.digest import digest
from optlearn.base.evidence.accesses import Access
from optlearn.base.evidence.functions import files_named, packages_of
from optlearn.base.evidence.observer import LOOKS_AFTER, Observer
from optlearn.base.evidence.states import file_digest
from optlearn.base.evidence.versions import CODE, Inputs, Verdict, Version, Wording, choose
from optlearn.experiment.earlier_calls import Asked, other_journals, stored_questions
from optlearn.experiment.file.experiment import Experiment
from optlearn.experiment.keys import PROGRAM, program_placeholder
from optlearn.experiment.optimizers import PlannedOptimizer
from optlearn.experiment.plugins.checksums import Registered
from optlearn.experiment.problems import PlannedProblem
from optlearn.store.database import Store
from optlearn.store.manifest import Manifest
from optlearn.store.paid_calls import OTHER_JOURNALS, Question


@dataclass
class _UserCode:
    """A program, or a name that the user has registered."""

    name: str  # in the store
    title: str
    placeholder: str
    inputs: Inputs
    labels: list[str]  # of the problems and the optimizers that use it
    former_key: Callable[[], str]  # under which releases without versions stored its values
    registered: Registered | None = None
    version: Version = field(init=False)
    observer: Observer = field(init=False)
    # For the key of a stored version, those of others whose calls hold whenever its own do.
    equals: dict[str, list[str]] = field(default_factory=dict)
    saved: str = ""  # the version as the store has it
    ended: int = 0  # calls and runs


class Provenance:
    def __init__(
        self,
        problems: Sequence[PlannedProblem],
        optimizers: Sequence[PlannedOptimizer],
        experiment: Experiment,
    ) -> None:
        self._problems, self._optimizers, self._plugins = problems, optimizers, experiment.plugins
        self._root = experiment.root.resolve()
        self._ours = [each.resolve() for each in experiment.files]  # no run's input
        self._codes: list[_UserCode] = []
        self._store: Store | None = None
        self.is_needed = bool(self._plugins.asked) or any(each.costly for each in problems)
        self.keys: dict[str, str] = {}  # for each placeholder
        self.notices: list[str] = []
        self.stored_grids: Sequence[Manifest] = []  # that have a costly problem
        self._asked: list[Asked] = []

    def choose_versions(
        self, store: Store | None, out: Path, harmless: Collection[str], is_dry: bool = False
    ) -> None:
        """Fills `keys`. A dry run calls nothing and writes nothing."""
        self._ours.append(out.resolve())
        self._store, self._codes = store, [*self._registered(), *self._programs()]
        stored = store.versions() if store and self._codes else {}
        if store and any(each.costly for each in self._problems):
            self.stored_grids = store.grids_with('"journal"')
            self._asked = list(stored_questions(self.stored_grids))
        for code in self._codes:
            known = stored.get(code.name, [])
            code.saved = json.dumps(vars(known[0])) if known else ""
            if not code.registered:
                known = [*known, *self._versions_by_question(code, stored)]
            if store and (former := _former_version(code, known, store)):
                known = [*known, former]
                if not is_dry:
                    store.put_version(code.name, former)
            check = partial(self._recheck, code, is_dry)
            wording = Wording(f"The stored results of {code.title}", "--harmless {}", "--fresh")
            version, notice = choose(known, code.inputs, check, harmless, wording)
            self.notices += [notice] if notice else []
            if version is None:
                version = code.inputs.adopt(Version(""))
                version.key = digest(code.name, len(known), version.states)
            code.version, self.keys[code.placeholder] = version, version.key
            if code.registered and self._problems_of(code):
                code.equals[version.key] = [e.key for e in known if _has_same_files(code, e)]
        self._asked += [Asked.planned(each, self.keys) for each in self._problems if each.costly]
        for code in self._codes:
            for planned in self._problems_of(code):
                planned.facts |= self._journal_facts(planned, code, code.version)
        if not is_dry:
            self._save()

    def _problems_of(self, code: _UserCode) -> list[PlannedProblem]:
        """The costly ones whose calls it makes."""
        return [each for each in self._problems if code.placeholder in each.call_versions]

    def _journal_facts(
        self, planned: PlannedProblem, code: _UserCode, version: Version
    ) -> dict[str, Any]:
        ours = Asked.planned(planned, self.keys | {code.placeholder: version.key})
        others = other_journals(ours, self._asked, [version.key, *code.equals.get(version.key, [])])
        if code.registered:  # a factory's settings might reach its function in ways not seen
            beside = {each.journal_key(self.keys) for each in self._problems if each.costly}
            others = {journal: stale for journal, stale in others.items() if journal not in beside}
        return {"journal": ours.journal} | ({OTHER_JOURNALS: others} if others else {})

    def _versions_by_question(
        self, code: _UserCode, stored: Mapping[str, list[Version]]
    ) -> list[Version]:
        """A store may have kept a program's versions apart for each question."""
        keys = {each.version for each in self._asked if each.callee == code.name}
        apart = [each for name, each in stored.items() if not name.startswith(PROGRAM)]
        versions = {each.key: each for group in apart for each in group if each.key in keys}
        for key, version in versions.items():
            alike = (e for e in versions.values() if e.neighbours == version.neighbours)
            code.equals[key] = [each.key for each in alike if each.states == version.states]
        taken = {each.key for each in stored.get(code.name, [])}
        return [version for key, version in versions.items() if key not in taken]

    @contextmanager
    def observing(self, store: Store) -> Iterator[None]:
        """While runs are made."""
        self._store = store
        for code in self._codes:
            code.observer = Observer(code.version, code.inputs)
        try:
            yield
        finally:
            for code in self._codes:
                code.observer.look()
            # Programs in one folder see each other's logs.
            outputs = {name for code in self._codes for name in code.version.outputs}
            for code in self._codes:
                if others := outputs - {*code.version.outputs, *code.version.states}:
                    code.version.outputs += sorted(others)
                    code.observer.look()
            self._save()

    def note_accesses(self, accesses: Mapping[Access, str]) -> None:
        """A worker may read a file once and keep it, so the code counts, and not the run."""
        for code in self._codes:
            if code.registered:
                may_run = partial(self._plugins.code.may_run, code.registered)
                own = {a: state for a, state in accesses.items() if may_run(a.source, a.line)}
                code.observer.hear(own)
        self._save()

    def note_ending(self, *labels: str) -> None:
        """Of a call or a run, with the labels of its problem and its optimizer if it has any."""
        for code in self._codes:
            if not labels or set(labels) & set(code.labels):
                code.ended += 1
                if code.ended in LOOKS_AFTER:
                    code.observer.look()
                    self._save()

    def _save(self) -> None:
        for code in self._codes:
            if self._store and (text := json.dumps(vars(code.version))) != code.saved:
                self._store.put_version(code.name, code.version)
                code.saved = text

    def _recheck(self, code: _UserCode, is_dry: bool, version: Version) -> Verdict:
        """Each of its problems that has stored calls must agree."""
        verdict: Verdict = "unknown"
        for planned in self._problems_of(code):
            assert self._store
            assert planned.costly
            from optlearn.problems.costly.recheck import recheck

            problem = planned.costly
            question = Question(planned.facts | self._journal_facts(planned, code, version))
            if not (rows := list(question.calls(self._store.calls))):
                continue
            if is_dry:
                self.notices.append(
                    f"A stored design of {planned.label} will be called again first, to see "
                    "whether its stored results still hold."
                )
                return "same"
            # A plug-in's function is called in this process, as another could not import it.
            terms = replace(problem.terms, timeout=None) if code.registered else problem.terms
            calls = [row.call for row in rows if row.call.value is not None]
            if (verdict := recheck(calls, problem.caller, terms, problem.maximize)) != "same":
                break
        return verdict

    def _registered(self) -> Iterator[_UserCode]:
        """A registered name's placeholder is its checksum."""
        users: list[PlannedProblem | PlannedOptimizer] = [*self._problems, *self._optimizers]
        for checksum, registered in self._plugins.asked.items():
            if not (labels := [each.label for each in users if checksum in str(each.versions)]):
                continue
            reaches = self._plugins.code.reaches(registered)
            files = files_named([text for reach in reaches for text in reach.texts()], self._root)
            files += [name for reach in reaches for name in packages_of(reach)]
            inputs = Inputs(root=self._root, facts={CODE: checksum}, files=files, ours=self._ours)
            name, former_key = ": ".join(registered), partial(str, checksum)
            yield _UserCode(name, registered[1], checksum, inputs, labels, former_key, registered)

    def _programs(self) -> Iterator[_UserCode]:
        codes: dict[str, _UserCode] = {}
        for planned in self._problems:
            if program := planned.program:
                from optlearn.problems.command.inputs import program_inputs

                name = program_placeholder(planned.identity)
                inputs = program_inputs(program, self._root, self._ours)
                former_key = partial(_digest_files, program.caller.folder, program.files)
                code = _UserCode(name, planned.label, name, inputs, [], former_key)
                code = codes.setdefault(name, code)
                code.labels.append(planned.label)
                # Another question's choices may name other files.
                code.inputs.files = [*code.inputs.files, *inputs.files]
                code.inputs.listed = [*code.inputs.listed, *inputs.listed]
        yield from codes.values()


def _has_same_files(code: _UserCode, version: Version) -> bool:
    """Whether a plug-in's version differs from the present in its code at most."""
    return code.inputs.changes(version).keys() <= {CODE} and not code.inputs.cast_doubt_on(version)


def _former_version(code: _UserCode, known: Sequence[Version], store: Store) -> Version | None:
    """Releases without versions put a digest of the code, or of the listed files, in the key."""
    if any(not code.inputs.changes(version) for version in known):
        return None
    key = code.former_key()
    if key in (version.key for version in known) or not store.grids_with(key):
        return None
    return replace(code.inputs.adopt(Version(key)), neighbours=None)


def _digest_files(folder: Path, names: Sequence[str]) -> str:
    return digest({name: file_digest(folder / name) for name in names})
