"""One call of a program: started without a shell, watched, and ended with all its children."""

import math
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any

from optlearn.base.errors import InputError
from optlearn.base.processes import guard
from optlearn.base.processes.child import exit_text, users_environment
from optlearn.core.evaluations import Evaluations
from optlearn.core.goal import Goal, Lacking, Unreadable
from optlearn.core.journal import Design
from optlearn.problems.command.arguments import OWN_FOLDER, Arguments
from optlearn.problems.command.outputs import Pattern, ending, last_line, read_line, size_of
from optlearn.problems.command.templates import Template
from optlearn.problems.costly.evaluator import MESSAGE_LENGTH, Caller, Reply, Terms

MAX_OUTPUT_BYTES = 100 * 2**20
GRACE_SECONDS = 5.0  # to return a licence, or to end a job elsewhere

_WATCH_SECONDS = 0.05


class Program(Caller):
    def __init__(
        self,
        arguments: Arguments,
        templates: Mapping[Path, Template],
        patterns: Mapping[str, Pattern],
        goal: Goal,
        folder: Path,
    ) -> None:
        self.arguments, self.goal, self.folder = arguments, goal, folder
        self._templates, self._patterns = templates, patterns
        self._path = ""
        self._flying: set[int] = set()
        self._is_cancelled = False

    def require_program(self) -> Path:
        self._path = self._find(self.arguments.words[0])
        return Path(self._path)

    def prepare(self, terms: Terms) -> None:
        self.require_program()
        guard.start()
        self._is_cancelled = False

    def can_call(self, design: Design) -> bool:
        return self.arguments.named <= {*design, OWN_FOLDER}

    def call(self, design: Design, seed: int, timeout: float | None) -> Reply:
        with ExitStack() as stack:
            # Files, not pipes: they never fill up, and a child that keeps one open delays nothing.
            streams = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
            stdin, stdout, stderr = streams
            stdin.write(self.arguments.as_json(design).encode() + b"\n")
            stdin.seek(0)
            own = ""
            if self.arguments.needs_folder:
                scratch = tempfile.TemporaryDirectory("", "optlearn-", ignore_cleanup_errors=True)
                own = stack.enter_context(scratch)
            values = {**design, OWN_FOLDER: own}
            for place, template in self._templates.items():
                template.write(own / place, partial(self.arguments.filled_template, values))
            reply = self._run(self.arguments.filled(values), streams, own, timeout or math.inf)
            if reply.status == "ok":
                reply = self._read([stdout, stderr], Path(own), reply)
            if reply.status != "ok" and (errors := ending(stderr, MESSAGE_LENGTH)):
                reply = reply._replace(message=f"{reply.message}. Its error output ends:\n{errors}")
            return reply

    def measure(self, outputs: Mapping[str, Any]) -> Evaluations:
        return self.goal.measure(outputs)

    def cancel(self) -> None:
        self._is_cancelled = True
        for pid in self._flying.copy():
            guard.kill_tree(pid)

    def _find(self, word: str) -> str:
        """As a shell would, from our folder. Failing that, in optlearn's own environment."""
        if Path(word).name != word:
            found = shutil.which(self.folder / Path(word).expanduser())
        else:
            found = shutil.which(word) or shutil.which(word, path=Path(sys.executable).parent)
        if found:
            return str(Path(found).absolute())
        hint = ""
        if (self.folder / word).is_file():
            hint = f". To run that file, put its interpreter first, or write ./{Path(word).name} "
            hint += "and make it executable"
        elif " " in word:
            hint = '. There is no shell, so give each argument apart: [python, beam.py, "{width}"]'
        raise InputError(f"cannot find the program '{word}'{hint}")

    def _run(
        self, words: Sequence[str], streams: Sequence[IO[bytes]], own: str, timeout: float
    ) -> Reply:
        start, mark = time.perf_counter(), guard.new_mark()
        try:
            process = subprocess.Popen(
                [self._path, *words[1:]],
                cwd=self.folder,
                env=users_environment() | {mark: "1"},
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[2],
                start_new_session=True,  # its children can then be found, and Ctrl-C is ours alone
            )
        except (OSError, ValueError) as error:
            return Reply("failed", {}, 0.0, f"it could not be started: {error}")
        ended, killed = threading.Event(), threading.Event()

        def watch() -> None:
            while not ended.wait(
                min(_WATCH_SECONDS, max(0, start + timeout - time.perf_counter()))
            ):
                is_late = time.perf_counter() >= start + timeout
                if is_late or _has_flooded(streams) or self._is_cancelled:
                    killed.set()
                    return guard.end_tree(process.pid, GRACE_SECONDS if is_late else 0)
            return None

        watcher = threading.Thread(target=watch, daemon=True)
        try:
            guard.watch(process.pid, own, mark)
            self._flying.add(process.pid)
            watcher.start()
            code, seconds = process.wait(), time.perf_counter() - start
            ended.set()
            watcher.join()
            guard.kill_group(process.pid)
        finally:
            ended.set()
            if process.returncode is None:
                guard.kill_tree(process.pid)
                process.wait()
            self._flying.discard(process.pid)
            guard.forget(process.pid)
        if _has_flooded(streams):
            return Reply("failed", {}, seconds, f"it printed over {MAX_OUTPUT_BYTES >> 20} MB")
        if killed.is_set():
            return Reply("timeout", {}, timeout, f"it was killed after {timeout:g} s")
        if code:
            return Reply("failed", {}, seconds, f"it ended with {exit_text(code)}")
        return Reply("ok", {}, seconds)

    def _read(self, printed: Sequence[IO[bytes]], own: Path, reply: Reply) -> Reply:
        outputs: dict[str, Any] = {}
        missing = {}
        for name, pattern in self._patterns.items():
            try:
                outputs[name] = pattern.find(printed, own)
            except (Unreadable, OSError) as error:
                outputs[name], missing[name] = None, f"there is no output '{name}', as {error}"
        try:
            if not self._patterns:
                outputs = read_line(last_line(printed[0]), self.goal.objective)
            self.goal.check(outputs)
        except Unreadable as error:
            message = next(iter(missing.values()), str(error))[:MESSAGE_LENGTH]
            reply = reply._replace(status="failed", message=message)
            # With no number among them, as in {"error": "diverged"}, the fault is the design's.
            if isinstance(error, Lacking) and {int, float} & set(map(type, outputs.values())):
                names = set(self.goal.named) - outputs.keys() or {""}  # or which one is unclear
                missing = dict.fromkeys(names, message)
        return reply._replace(outputs=outputs, missing=missing)


def _has_flooded(streams: Sequence[IO[bytes]]) -> bool:
    return sum(map(size_of, streams)) > MAX_OUTPUT_BYTES
