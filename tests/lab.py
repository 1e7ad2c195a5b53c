"""A folder with an experiment on the toy plug-in, and ways to run it."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

import pandas as pd
import psutil
from click.testing import CliRunner

from optlearn.base.errors import InputError
from optlearn.cli.main import commands
from optlearn.experiment.grid import plan
from optlearn.runner.messages import RemoteParent
from optlearn.runner.worker.serving import run_batch
from optlearn.store.database import open_store

TOY = """\
plugins: [toy_plugin.py]
problems: [sphere]
optimizers: [blind]
stop: {budget: 30}
runs: 3
"""


class NoWorkers:
    """A pool that makes the runs in this process, as new workers are slow to start."""

    def __init__(self, jobs, inputs):
        self.inbox, self._inputs = SimpleQueue(), inputs
        self._thread, self._answers = ThreadPoolExecutor(1), SimpleQueue()

    def capacity(self):
        return 1

    def submit(self, runs):
        parent = RemoteParent(self._send, lambda: self._answers.get(timeout=30))
        return self._thread.submit(run_batch, runs, self._inputs, parent)

    def collect(self, future):
        return future.result()

    def close(self):
        self._answers.put([])
        self._thread.shutdown()

    def _send(self, message):
        self.inbox.put(message._replace(reply=self._answers.put if message.is_awaited else None))


class Lab:
    def __init__(self, root, text=TOY):
        self.root, self.config, self.out = root, root / "toy.yaml", root / "out"
        self.folder = self.out / "toy"
        self.plugin = Path(shutil.copy(Path(__file__).with_name("toy_plugin.py"), root))
        self.config.write_text(text)

    def open_grid(self, *overrides):
        """A grid while its plug-ins are loaded."""
        return plan(self.config, overrides)

    def grid(self, *overrides):
        with self.open_grid(*overrides) as grid:
            return grid

    def arguments(self, *overrides, flags=()):
        sets = [part for each in overrides for part in ("--set", each)]
        return ["run", str(self.config), "--out", str(self.out), "--jobs", "1", *sets, *flags]

    def run(self, *overrides, flags=()):
        """The command in this process. Its workers are real."""
        return invoke(*self.arguments(*overrides, flags=flags))

    def forecast(self, *overrides):
        return self.run(*overrides, flags=["--dry-run"]).output

    def start(self, *overrides, flags=(), **options):
        """The command as a process that leads its own group, as in a terminal."""
        command = [sys.executable, "-m", "optlearn", *self.arguments(*overrides, flags=flags)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        environment = {k: v for k, v in os.environ.items() if not k.endswith("_THREADS")}
        # Tests that run in a shell's background would hand on an ignored Ctrl-C.
        usual = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return subprocess.Popen(
                command, start_new_session=True, env=environment, **pipes, **options
            )
        finally:
            signal.signal(signal.SIGINT, usual)

    def runs(self):
        frame = pd.read_csv(self.folder / "runs.csv")
        return frame.drop(columns="seconds")

    def stored(self):
        try:
            with open_store(self.folder, verify=False) as store:
                return sum(map(len, store.statuses().values()))
        except InputError:
            return 0


def are_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def invoke(*arguments):
    return CliRunner().invoke(commands, arguments, catch_exceptions=False)


def wait_until(condition, seconds=90, poll=0.02):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(poll)
