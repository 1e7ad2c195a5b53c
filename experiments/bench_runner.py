"""What the runner costs: a second worker's gain, the time it adds to a run, and resuming."""

import tempfile
from pathlib import Path

import yaml
from timing import Usage, print_table, usage_of

import optlearn

LONG = {"problems": {"name": "cec17", "function": [5, 10, 21]}, "optimizers": "jso", "runs": 200}
TINY = {
    "problems": {"name": "cec17", "function": [1, 3, 4, 5, 6, 7, 8, 9, 10, 11], "dim": 10},
    "optimizers": {"name": "random", "population": 1},
    "stop": {"budget": 1},
    "runs": 10_000,
}


def run(folder: Path, experiment: dict[str, object], name: str, jobs: int) -> Usage:
    """The whole command, with its start-up and its tables."""
    config = folder / f"{name}.yaml"
    config.write_text(yaml.safe_dump(experiment))
    return usage_of("-m", "optlearn", "run", str(config), f"--out={folder}", f"--jobs={jobs}")


def main(folder: Path) -> None:
    run(folder, LONG | {"runs": 1}, "compiling", jobs=1)
    one, two = (run(folder, LONG, f"long_{jobs}", jobs).seconds for jobs in (1, 2))
    alone, together = (optlearn.load(folder / f"long_{jobs}")["seconds"].sum() for jobs in (1, 2))
    print_table(
        f"{3 * LONG['runs']} runs of jSO: the whole command, and the time inside its runs",
        ["one job (s)", "two jobs (s)", "times as fast", "in runs, one job", "in runs, two jobs"],
        [[one, two, one / two, alone, together]],
    )

    first, again = (run(folder, TINY, "tiny", jobs=1) for _ in range(2))
    runs = optlearn.load(folder / "tiny")
    added = 1e3 * (first.seconds - runs["seconds"].sum()) / len(runs)
    print_table(
        f"{len(runs):,} runs of one evaluation, on one job",
        ["command", "seconds", "parent's MB", "ms added to a run"],
        [["first", *first, added], ["again, with nothing to run", *again, ""]],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
