import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import optimize, stats

from optlearn.base.errors import InputError
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.population.differential import DifferentialEvolution, distinct_others
from optlearn.optimizers.population.swarm import ParticleSwarm
from optlearn.problems.function.problem import from_function


def sphere(points):
    return ((points - 1) ** 2).sum(axis=-1)


def test_partners_differ_and_are_equally_likely():
    rng = np.random.default_rng(0)
    seen = Counter(
        (own, *others)
        for _ in range(600)
        for own, others in enumerate(distinct_others(5, 3, rng).T)
    )
    assert set(seen) == set(itertools.permutations(range(5), 4))
    assert stats.chisquare(list(seen.values())).pvalue > 1e-4


@pytest.mark.parametrize("crossover", ["binomial", "exponential"])
@pytest.mark.parametrize("mutation", ["rand1", "rand2", "best1", "best2", "current_to_best1"])
def test_de_converges_at_the_rate_of_scipys(mutation, crossover):
    bounds, seeds, generations = [(-5, 5)] * 6, range(4), 30
    ours = DifferentialEvolution(60, f=0.7, cr=0.6, mutation=mutation, crossover=crossover)
    problem = from_function(sphere, bounds, batch=True)
    mine = [Solver(ours, Stop(iterations=generations), seed=s).solve(problem).best for s in seeds]
    theirs = [
        optimize.differential_evolution(
            lambda x: sphere(x.T),
            bounds,
            strategy=mutation.replace("_", "") + crossover[:3],
            maxiter=generations,
            popsize=10,
            mutation=0.7,
            recombination=0.6,
            seed=seed,
            polish=False,
            init="random",
            updating="deferred",
            vectorized=True,
        ).fun
        for seed in seeds
    ]
    assert np.log10(mine).mean() == pytest.approx(np.log10(theirs).mean(), abs=0.9)


@pytest.mark.parametrize(
    ("crossover", "expected"), [("binomial", 1 + 9 * 0.6), ("exponential", (1 - 0.6**10) / 0.4)]
)
def test_crossover_takes_the_expected_number_of_coordinates(crossover, expected):
    rng = np.random.default_rng(0)
    points = rng.random((4000, 10))
    changed = DifferentialEvolution(cr=0.6, crossover=crossover).trials(points, 0, rng) != points
    assert changed.any(axis=1).all()
    assert changed.mean(axis=0) == pytest.approx(expected / 10, abs=0.04)


@pytest.mark.parametrize("topology", ["global", "ring"])
def test_the_swarm_moves_as_the_textbook_loop_does(topology):
    size, dim, steps, batches = 5, 3, 12, []
    problem = from_function(lambda x: batches.append(x) or sphere(x), [(0, 4)] * dim, batch=True)
    swarm = ParticleSwarm(size, 0.9, 0.4, 2.0, 1.5, topology, max_speed=0.3)
    Solver(swarm, Stop(budget=size * steps)).solve(problem)

    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, (size, dim))
    v, bests = (rng.uniform(0, 4, (size, dim)) - x) / 2, x.copy()
    for step in range(1, steps):
        r1, r2 = rng.random((2, size, dim))
        for i, j in np.ndindex(size, dim):
            neighbours = bests if topology == "global" else bests[[i - 1, i, (i + 1) % size]]
            pull = 2 * r1[i, j] * (bests[i, j] - x[i, j])
            pull += 1.5 * r2[i, j] * (min(neighbours, key=sphere)[j] - x[i, j])
            v[i, j] = np.clip((0.9 - 0.5 * step / steps) * v[i, j] + pull, -1.2, 1.2)
            x[i, j] += v[i, j]
            if not 0 <= x[i, j] <= 4:
                x[i, j], v[i, j] = np.clip(x[i, j], 0, 4), -v[i, j] / 2
        np.testing.assert_allclose(batches[step], x, atol=1e-12)
        bests = np.where((sphere(x) < sphere(bests))[:, None], x, bests)


def test_only_a_falling_inertia_needs_a_budget():
    problem = from_function(sphere, [(0, 4)])
    assert Solver(ParticleSwarm(), Stop(iterations=50)).solve(problem).best < 1e-4
    with pytest.raises(InputError, match="budget"):
        Solver(ParticleSwarm(final_inertia=0.4), Stop(iterations=50)).solve(problem)
