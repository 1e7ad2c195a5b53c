"""Trains the network of `foldnet`, for 2D and for 3D, and writes its weights into the package.

    python experiments/train_foldnet.py [FOLDER]

A round folds random chains, and then teaches the network to grow all the folds so far, from either
end. Each half of a round leaves a file in FOLDER, and is skipped if that is there. TensorFlow uses
a GPU if it sees one.
"""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from fresh_chains import fresh_chains
from timing import print_table

from optlearn.base.arrays import Array
from optlearn.base.chain import coordinates
from optlearn.base.files import replacing
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.foldnet import network
from optlearn.optimizers.foldnet.optimizer import search
from optlearn.optimizers.foldnet.survey import COUNTS, directions, survey
from optlearn.optimizers.hybrid.basin_hopping import BasinHopping
from optlearn.problems.protein.problem import Protein

Arrays = dict[str, Array]


class Round(NamedTuple):
    teacher: str  # the optimizer that folds the chains
    chains: int
    shortest: int
    longest: int
    budget: int  # evaluations a residue, for each chain
    steps: int  # of Adam


# In 3D, basin hopping folds a long chain better in the same time.
ROUNDS = {
    "3d": [
        Round("basin_hopping", 2500, 10, 28, 400, 2500),
        Round("basin_hopping", 920, 25, 70, 400, 5000),
    ],
    "2d": [
        Round("basin_hopping", 2500, 10, 28, 400, 2500),
        Round("foldnet", 690, 25, 70, 100, 5000),
    ],
}
BATCH, LEARNING_RATE, WEIGHT_DECAY = 512, 3e-3, 0.1
JITTER = 0.03  # bond lengths. A chain that the network grows is rougher than a relaxed one.
SHARPNESS = {"2d": 150.0, "3d": 70.0}  # a bond counts for the few directions nearest to it


def chains_of(number: int, plan: Round) -> list[str]:
    lengths = np.resize(np.arange(plan.shortest, plan.longest + 1), plan.chains)
    return fresh_chains("training", lengths.tolist(), seed=number)


def fold(chains: Sequence[str], plan: Round, space: str, weights: network.Weights) -> Arrays:
    """The chains' folds, end to end."""
    own = SimpleNamespace(minimize=partial(search, weights))
    teacher, places = {"foldnet": own, "basin_hopping": BasinHopping()}[plan.teacher], []
    for seed, chain in enumerate(chains):
        solver = Solver(teacher, Stop(budget=plan.budget * len(chain)), gradient_cost=0, seed=seed)
        places.append(coordinates(solver.solve(Protein(chain, space)).point, space))
    return {
        "places": np.concatenate(places).astype(np.float32),
        "is_a": np.array(list("".join(chains))) == "A",
        "lengths": np.array([len(chain) for chain in chains]),
    }


