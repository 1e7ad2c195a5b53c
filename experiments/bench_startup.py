"""The first minute after an install, beside the last release and beside scipy.

    python experiments/bench_startup.py [minimize] [nas] [fold] [quickstart]

Both trees run on this environment's libraries, with bytecode and with an empty cache of machine
code. Nothing is compiled at the install. The release comes from git, so this needs a clone.
"""

import compileall
import io
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from timing import print_table

RELEASE = "43c18a0"
ROOT = Path(__file__).parent.parent
NAS = "nas --problem cec17 --dim 10 --function 5 --runs 2 --budget 2000"
FOLD = "fold 1BXP --space 3d --runs 2 --budget 2000"
QUICKSTART = "run configs/quickstart.yaml"
SCRIPT = """
import numpy as np
def f(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2) + np.sum(np.sin(3 * x) ** 2)
B = [(-5, 5)] * 5
"""
CALLS = {
    "ours.py": "import optlearn; optlearn.minimize(f, bounds=B, budget=4000)",
    # 3,975 evaluations, and its polish
    "theirs.py": "import scipy.optimize as s; s.differential_evolution(f, B, maxiter=52, tol=0)",
}


class Install:
    def __init__(self, folder: Path, commit: str | None) -> None:
        self._folder = folder
        if commit:
            command = ["git", "archive", commit, "optlearn", "configs"]
            archive = subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(folder, filter="data")
        else:
            for name in ("optlearn", "configs"):
                without_caches = shutil.ignore_patterns("__pycache__")
                shutil.copytree(ROOT / name, folder / name, ignore=without_caches)
        for name, call in CALLS.items():
            (folder / name).write_text(SCRIPT + call)
        compileall.compile_dir(folder, quiet=1)

    def seconds(self, command: str, *paths: str) -> tuple[float, float]:
        """On the wall clock, and of the processor with the workers'."""
        cache = {"NUMBA_CACHE_DIR": str(self._folder / "machine_code")}
        program = [command] if command in CALLS else ["-m", "optlearn", *command.split()]
        before, start = os.times(), time.perf_counter()
        subprocess.run(
            [sys.executable, *program, *paths],
            cwd=self._folder,  # which puts this tree first on the path
            env=os.environ | cache,
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])

    def first(self, command: str) -> tuple[float, float]:
        shutil.rmtree(self._folder / "machine_code", ignore_errors=True)
        return self.seconds(command)

    def cases(self, wanted: Sequence[str]) -> Iterator[tuple[str, tuple[float, float]]]:
        if "nas" in wanted:
            yield "the first `nas`", self.first(NAS)
            yield "`nas` with nothing to do", self.seconds(NAS)
        if "fold" in wanted:
            yield "the first `fold`", self.first(FOLD)
            yield "`fold` with nothing to do", self.seconds(FOLD)
        if "quickstart" in wanted:
            yield "the first quickstart", self.first(QUICKSTART)
            yield "the quickstart with nothing to do", self.seconds(QUICKSTART)


def beside_scipy(install: Install) -> None:
    rounds = [
        (
            install.seconds("theirs.py")[0],
            install.first("ours.py")[0],
            install.seconds("ours.py")[0],
        )
        for _ in range(3)
    ]
    peer, first, later = map(statistics.median, zip(*rounds, strict=True))
    print_table(
        "A script that minimises a function in 4,000 evaluations: median seconds of 3",
        ["", "optlearn", "scipy's differential evolution", "ratio"],
        [["the first", first, peer, first / peer], ["a later one", later, peer, later / peer]],
    )


def main(folder: Path, wanted: Sequence[str]) -> None:
    installs = Install(folder / "then", RELEASE), Install(folder / "now", None)
    if "minimize" in wanted:
        beside_scipy(installs[1])
    pairs = zip(*(each.cases(wanted) for each in installs), strict=True)
    print_table(
        f"Whole commands, in seconds, beside commit {RELEASE}",
        ["command", RELEASE, "now", "ratio", f"{RELEASE}, processor", "now, processor", "ratio"],
        (
            [name, then[0], now[0], now[0] / then[0], then[1], now[1], now[1] / then[1]]
            for (name, then), (_, now) in pairs
        ),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or ["minimize", "nas", "fold", "quickstart"])
