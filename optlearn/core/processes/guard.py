"""Processes that do not outlive ours, however it ends.

A killed process cleans up nothing. So this file also runs as a small process of its own, the guard,
which is told on its standard input what we start. When that input closes, it ends what is left.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

_lock = threading.Lock()
_guard: "subprocess.Popen[bytes] | None" = None


def watch(pid: int, folder: str = "") -> None:
    """If we end first, this process is killed with all that it started, and the folder removed."""
    _tell(pid, folder)


def forget(pid: int) -> None:
    _tell(pid, None)


def kill_tree(pid: int) -> None:
    """Parents first, so that none reports its child's death as a result."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                if not _is_guard(process):  # it has its own work to finish
                    process.kill()
                    kill_group(process.pid)
    kill_group(pid)


def kill_group(leader: int) -> None:
    """The group that a process leads, if it does: that holds the children whose parent has gone."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def _is_guard(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.cmdline()[-1:] == [__file__]
    return False


def start() -> "subprocess.Popen[bytes]":
    """Before a process is started, so that no time passes until it is watched."""
    global _guard
    with _lock:
        if _guard is None or _guard.poll() is not None:
            # Apart from the terminal, so that neither Ctrl-C nor a kill of our group reaches it.
            _guard = subprocess.Popen(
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
    pipe = start().stdin
    assert pipe
    with _lock, suppress(OSError):  # someone has just killed it
        pipe.write(json.dumps([pid, folder]).encode() + b"\n")


def _keep_guard() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a job scheduler sends it to every process
    watched: dict[int, str] = {}
    for pid, folder in map(json.loads, sys.stdin):
        if folder is None:
            watched.pop(pid, None)
        else:
            watched[pid] = folder
    for pid in watched:
        kill_tree(pid)
    for folder in filter(None, watched.values()):
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _keep_guard()
