"""A folder with an experiment on the toy plug-in, and ways to run it."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

from optlearn.cli.main import commands
from optlearn.core.errors import InputError
from optlearn.runner.experiment import read_experiment
from optlearn.runner.grid import Grid
from optlearn.runner.plugins import Plugins
from optlearn.runner.store import open_store

TOY = """\
plugins: [toy_plugin.py]
problems: [sphere]
optimizers: [blind]
stop: {budget: 30}
runs: 3
"""


class Lab:
    def __init__(self, root, text=TOY):
        self.root, self.config, self.out = root, root / "toy.yaml", root / "out"
        self.folder = self.out / "toy"
        self.plugin = Path(shutil.copy(Path(__file__).with_name("toy_plugin.py"), root))
        self.config.write_text(text)

    @contextmanager
    def open_grid(self, *overrides):
        """A grid while its plug-ins are loaded."""
        with closing(Plugins()) as plugins:
            yield Grid(read_experiment(self.config, overrides, plugins), plugins)

    def grid(self, *overrides):
        with self.open_grid(*overrides) as grid:
            return grid

    def arguments(self, *overrides, flags=()):
        sets = [part for each in overrides for part in ("--set", each)]
        return ["run", str(self.config), "--out", str(self.out), "--jobs", "1", *sets, *flags]

    def run(self, *overrides, flags=()):
        """The command in this process. Its workers are real."""
        arguments = self.arguments(*overrides, flags=flags)
        return CliRunner().invoke(commands, arguments, catch_exceptions=False)

    def forecast(self, *overrides):
        return self.run(*overrides, flags=["--dry-run"]).output

    def start(self, *overrides, flags=(), **options):
        """The command as a process that leads its own group, as in a terminal."""
        command = [sys.executable, "-m", "optlearn", *self.arguments(*overrides, flags=flags)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        environment = {k: v for k, v in os.environ.items() if not k.endswith("_THREADS")}
        return subprocess.Popen(
            command, start_new_session=True, env=environment, **pipes, **options
        )

    def runs(self):
        frame = pd.read_csv(self.folder / "runs.csv")
        return frame.drop(columns="seconds")

    def stored(self):
        try:
            with open_store(self.folder, verify=False) as store:
                return sum(map(len, store.statuses().values()))
        except InputError:
            return 0


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
