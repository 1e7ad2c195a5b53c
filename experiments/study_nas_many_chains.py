"""Does a network trained on many chains together help on a new one, as Rakhshani et al. guess?

Each trial draws its own random chains in 2D, trains its own networks, and gives each to NAS-1 on
chains that none has seen. Many chains either take turns to train one fixed cell, each with its own
head, or `nas` searches on their mean energy. Gradients are free. All chains have one length, so
that a head can be kept. The trials are independent, and are the tests' pairs.
"""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from paired import compared
from study_transfer import search, solve
from timing import print_table

import optlearn
from optlearn.base.arrays import Array
from optlearn.base.settings import Spec
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.source import SourceRun
from optlearn.core.stop import Stop
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.engines.network import Chunk
from optlearn.nas.notation import CHAIN, parse
from optlearn.nas.plan import build_plan
from optlearn.nas.training import RATE, draw_inputs, fresh_weights
from optlearn.problems.protein.published import OTHER_CHAINS, PAPER_CHAINS

TRIALS, MANY, UNSEEN, RESIDUES = 15, 20, 5, 25
TRAINING, BUDGET = 100_000, 1000
MEANS = 20_000  # four times the energies of the others: with fewer, the fold often stays knotted
BATCH_SIZE, ROWS_A_TURN, RATES = 10, 50, (RATE, RATE / 100)
INPUTS = draw_inputs(0).astype("float32")
NAMED = {*PAPER_CHAINS.values(), *OTHER_CHAINS.values()}


class MeanEnergy(Problem):
    has_gradient, hop_temperature = True, 1.0

    def __init__(self, chains: Sequence[Problem]) -> None:
        super().__init__(chains[0].space)
        self._chains = chains

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        found = [chain.evaluate(points, gradient=True) for chain in self._chains]
        values, slopes = [each.values for each in found], [each.gradients for each in found]
        return Evaluations(points, np.mean(values, axis=0), gradients=np.mean(slopes, axis=0))


def draw_chains(count: int, rng: np.random.Generator) -> list[Problem]:
    """None is a named chain or another of these, in either direction."""
    chains: list[str] = []
    while len(chains) < count:
        chain = "".join(rng.choice(["A", "B"], RESIDUES))
        if not {chain, chain[::-1]} & {*NAMED, *chains}:
            chains.append(chain)
    return [optlearn.problem("protein", sequence=chain) for chain in chains]


def train(problems: Sequence[Problem], seed: int, budget: int = TRAINING) -> SourceRun:
    """The problems take turns to train one body. Each has its own head."""
    rng, dim = np.random.default_rng(seed), problems[0].dim
    plan = build_plan(parse(CHAIN).graph, dim)
    shared = slice(plan.head.start)
    networks = [NativeNetwork(plan, fresh_weights(plan, p.space, rng), INPUTS) for p in problems]
    objectives = [Objective(each, Stop(), np.zeros(dim), gradient_cost=0) for each in problems]
    last, rates = networks[0], np.geomspace(*RATES, budget // ROWS_A_TURN)
    for rate, network, objective in zip(rates, cycle(networks), cycle(objectives)):
        network.weights[shared] = last.weights[shared]
        network.moments[:, shared] = last.moments[:, shared]
        network.train(objective, Chunk(ROWS_A_TURN, BATCH_SIZE, rate))
        last = network
    best = float(np.median([network.lowest for network in networks]))
    artifacts = {"architecture": CHAIN, "weights": last.weights, "input_seed": 0}
    return SourceRun(Spec("trained"), seed, best, budget, np.zeros(dim), artifacts)


def trial(seed: int) -> dict[tuple[str, str], tuple[float, float]]:
    """By training and head: the source's median best value, and the mean on the unseen chains."""
    chains = draw_chains(MANY + UNSEEN, np.random.default_rng(seed))
    seen, unseen = chains[:MANY], chains[MANY:]
    one = search(seen[0], "one", TRAINING, seed)
    many = search(MeanEnergy(seen), "many", MEANS, seed)
    function = optlearn.problem("cec17", function=1, dim=30, instance=seed + 1)
    sources = {
        (f"{MANY} chains, fixed cell", "new"): train(seen, seed),
        ("one chain, fixed cell", "new"): train(seen[:1], seed),
        ("CEC's F1, fixed cell", "new"): train([function], seed),
        ("none, fixed cell", "new"): train(seen[:1], seed, budget=0),
        (f"{MANY} chains, by nas", "new"): many,
        ("one chain, by nas", "new"): one,
        (f"{MANY} chains, by nas", "extend"): many,
        ("one chain, by nas", "extend"): one,
    }

    def mean_energy(sources: list[SourceRun], name: str, **given: str) -> float:
        numbered = enumerate(unseen, seed * UNSEEN)
        runs = (solve(chain, BUDGET, i, sources, name, **given) for i, chain in numbered)
        return float(np.mean([run.best for run in runs]))

    found = {
        (training, head): (source.best, mean_energy([source], "nas1", head=head))
        for (training, head), source in sources.items()
    }
    return found | {("basin_hopping", "none"): (np.nan, mean_energy([], "basin_hopping"))}


def main() -> None:
    trials = [trial(seed) for seed in range(TRIALS)]
    energies: dict[tuple[str, str], Array] = {
        key: np.array([each[key][1] for each in trials]) for key in trials[0]
    }
    many = [key for key in energies if key[0].startswith(f"{MANY} chains")]
    print_table(
        f"NAS-1 with {BUDGET:,} evaluations on {TRIALS * UNSEEN} unseen chains of {RESIDUES} "
        f"residues, after {TRAINING:,} of training, or {MEANS:,} of the mean energy. "
        "Differences have 95% intervals",
        ["training", "head", "best in training", "mean energy"]
        + [f"above {training}, {head}" for training, head in many],
        (
            [*key, float(np.median([each[key][0] for each in trials])), found.mean()]
            + [compared(found - energies[other]) if other != key else "" for other in many]
            for key, found in energies.items()
        ),
    )


if __name__ == "__main__":
    main()
