"""`optlearn report`, with its figures and page, on a store and on one ten times as large."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import print_table, usage_of

import optlearn

EXPERIMENT = {
    "problems": {"name": "cec17", "dim": 10},
    "optimizers": {"name": "random", "population": [20, 25, 50, 100]},
    "stop": {"budget": 300},
}


def rows(folder: Path) -> Iterator[list[object]]:
    for runs in (52, 520):
        stored = optlearn.run(EXPERIMENT | {"runs": runs}, folder, name="suite", report=False)
        yield [f"{len(stored):,}", *usage_of("-m", "optlearn", "report", str(folder / "suite"))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        title = "A report on four optimizers and the 29 functions"
        print_table(title, ["runs", "seconds", "MB"], rows(Path(scratch)))
