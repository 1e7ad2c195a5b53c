"""Ten times the rows of a CSV should cost about ten times the time and memory."""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from timing import cpu_seconds, print_table

import optlearn.optimizers  # noqa: F401
from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec
from optlearn.core.registry import DATASETS, OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.learning.training import Dataset, load_dataset, training_problem

SIZES = (50_000, 500_000)
MODEL = Spec("mlp", {"hidden": 4, "softmax": True})
ITERATIONS = {"lbfgs": 10, "ga": 1, "gsa": 1}


def write_table(path: Path, rows: int) -> Spec:
    """Six numbers, a colour and a class."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(SIZES[0], 6))
    colours = rng.choice(["red", "green", "blue"], len(numbers))
    classes = np.where(numbers[:, 0] * numbers[:, 1] > 0, "yes", "no")
    cells = np.column_stack([numbers.round(4), colours, classes])
    block = "".join(",".join(row) + "\n" for row in cells.tolist())
    path.write_text("a,b,c,d,e,f,colour,class\n" + block * (rows // len(cells)))
    return DATASETS.spec("csv", {"path": path, "target": "class"})


def peak_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def set_up_and_solve(solver: Solver, dataset: Dataset) -> None:
    solver.solve(training_problem(dataset, 0, MODEL, Spec("mse"), Instance()))


def measure(folder: Path) -> Iterator[list[object]]:
    specs = [write_table(folder / f"{rows}.csv", rows) for rows in SIZES]
    small, large = cpu_seconds(*(partial(load_dataset, spec) for spec in specs), repeats=1)
    datasets = [load_dataset(spec) for spec in specs]
    light, heavy = (dataset.inputs.nbytes / 1e6 for dataset in datasets)
    yield [
        "reading (memory: the table kept)",
        small,
        large,
        large / small,
        light,
        heavy,
        heavy / light,
    ]

    problems = [training_problem(d, 0, MODEL, Spec("mse"), Instance()) for d in datasets]
    for name, iterations in ITERATIONS.items():
        solver = Solver(OPTIMIZERS.create(name), Stop(iterations=iterations))
        calls = [partial(solver.solve, problem) for problem in problems]
        calls[0]()  # compiles
        small, large = (seconds / iterations for seconds in cpu_seconds(*calls, repeats=2))
        light, heavy = (peak_megabytes(partial(set_up_and_solve, solver, d)) for d in datasets)
        yield [f"{name}, an iteration", small, large, large / small, light, heavy, heavy / light]


if __name__ == "__main__":
    header = ["step", "s, 50,000", "s, 500,000", "ratio", "MB, 50,000", "MB, 500,000", "ratio"]
    with tempfile.TemporaryDirectory() as scratch:
        print_table("A CSV of 50,000 and 500,000 rows, MLP(4,SM)", header, measure(Path(scratch)))
