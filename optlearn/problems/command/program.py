"""One call of a program: started without a shell, watched, and ended with all its children."""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from optlearn.base.errors import InputError
from optlearn.base.processes import guard
from optlearn.base.processes.child import exit_text, users_environment
from optlearn.core.evaluations import Evaluations
from optlearn.problems.command.arguments import OWN_FOLDER, Arguments
from optlearn.problems.command.outputs import Goal, Unreadable
from optlearn.problems.costly.evaluator import MESSAGE_LENGTH, Caller, Design, Reply, Terms

MAX_OUTPUT_BYTES = 100 * 2**20
MAX_LINE_BYTES = 2**20

_WATCH_SECONDS = 0.05


class Program(Caller):
    def __init__(self, arguments: Arguments, goal: Goal, folder: Path) -> None:
        self.arguments, self._goal = arguments, goal
        self.folder = folder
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
            words = self.arguments.filled({**design, OWN_FOLDER: own})
            reply = self._run(words, streams, own, timeout or math.inf)
            if reply.status == "ok":
                reply = self._read(stdout, reply)
            if reply.status != "ok" and (errors := _last_errors(stderr)):
                reply = reply._replace(message=f"{reply.message}. Its error output ends:\n{errors}")
            return reply

    def measure(self, outputs: Mapping[str, Any]) -> Evaluations:
        return self._goal.measure(outputs)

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
                    return guard.kill_tree(process.pid)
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

    def _read(self, stdout: IO[bytes], reply: Reply) -> Reply:
        lines = _tail(stdout, 2 * MAX_LINE_BYTES).strip().replace("\r", "\n")
        last = lines.rpartition("\n")[2].strip()
        try:
            if len(last.encode()) > MAX_LINE_BYTES:
                raise Unreadable(f"its last line is over {MAX_LINE_BYTES >> 20} MB")
            reply = reply._replace(outputs=self._goal.read(last))
            self._goal.check(reply.outputs)
        except Unreadable as error:
            return reply._replace(status="failed", message=str(error)[:MESSAGE_LENGTH])
        return reply


def _size(stream: IO[bytes]) -> int:
    return os.fstat(stream.fileno()).st_size


def _has_flooded(streams: Sequence[IO[bytes]]) -> bool:
    return sum(map(_size, streams)) > MAX_OUTPUT_BYTES


def _tail(stream: IO[bytes], size: int) -> str:
    stream.seek(max(0, _size(stream) - size))
    return stream.read(size).decode("utf-8-sig", errors="replace")


def _last_errors(stream: IO[bytes]) -> str:
    """From the start of a word, since half a path would not be known for one, and be published."""
    text = _tail(stream, MESSAGE_LENGTH).strip()
    return re.sub(r"^\S*\s+", "", text) if _size(stream) > MESSAGE_LENGTH else text
