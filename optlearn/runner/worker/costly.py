"""Costly problems in an experiment: their keys, their files, and their journal in the store."""

import math
import os
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from optlearn.base.errors import InputError
from optlearn.base.processes import guard
from optlearn.base.seeds import seeded_globals
from optlearn.base.settings import Spec
from optlearn.core.journal import Call, Journal, Progress
from optlearn.core.problem import Problem
from optlearn.experiment.cells import RunId, Task
from optlearn.experiment.plugins.loading import PluginBundle, Plugins
from optlearn.experiment.problems import build_problem
from optlearn.problems.command.problem import CommandProblem
from optlearn.problems.costly.problem import CostlyProblem
from optlearn.problems.function.caller import FunctionCaller
from optlearn.problems.function.user_calls import UserCalls
from optlearn.runner.messages import Evaluated, GiveUp, Line, ReadCalls, RunInputs, WriteCalls
from optlearn.runner.worker.records import shared_seed

MAX_SENT_BYTES = 256 * 2**20

_SHOW_SECONDS = 0.2


def _commands(specs: Sequence[Spec]) -> list[tuple[Spec, CommandProblem]]:
    problems = [(spec, build_problem(spec)) for spec in specs]
    return [(spec, each) for spec, each in problems if isinstance(each, CommandProblem)]


def require_programs(specs: Sequence[Spec]) -> None:
    for _, problem in _commands(specs):
        problem.caller.require_program()


class SentFile(NamedTuple):
    content: bytes
    mode: int


class SentFolder(NamedTuple):
    path: Path
    files: dict[str, SentFile]


def pack_files(specs: Sequence[Spec]) -> dict[str, SentFolder]:
    """For workers that may not see this disk. A file outside the program's folder is not sent."""
    packed: dict[str, SentFolder] = {}
    size = 0
    for spec, problem in _commands(specs):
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


def longest_call(problem: Problem) -> float:
    return (problem.terms.timeout or 0.0) if isinstance(problem, CostlyProblem) else 0.0


@contextmanager
def journalled(problem: Problem, task: Task, inputs: RunInputs, line: Line) -> Iterator[None]:
    """For a run in a worker, whose calls go to the parent's store."""
    if not isinstance(problem, CostlyProblem):
        yield
        return
    problem.journal = journal = _ParentJournal(RunId(task.cell.key, task.run), line, inputs)
    if isinstance(problem.caller, FunctionCaller):
        problem.caller.recorder = inputs.recorder
        problem.caller.recipe = partial(_load_function, inputs.plugins, task)
    try:
        yield
    except InputError:  # as when the budget ends with no valid value: the cause is more use
        problem.require_success()
        raise
    finally:
        problem.caller.cancel()
        journal.flush()


def _load_function(plugins: PluginBundle, task: Task) -> UserCalls:
    """A plug-in cannot be imported, so another process builds the problem as the worker did."""
    Plugins().unpack(plugins)
    assert isinstance(task.cell.subject, Spec)
    with seeded_globals(shared_seed(task)):
        problem = build_problem(task.cell.subject)
    assert isinstance(problem, CostlyProblem)
    assert isinstance(problem.caller, FunctionCaller)
    return problem.caller.calls


class _ParentJournal(Journal):
    def __init__(self, run: RunId, line: Line, inputs: RunInputs) -> None:
        self._run, self._line, self._inputs = run, line, inputs
        self._unshown: Progress | None = None
        self._shown_at = -math.inf

    def read(self) -> list[Call]:
        return list(self._line.ask(ReadCalls(self._run)))

    def write(self, calls: Sequence[Call]) -> list[Call]:
        self._shown_at = -math.inf
        self._inputs.tell_accesses(self._run, self._line)
        return list(self._line.ask(WriteCalls(self._run, calls)))

    def give_up(self) -> None:
        self._line.ask(GiveUp(self._run))

    def show(self, progress: Progress) -> None:
        """A replay makes thousands of evaluations a second."""
        self._unshown = progress
        if time.monotonic() > self._shown_at + _SHOW_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self._unshown:
            self._line.tell(Evaluated(self._run, self._unshown))
        self._unshown, self._shown_at = None, time.monotonic()
