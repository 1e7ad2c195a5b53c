"""Which version of each plug-in and program is at hand, and so which stored runs still hold."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from optlearn.base.digest import digest
from optlearn.base.evidence.accesses import Access
from optlearn.base.evidence.functions import files_named, packages_of
from optlearn.base.evidence.observer import LOOKS_AFTER, Observer
from optlearn.base.evidence.states import file_digest
from optlearn.base.evidence.versions import CODE, Inputs, Verdict, Version, Wording, choose
from optlearn.experiment.file.experiment import Experiment
from optlearn.experiment.optimizers import PlannedOptimizer
from optlearn.experiment.plugins.checksums import Registered
from optlearn.experiment.plugins.loading import Plugins
from optlearn.experiment.problems import PlannedProblem
from optlearn.store.database import Store


@dataclass
class _Owner:
    """A program, or a name that the user has registered."""

    name: str  # in the store
    title: str
    mark: str  # what stands for it in keys
    inputs: Inputs
    labels: list[str]  # of the problems and the optimizers that use it
    former_key: Callable[[], str]  # under which releases without versions stored its values
    registered: Registered | None = None
    ended: int = 0


class Provenance:
    def __init__(
        self,
        subjects: Sequence[PlannedProblem],
        optimizers: Sequence[PlannedOptimizer],
        plugins: Plugins,
        experiment: Experiment,
    ) -> None:
        self._subjects, self._plugins = subjects, plugins
        self._users: list[PlannedProblem | PlannedOptimizer] = [*subjects, *optimizers]
        self._root = experiment.root.resolve()
        self._ours = [each.resolve() for each in experiment.files]
        self.is_needed = bool(plugins.asked) or any(each.costly for each in subjects)
        self._owners: list[_Owner] = []
        self.keys: dict[str, str] = {}  # for each mark
        self.notices: list[str] = []
        self._versions: dict[str, Version] = {}
        self._observers: dict[str, Observer] = {}
        self._saved: dict[str, str] = {}

    def settle(
        self, store: Store | None, out: Path, harmless: Collection[str], is_dry: bool = False
    ) -> dict[str, str]:
        """The key for each owner's mark. A dry run calls nothing and writes nothing."""
        self._ours.append(out.resolve())
        self._owners = [*self._registered(), *self._programs()]
        stored = store.versions() if store and self._owners else {}
        for owner in self._owners:
            known = stored.get(owner.name, [])
            self._saved[owner.name] = json.dumps(vars(known[0])) if known else ""
            if store and (former := _former_version(owner, known, store)):
                known = [*known, former]
                if not is_dry:
                    store.put_version(owner.name, former)
            check = partial(self._check, owner, store, is_dry)
            wording = Wording(f"The stored results of {owner.title}", "--harmless {}", "--fresh")
            version, notice = choose(known, owner.inputs, check, harmless, wording)
            self.notices += [notice] if notice else []
            if version is None:
                version = owner.inputs.adopt(Version(""))
                version.key = digest(owner.name, len(known), version.states)
            self._versions[owner.name], self.keys[owner.mark] = version, version.key
        if store and not is_dry:
            self._save(store)
        return self.keys

    @contextmanager
    def observing(self, store: Store) -> Iterator[None]:
        """While runs are made."""
        for owner in self._owners:
            self._observers[owner.name] = Observer(self._versions[owner.name], owner.inputs)
        try:
            yield
        finally:
            self._finish(store)

    def hear(self, accesses: Mapping[Access, str], store: Store) -> None:
        """A worker may read a file once and keep it, so the code counts, and not the run."""
        for owner in self._owners:
            if name := owner.registered:
                may_run = partial(self._plugins.code.may_run, name)
                own = {a: then for a, then in accesses.items() if may_run(a.source, a.line)}
                self._observers[owner.name].hear(own)
        self._save(store)

    def advance(self, labels: Collection[str] | None, store: Store) -> None:
        """A call or a run has ended, with this problem and this optimizer if they are known."""
        for owner in self._owners:
            if labels is None or set(labels) & set(owner.labels):
                owner.ended += 1
                if owner.ended in LOOKS_AFTER:
                    self._observers[owner.name].look()
                    self._save(store)

    def _finish(self, store: Store) -> None:
        observers = self._observers.values()
        for observer in observers:
            observer.look()
        # Programs in one folder see each other's logs.
        outputs = {name for observer in observers for name in observer.version.outputs}
        for observer in observers:
            if others := outputs - {*observer.version.outputs, *observer.version.states}:
                observer.version.outputs += sorted(others)
                observer.look()
        self._save(store)

    def _save(self, store: Store) -> None:
        for name, version in self._versions.items():
            if (text := json.dumps(vars(version))) != self._saved[name]:
                store.put_version(name, version)
                self._saved[name] = text

    def _check(self, owner: _Owner, store: Store | None, is_dry: bool, version: Version) -> Verdict:
        """Each of its problems that has stored calls must agree."""
        verdict: Verdict = "unknown"
        for subject in self._subjects:
            if not (store and subject.label in owner.labels and (problem := subject.costly)):
                continue
            from optlearn.problems.costly.recheck import recheck

            journal = subject.journal_key(self.keys | {owner.mark: version.key})
            if not (calls := [call for _, call in store.calls.all_of(journal)]):
                continue
            if is_dry:
                self.notices.append(
                    f"A stored design of {subject.label} will be called again first, to see "
                    "whether its stored results still hold."
                )
                return "same"
            # A plug-in's function is called in this process, as another could not import it.
            terms = replace(problem.terms, timeout=None) if owner.registered else problem.terms
            if (verdict := recheck(calls, problem.caller, terms, problem.maximize)) != "same":
                break
        return verdict

    def _registered(self) -> Iterator[_Owner]:
        texts = [(each, str(each.versions)) for each in self._users if self._plugins.asked]
        for checksum, registered in self._plugins.asked.items():
            if not (labels := [each.label for each, text in texts if checksum in text]):
                continue
            reaches = self._plugins.code.reaches(registered)
            files = files_named([text for reach in reaches for text in reach.texts()], self._root)
            files += [name for reach in reaches for name in packages_of(reach)]
            inputs = Inputs(root=self._root, facts={CODE: checksum}, files=files, ours=self._ours)
            name, former_key = ": ".join(registered), partial(str, checksum)
            yield _Owner(name, registered[1], checksum, inputs, labels, former_key, registered)

    def _programs(self) -> Iterator[_Owner]:
        owners: dict[str, _Owner] = {}
        for subject in (each for each in self._subjects if each.costly):
            from optlearn.experiment.keys import program_mark
            from optlearn.problems.command.inputs import program_inputs
            from optlearn.problems.command.problem import CommandProblem

            if isinstance(problem := subject.costly, CommandProblem):
                mark = program_mark(subject.identity)
                inputs = program_inputs(problem, self._root, self._ours)
                former_key = partial(_digest_files, problem.caller.folder, problem.files)
                owner = _Owner(mark, subject.label, mark, inputs, [], former_key)
                owners.setdefault(mark, owner).labels.append(subject.label)
        yield from owners.values()


def _former_version(owner: _Owner, known: Sequence[Version], store: Store) -> Version | None:
    """Releases without versions put a digest of the code, or of the listed files, in the key."""
    if any(not owner.inputs.changes(version) for version in known):
        return None
    key = owner.former_key()
    if key in (version.key for version in known) or not store.has_grid_with(key):
        return None
    return replace(owner.inputs.adopt(Version(key)), neighbours=None)


def _digest_files(folder: Path, names: Sequence[str]) -> str:
    return digest({name: file_digest(folder / name) for name in names})
