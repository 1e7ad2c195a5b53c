"""`make bench-gpu`: check the TensorFlow engine against the native one, and time it.

    python experiments/check_gpu.py [--stablehlo step.mlir]

It ends with status 1 if the engines disagree. Without a GPU it says so, and uses the processor.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from stablehlo import export_step, run_exported
from timing import print_table

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop
from optlearn.nas.cells import Architecture
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.engines.network import Chunk, PointNetwork
from optlearn.nas.engines.tensorflow_network import TensorFlowNetwork
from optlearn.nas.engines.tensorflow_setup import worker_device
from optlearn.nas.notation import parse
from optlearn.nas.plan import build_plan
from optlearn.nas.space import SearchSpace
from optlearn.nas.training import RATE, draw_inputs

PROBLEM = optlearn.problem("cec17", function=5, dim=30)
ENGINES = NativeNetwork, TensorFlowNetwork
INPUTS = {dtype: draw_inputs(0).astype(dtype) for dtype in ("float32", "float64")}
TOLERANCE = 1e-8  # in float64, of the largest number compared
EVERY_OPERATION = {
    "conv, max, avg": "conv max avg / 0-1 0-2 1-2 1-3 2-6 3-6 0-6",
    "PNAS's eight": "sep3(0)+max(1) sep5(2)+avg(0) sep7(1)+id(2) 1x7_7x1(0)+dil3(3)",
}
# Networks in a round, their batch size, and the steps that are timed.
ROUNDS = [(1, 1, 1000), (32, 1, 200), (1, 64, 32), (32, 64, 8)]


def networks(
    engine: type[PointNetwork], cells: list[Architecture], dtype: str = "float32"
) -> list[PointNetwork]:
    rng, plans = np.random.default_rng(0), [build_plan(cell.graph, PROBLEM.dim) for cell in cells]
    return [engine(plan, plan.draw_weights(rng), INPUTS[dtype], dtype) for plan in plans]


def random_cells(count: int) -> list[Architecture]:
    rng = np.random.default_rng(0)
    return [SearchSpace().sample(rng) for _ in range(count)]


def unlimited() -> Objective:
    return Objective(PROBLEM, Stop(), np.zeros(PROBLEM.dim), gradient_cost=0)


def difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def agreement_rows() -> Iterator[list[object]]:
    for name, genotype in EVERY_OPERATION.items():
        found = []
        for engine in ENGINES:
            [network] = networks(engine, [parse(genotype)], "float64")
            outputs = network.outputs(network.inputs[:8])
            network.train(unlimited(), Chunk(8, 8, RATE))
            gradient = network.moments[0].copy()
            network.train(unlimited(), Chunk(32, 8, RATE))
            found.append((outputs, gradient, network.weights))
        yield [name, *map(difference, *found)]


def timing_rows() -> Iterator[list[object]]:
    for count, size, steps in ROUNDS:
        times = []
        for engine in ENGINES:
            members = networks(engine, random_cells(count))
            first, chunks = [Chunk(size, size, RATE)], [Chunk(steps * size, size, RATE)]
            engine.train_together(unlimited(), members, first * count)  # compiles
            began = time.perf_counter()
            engine.train_together(unlimited(), members, chunks * count)
            times.append(1e6 * (time.perf_counter() - began) / steps)
        yield [count, size, *map(round, times), times[0] / times[1]]


def export(path: Path) -> float:
    """Returns how far the module, run from its text, is from the engine."""
    members = networks(TensorFlowNetwork, random_cells(32))
    module, inputs, outputs = export_step(unlimited(), members, Chunk(4, 1, RATE))
    path.write_text(module, encoding="utf-8")
    arrays = {f"input_{at}": each for at, each in enumerate(inputs)}
    arrays |= {f"output_{at}": each for at, each in enumerate(outputs)}
    np.savez_compressed(path.with_suffix(".npz"), **arrays)
    again = run_exported(path.read_text(encoding="utf-8"), inputs, outputs)
    pairs = zip(again, outputs, strict=True)
    return max(difference(ours[np.isfinite(its)], its[np.isfinite(its)]) for ours, its in pairs)


@click.command()
@click.option(
    "--stablehlo",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the training loop of a round of 32 here, and example inputs and outputs beside it.",
)
def main(stablehlo: Path | None) -> None:
    device = worker_device()
    is_gpu = device.device_type == "GPU"
    print(f"TensorFlow runs on {device.name}." + ("" if is_gpu else " No GPU is visible."))
    rows = list(agreement_rows())
    header = ["operations", "outputs", "gradient", "weights after 5 steps"]
    print_table("The largest difference from the native engine, in float64", header, rows)
    header = ["networks", "batch", "native", "tensorflow", "native / tensorflow"]
    print_table("Microseconds for a step of a round, on F5 at D = 30", header, timing_rows())
    if stablehlo:
        print(f"\nWrote {stablehlo}. Run from that file, it differs by {export(stablehlo):.1g}.")
    if not all(figure <= TOLERANCE for row in rows for figure in row[1:]):
        raise SystemExit(f"The engines differ by more than {TOLERANCE:g}.")


if __name__ == "__main__":
    main()
