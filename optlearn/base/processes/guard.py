"""Processes that do not outlive ours, however it ends.

A killed process cleans up nothing. So this file also runs as a small process of its own, the guard,
which is told on its standard input what we start. When that input closes, it ends what is left.

A process that detaches itself leaves its parent and its group, but keeps its environment. So what
we start gets a *mark*, a variable with a name of its own, by which its descendants are found.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress

import psutil


class _Guard(subprocess.Popen[bytes]):
    def __del__(self) -> None:
        """It is meant to outlive us, which a plain `Popen` warns of."""
        if self.stdin:
            self.stdin.close()


_lock = threading.Lock()
_guard: _Guard | None = None
_marks: dict[int, str] = {}  # of the processes that are watched


def new_mark() -> str:
    return f"OPTLEARN_STARTED_{uuid.uuid4().hex}".upper()  # as Windows would spell it


def watch(pid: int, folder: str = "", mark: str = "") -> None:
    """If we end first, this process is killed with all that it started, and the folder removed."""
    _marks[pid] = mark
    _tell(pid, folder)


def forget(pid: int) -> None:
    _marks.pop(pid, None)
    _tell(pid, None)


def end_tree(pid: int, grace: float) -> None:
    """Ask each process to end, and kill those that have not after `grace` seconds."""
    mark, deadline = _marks.get(pid), time.monotonic() + grace
    pids = {each for each in psutil.pids() if mark and _has_mark(each, mark)} | {pid}
    with suppress(psutil.Error):
        pids |= {child.pid for child in psutil.Process(pid).children(recursive=True)}
    asked = []
    for each in sorted(pids):
        with suppress(psutil.Error):
            if not _is_guard(process := psutil.Process(each)):
                asked.append(process)
                process.terminate()
    while any(map(_is_alive, asked)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process in filter(_is_alive, asked):
        kill_tree(process.pid)
    kill_group(pid)
    if mark:
        _kill_marked(mark)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_tree(pid: int) -> None:
    """Parents first, so that none reports its child's death as a result."""
    mark = _marks.get(pid)
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                if not _is_guard(process):  # it has its own work to finish
                    process.kill()
                    kill_group(process.pid)
    kill_group(pid)
    if mark:
        _kill_marked(mark)


def _kill_marked(mark: str) -> None:
    """Until none is left, as one may start another meanwhile."""
    killed: set[int] = set()
    while marked := [pid for pid in psutil.pids() if pid not in killed and _has_mark(pid, mark)]:
        killed.update(marked)
        for pid in marked:
            with suppress(psutil.Error):
                psutil.Process(pid).kill()
                kill_group(pid)


def _has_mark(pid: int, mark: str) -> bool:
    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        return mark in process.environ() and not _is_guard(process)
    return False


def kill_group(leader: int) -> None:
    """The group that a process leads, if it does: that holds the children whose parent has gone."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def _is_guard(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.cmdline()[-1:] == [__file__]
    return False


def start() -> _Guard:
    """Before a process is started, so that no time passes until it is watched."""
    global _guard
    with _lock:
        if _guard is None or _guard.poll() is not None:
            # Apart from the terminal, so that neither Ctrl-C nor a kill of our group reaches it.
            _guard = _Guard(
                [sys.executable, "-P", __file__],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        return _guard


def _tell(pid: int, folder: str | None) -> None:
    guard = start()
    assert guard.stdin
    with _lock, suppress(OSError):  # someone has just killed it
        guard.stdin.write(json.dumps([pid, folder, _marks.get(pid)]).encode() + b"\n")


def _keep_guard() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a job scheduler sends it to every process
    watched: dict[int, str] = {}
    for pid, folder, mark in map(json.loads, sys.stdin):
        if folder is None:
            watched.pop(pid, None)
            _marks.pop(pid, None)
        else:
            watched[pid], _marks[pid] = folder, mark
    for pid in watched:
        kill_tree(pid)
    for folder in filter(None, watched.values()):
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _keep_guard()
