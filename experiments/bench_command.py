"""A program as a problem: the gain of parallel calls, our cost for a call, and a long journal."""

import subprocess
import tempfile
import time
from pathlib import Path

from timing import print_table, usage_of

import optlearn


def run_seconds(folder: Path, name: str, program: str, calls: int, **settings: int) -> float:
    """The time of one run, with its journal."""
    names = [f"x{index}" for index in range(settings.pop("variables", 4))]
    problem = {
        "name": "command",
        "run": ["sh", "-c", program, "sh", *(f"{{{name}}}" for name in names)],
        "variables": {name: {"low": 0, "high": 1} for name in names},
        "timeout": 60,
    }
    experiment = {"problems": problem | settings, "optimizers": "de", "stop": {"budget": calls}}
    return optlearn.run(experiment, folder, name=name, jobs=1, report=False)["seconds"].item()


def bare_seconds(program: str, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        subprocess.run(["sh", "-c", program, "sh", "1"], capture_output=True, check=True)
    return time.perf_counter() - start


def main(folder: Path) -> None:
    sleepy, instant = "sleep 0.2; echo $1", "echo $1"
    one, four = (run_seconds(folder, f"parallel_{n}", sleepy, 80, parallel=n) for n in (1, 4))
    print_table(
        "80 calls of a program that sleeps 0.2 s",
        ["parallel: 1 (s)", "parallel: 4 (s)", "times as fast"],
        [[one, four, one / four]],
    )

    calls = 10_000
    ours = 1e3 * run_seconds(folder, "long", instant, calls, variables=20) / calls
    bare = 1e3 * bare_seconds(instant, 500) / 500
    report = usage_of("-m", "optlearn", "report", str(folder / "long")).seconds
    print_table(
        f"{calls:,} calls of a program that only prints, with 20 variables",
        ["ms a call", "subprocess.run alone", "our own ms a call", "the report (s)"],
        [[ours, bare, ours - bare, report]],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
