"""`optlearn report` from the store alone, with its figures and page, beside the last release.

    python experiments/bench_report.py [large]

`large` adds a store of 60,320 runs, which takes minutes. The release comes from git.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from bench_startup import RELEASE, ROOT, Install
from timing import print_table, usage_of

import optlearn

SUITE = {
    "problems": {"name": "cec17", "dim": 10},
    "optimizers": {"name": "random", "population": [20, 25, 50, 100]},
    "stop": {"budget": 300},
}


def beside(installs: list[Install], store: Path, repeats: int) -> list[float]:
    """The least of each clock. The two take turns, so that a busy spell hits both."""
    times = []
    for install in installs * repeats:
        with tempfile.TemporaryDirectory(dir=store.parent) as copy:
            shutil.copy(store / "runs.sqlite", copy)
            times.append(install.seconds("report", copy))
    then, now = ([*map(min, zip(*times[at::2], strict=True))] for at in (0, 1))
    return [x for old, new in zip(then, now, strict=True) for x in (old, new, new / old)]


def main(folder: Path, is_large: bool) -> None:
    installs = [Install(folder / "then", RELEASE), Install(folder / "now", None)]
    optlearn.run(ROOT / "configs/quickstart.yaml", folder, name="quickstart", report=False)
    count = len(optlearn.run(SUITE | {"runs": 52}, folder, name="suite", report=False))
    stores = [("the quickstart", "quickstart", 3), (f"{count:,} runs on 29 functions", "suite", 2)]
    print_table(
        f"A new report, in seconds, beside commit {RELEASE}",
        ["store", RELEASE, "now", "ratio", f"{RELEASE}, processor", "now, processor", "ratio"],
        ([title, *beside(installs, folder / name, repeats)] for title, name, repeats in stores),
    )
    if is_large:
        count = len(optlearn.run(SUITE | {"runs": 520}, folder, name="suite", report=False))
        usage = usage_of("-m", "optlearn", "report", str(folder / "suite"))
        print_table("A large report", ["runs", "seconds", "MB"], [[f"{count:,}", *usage]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), "large" in sys.argv[1:])