def batches(folds: Sequence[Arrays], space: str, steps: int) -> Iterator[tuple[Array, ...]]:
    """What is seen from random tips, and the bond that each fold has there."""
    places, is_a, lengths = (
        np.concatenate([each[name][::way] for way in (1, -1) for each in folds])
        for name in ("places", "is_a", "lengths")
    )
    ends, is_a = np.cumsum(lengths), is_a.astype(np.int64)
    spans = np.stack(
        [(ends - lengths).repeat(lengths), np.arange(ends[-1]), ends.repeat(lengths) - 1], 1
    )
    spans = spans[(spans[:, 0] < spans[:, 1]) & (spans[:, 1] < spans[:, 2])]
    rng = np.random.default_rng(len(folds))
    while steps > 0:
        rough = places + rng.normal(0, JITTER, places.shape) * [1, 1, space == "3d"]
        order = rng.permutation(spans)[: BATCH * min(steps, len(spans) // BATCH)]
        for tips in order.reshape(-1, BATCH, 3):
            view = survey(rough, is_a, tips, space)
            bonds = np.einsum("bij,bj->bi", view.axes, places[tips[:, 1] + 1] - rough[tips[:, 1]])
            bonds /= np.linalg.norm(bonds, axis=1, keepdims=True)
            yield view.context, view.sites, bonds.astype(np.float32)
            steps -= 1


def logits(weights: Sequence, context: Array, sites: Array) -> Array:
    """`network.logits` in TensorFlow."""
    from optlearn.nas.engines.tensorflow_setup import tf

    layer = context
    for matrix, bias in zip(weights[:-2:2], weights[1:-2:2], strict=True):
        layer = tf.nn.relu(tf.nn.bias_add(layer @ matrix, bias))
    layer = tf.nn.bias_add(layer @ weights[-2], weights[-1])
    return layer[:, COUNTS:] + network.GAIN * (layer[:, None, :COUNTS] @ sites)[:, 0]


def fit(start: network.Weights, folds: Sequence[Arrays], space: str, steps: int) -> Arrays:
    """Cross-entropy between the network's odds and the direction of each fold's next bond."""
    from optlearn.nas.engines.tensorflow_setup import tf

    weights = [tf.Variable(each) for each in start]
    rate = tf.keras.optimizers.schedules.CosineDecay(
        0.0, steps - steps // 20, warmup_target=LEARNING_RATE, warmup_steps=steps // 20
    )
    adam = tf.keras.optimizers.AdamW(rate, WEIGHT_DECAY)

    @tf.function
    def step(context: Array, sites: Array, bonds: Array) -> Array:
        wanted = tf.nn.softmax(SHARPNESS[space] * bonds @ directions(space))
        with tf.GradientTape() as tape:
            losses = tf.nn.softmax_cross_entropy_with_logits(
                wanted, logits(weights, context, sites)
            )
            loss = tf.reduce_mean(losses)
        adam.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss

    losses = [float(step(*batch)) for batch in batches(folds, space, steps)]
    return {"loss": np.mean(losses[-100:])} | {str(i): w.numpy() for i, w in enumerate(weights)}


def stage(file: Path, make: Callable[[], Arrays]) -> Arrays:
    """What `make` gives, with its `seconds` of processor time: from the file, if it is there."""
    if not file.exists():
        began = time.process_time()
        made = make()
        with replacing(file) as draft:
            np.savez(draft, seconds=time.process_time() - began, **made)
    with np.load(file) as stored:
        return dict(stored)


def train(folder: Path, rounds: Mapping[str, Sequence[Round]], target: Path) -> Iterator[list]:
    """Yields a row for each round, and at last writes the weights to `target`."""
    shipped = {}
    for space, plans in rounds.items():
        weights, folds = network.untrained_weights(space), []
        for number, plan in enumerate(plans):
            folding = partial(fold, chains_of(number, plan), plan, space, weights)
            folds.append(stage(folder / f"{space}_{number}_folds.npz", folding))
            fitting = partial(fit, weights, folds, space, plan.steps)
            fitted = stage(folder / f"{space}_{number}_weights.npz", fitting)
            weights = [fitted[str(i)] for i in range(len(weights))]
            chains = f"{plan.chains:,} of {plan.shortest} to {plan.longest}"
            evaluations = f"{plan.budget * folds[-1]['lengths'].sum():,}"
            figures = folds[-1]["seconds"], fitted["seconds"], fitted["loss"]
            yield [space, plan.teacher, chains, evaluations, *map(float, figures)]
        shipped |= {f"{space}_{i}": each.astype(np.float16) for i, each in enumerate(weights)}
    with replacing(target) as draft:
        np.savez_compressed(draft, **shipped)


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "results/foldnet")
    print_table(
        "Rounds of training, with their seconds of processor time",
        ["space", "teacher", "chains", "evaluations", "folding", "fitting", "loss"],
        train(folder, ROUNDS, network.WEIGHTS_FILE),
    )
