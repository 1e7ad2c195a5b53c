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

from optlearn.base.digest import digest
from optlearn.base.evidence.accesses import Access
from optlearn.base.evidence.functions import files_named, packages_of
from optlearn.base.evidence.observer import LOOKS_AFTER, Observer
from optlearn.base.evidence.states import file_digest
from optlearn.base.evidence.versions import CODE, Inputs, Verdict, Version, Wording, choose
from optlearn.experiment.file.experiment import Experiment
from optlearn.experiment.keys import program_placeholder
from optlearn.experiment.optimizers import PlannedOptimizer
from optlearn.experiment.plugins.checksums import Registered
from optlearn.experiment.problems import PlannedProblem
from optlearn.store.database import Store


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

    def choose_versions(
        self, store: Store | None, out: Path, harmless: Collection[str], is_dry: bool = False
    ) -> None:
        """Fills `keys`. A dry run calls nothing and writes nothing."""
        self._ours.append(out.resolve())
        self._store, self._codes = store, [*self._registered(), *self._programs()]
        stored = store.versions() if store and self._codes else {}
        for code in self._codes:
            known = stored.get(code.name, [])
            code.saved = json.dumps(vars(known[0])) if known else ""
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
        if not is_dry:
            self._save()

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
        for planned in self._problems:
            if not (self._store and planned.label in code.labels and (problem := planned.costly)):
                continue
            from optlearn.problems.costly.recheck import recheck

            journal = planned.journal_key(self.keys | {code.placeholder: version.key})
            if not (calls := [call for _, call in self._store.calls.all_of(journal)]):
                continue
            if is_dry:
                self.notices.append(
                    f"A stored design of {planned.label} will be called again first, to see "
                    "whether its stored results still hold."
                )
                return "same"
            # A plug-in's function is called in this process, as another could not import it.
            terms = replace(problem.terms, timeout=None) if code.registered else problem.terms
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
                codes.setdefault(name, code).labels.append(planned.label)
        yield from codes.values()


def _former_version(code: _UserCode, known: Sequence[Version], store: Store) -> Version | None:
    """Releases without versions put a digest of the code, or of the listed files, in the key."""
    if any(not code.inputs.changes(version) for version in known):
        return None
    key = code.former_key()
    if key in (version.key for version in known) or not store.has_grid_with(key):
        return None
    return replace(code.inputs.adopt(Version(key)), neighbours=None)


def _digest_files(folder: Path, names: Sequence[str]) -> str:
    return digest({name: file_digest(folder / name) for name in names})
