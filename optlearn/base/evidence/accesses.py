"""The files that the user's Python code opens, as Python's audit events tell them."""

import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any, Literal, NamedTuple

from optlearn.base.code.modules import is_users_file
from optlearn.base.evidence.commands import named_paths
from optlearn.base.evidence.states import stamp

_EVENTS = {"open", "sqlite3.connect", "os.listdir", "os.scandir", "subprocess.Popen", "os.system"}
_WRITES = os.O_WRONLY | os.O_APPEND | os.O_CREAT
# What these open is Python's business or ours, though the user's code has called them.
_NOT_FOR_THE_USER = ("importlib._", "linecache", "numba.", "optlearn.core.objective")
_DEVICES = ("/dev/", "/proc/", "/sys/")


class Access(NamedTuple):
    kind: Literal["read", "wrote", "started"]
    path: str  # relative, if the code gave it so
    source: str  # the file and the line of that code
    line: int


class Recorder:
    def __init__(self) -> None:
        self._news: dict[Access, str] = {}  # with the file's stamp at the time
        self._known: set[Access] = set()
        self._listed: set[Path] = set()
        self._began = 0.0

    @contextmanager
    def recording(self) -> Iterator[None]:
        _install_hook()
        self._began = time.time()
        _active.append(self)
        try:
            yield
        finally:
            _active.remove(self)

    def take_news(self) -> dict[Access, str]:
        with _lock:
            news, self._news = self._news, {}
        return news

    def add(self, accesses: Mapping[Access, str]) -> None:
        with _lock:  # parallel calls report from their own threads
            self._news |= {each: then for each, then in accesses.items() if each not in self._known}
            self._known.update(accesses)

    def hear(self, event: str, arguments: tuple[Any, ...], callers: list[FrameType]) -> None:
        """`callers` end with the user's code."""
        place = callers[-1].f_code.co_filename, callers[-1].f_lineno
        for kind, path in self._accesses(event, arguments, callers):
            whole = str(path.absolute())
            if is_users_file(whole) and not whole.startswith(_DEVICES):
                # As when it reads what a program has just written.
                is_new = kind == "read" and path.is_file() and path.stat().st_mtime > self._began
                self.add({Access("wrote" if is_new else kind, str(path), *place): stamp(path)})

    def _accesses(
        self, event: str, arguments: tuple[Any, ...], callers: list[FrameType]
    ) -> Iterator[tuple[Any, Path]]:
        if event in ("subprocess.Popen", "os.system"):
            words, folder = (arguments, None) if event == "os.system" else arguments[1:3]
            folder = Path(os.fsdecode(folder or "."))
            words = words if isinstance(words, list | tuple) else [words]
            yield from (("read", path) for path in named_paths(map(os.fsdecode, words), folder))
            if all(each.f_globals.get("__name__") == "subprocess" for each in callers[:-1]):
                yield "started", Path()  # and not by a library, to ask about the machine
        elif not isinstance(arguments[0], int):  # that is a file which is open already
            path = Path(os.fsdecode(arguments[0] or "."))
            if event in ("os.listdir", "os.scandir"):
                self._listed.add(path)
            elif event == "open" and arguments[2] & _WRITES:
                yield "wrote", path
            else:
                yield "read", path
                if path.parent in self._listed:  # it would read a new file of the kind, too
                    yield "read", path.with_name(f"*{path.suffix}")


_active: list[Recorder] = []
_lock = threading.RLock()  # a signal's handler may open a file while it is held


@cache
def _install_hook() -> None:
    """Python cannot take a hook back, so one serves every recorder."""
    sys.addaudithook(_hook)


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _active:
        return
    frame: FrameType | None = sys._getframe().f_back
    callers = []
    while frame:
        module = frame.f_globals.get("__name__") or ""
        if module.startswith((*_NOT_FOR_THE_USER, __name__)):
            return
        callers.append(frame)
        if module.partition(".")[0] != "optlearn" and is_users_file(frame.f_code.co_filename):
            with suppress(Exception):  # the call itself will say what is wrong
                for recorder in _active:
                    recorder.hear(event, arguments, callers)
            return
        frame = frame.f_back
