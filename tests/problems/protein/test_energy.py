import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import optlearn
from optlearn.base.chain import coordinates
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.machine.calls import call_address
from optlearn.machine.jit import jit
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.optimizers.population.random_search import RandomSearch

chains = st.text("AB", min_size=3, max_size=40)
spaces = st.sampled_from(["2d", "3d"])
seeds = st.integers(0, 2**32 - 1)


def protein(sequence, space="2d"):
    return optlearn.problem("protein", sequence=sequence, space=space)


def plain_energy(chain, space, angles):
    """The model, a term at a time."""
    bends, rises = angles[: len(chain) - 2], [0, *angles[len(chain) - 2 :]]
    places = [np.zeros(3), np.array([1, 0, 0] if space == "2d" else [0, 1, 0])]
    for i in range(len(bends)):
        t, b = (sum(bends[: i + 1]), 0) if space == "2d" else (bends[i], rises[i])
        bond = math.cos(t) * math.cos(b), math.sin(t) * math.cos(b), math.sin(b)
        places.append(places[-1] + bond)
    energy = sum(1 - math.cos(bend) for bend in bends) / 4
    for i, j in itertools.combinations(range(len(chain)), 2):
        if j > i + 1:
            r = math.dist(places[i], places[j])
            energy += 4 * (r**-12 - {"AA": 1, "BB": 0.5}.get(chain[i] + chain[j], -0.5) * r**-6)
    return energy


@given(chains, spaces, seeds)
def test_energy_is_the_models(chain, space, seed):
    problem = protein(chain, space)
    angles = np.random.default_rng(seed).uniform(*problem.bounds.T)
    expected = pytest.approx(plain_energy(chain, space, angles), rel=1e-9)
    assert problem.value(angles)[0] == expected
    assert problem.value_and_gradient(angles)[0][0] == expected


@pytest.mark.parametrize("space", ["2d", "3d"])
@pytest.mark.parametrize("sequence", ["ABA", "ABBA", "F13", "1AGT"])
def test_gradients_match_autodiff(sequence, space):
    problem = protein(sequence, space)
    angles = tf.constant(np.random.default_rng(0).uniform(-1.2, 1.2, (6, problem.dim)))
    with tf.GradientTape() as tape:
        tape.watch(angles)
        expected = problem.tensorflow_form()(angles)
    slopes = tape.gradient(expected, angles).numpy()
    values, gradients = problem.value_and_gradient(angles.numpy())
    np.testing.assert_allclose(values, expected, rtol=1e-9)
    assert (np.abs(gradients - slopes).max(axis=1) <= 1e-8 * np.abs(slopes).max(axis=1)).all()


def test_a_published_conformation_has_its_published_energy():
    # Li, Li and Gong 2014
    degrees = [85.4499, 85.9482, -49.7703, 84.7718, 87.0443, -83.9978, 111.9129, -83.0073]
    degrees += [86.8928, 84.9553, -59.6743]
    assert protein("F13").value(np.radians(degrees))[0] == pytest.approx(-3.2941, abs=2e-4)


@given(chains, spaces, seeds)
def test_an_optimizer_may_step_whole_turns_outside_the_box(chain, space, seed):
    problem, rng = protein(chain, space), np.random.default_rng(seed)
    angles = rng.uniform(-0.5, 0.5, problem.dim)
    objective = Objective(problem, Stop(), angles)
    value = objective.value(angles + math.tau * rng.integers(-3, 4, problem.dim))[0]
    assert value == pytest.approx(plain_energy(chain, space, angles), rel=1e-9, abs=1e-9)
    np.testing.assert_allclose(objective.best.point, angles, atol=1e-12)


def test_residues_that_coincide_keep_everything_finite():
    values, gradients = protein("AABAB").value_and_gradient([math.pi] * 3)
    assert 1e30 < values[0] < math.inf
    assert np.isfinite(gradients**2).all()


@jit
def call(kernel, angles, vector, seed=0):
    np.random.seed(seed)
    call_address(kernel.address, angles, vector, kernel.reals, kernel.integers)
    return vector


@given(chains, spaces, seeds)
def test_a_move_gives_finite_angles_and_leaves_its_start(chain, space, seed):
    problem = protein(chain, space)
    angles = np.random.default_rng(seed).uniform(-0.5, 0.5, problem.dim)
    start = angles.copy()
    moved = call(problem.move_kernel(), angles, np.full(problem.dim, np.nan), seed)
    assert np.isfinite(moved).all()
    assert (angles == start).all()


@pytest.mark.parametrize("space", ["2d", "3d"])
def test_moves_change_a_fold_and_seldom_tangle_it(space):
    """The share left clear depends on the fold: over 25 in 2D it was 0.74 with a deviation of
    0.21, and of random angles 0.001. So many folds are pooled, and 0.5 is five errors away."""
    problem, changed, clear = protein("F21", space), [], []
    for seed in range(20):
        angles = optlearn.minimize(problem, "basin_hopping", budget=5000, seed=seed).x
        for move in range(25 * seed, 25 * seed + 25):
            moved = call(problem.move_kernel(), angles, np.empty(problem.dim), move)
            distances = pdist(coordinates(moved, space))
            changed.append(np.abs(distances - pdist(coordinates(angles, space))).max() > 0.3)
            clear.append(distances.min() > 0.7)
    assert np.mean(changed) > 0.85  # 0.95, with a deviation of 0.03 between folds
    assert np.mean(clear) > 0.5


def test_an_angle_beyond_the_box_wraps():
    problem = protein("F13", "2d")
    angles = np.full(problem.dim, 0.3)
    objective = Objective(problem, Stop(budget=10), angles)
    turned = objective.value(angles + 2 * np.pi * np.arange(-5, 6))
    assert turned == pytest.approx(problem.value(angles), rel=1e-9)


def crosses_itself(angles):
    """In the plane: the ends of one bond lie on both sides of another, and the other way round."""
    places = coordinates(angles, "2d") @ [1, 1j, 0]
    sides = ((places - places[:-1, None]) / np.diff(places)[:, None]).imag
    straddles = sides[:, :-1] * sides[:, 1:] < -1e-12
    return np.triu(straddles & straddles.T, 2).any()


@given(st.integers(3, 300), spaces, seeds)
def test_a_random_start_is_bent_and_clear_of_itself(length, space, seed):
    angles = protein("A" * length, space).space.draw_start(np.random.default_rng(seed))
    assert pdist(coordinates(angles, space)).min() > 0.9
    assert angles.all()


@pytest.mark.parametrize("name", ["basin_hopping", "lbfgs", "lshade", "random"])
@pytest.mark.parametrize(("length", "budget"), [(29, 2), (29, 500), (400, 50)])
def test_no_reported_fold_crosses_itself(name, length, budget):
    problem = protein(("BAAAB" * 80)[:length])
    result = optlearn.minimize(problem, name, budget=budget)
    assert not crosses_itself(result.x)
    assert result.fun == pytest.approx(problem.value(result.x)[0])
    assert result.fun <= problem.value(np.zeros(problem.dim))[0]


def test_a_crossed_fold_is_discarded_even_if_its_energy_is_low():
    """A long, packed chain can gain more elsewhere than one crossing costs."""
    problem, loop = protein("A" * 8), np.full(6, 1.4)
    problem.evaluate = lambda x, *_: Evaluations(x, -np.abs(x).sum(axis=1), gradients=x)
    problem.space.start = loop
    outcome = Solver(RandomSearch(), Stop(budget=1)).solve(problem)
    assert crosses_itself(loop)
    assert outcome.notes["discarded_best"] == pytest.approx(-8.4)
    assert outcome.best == outcome.trace[:, 1].min() == 0
    assert not outcome.point.any()


def test_basin_hopping_folds_a_chain_on_a_small_budget():
    problem = protein("1ARE")
    runs = [optlearn.minimize(problem, "basin_hopping", budget=5000, seed=s) for s in range(8)]
    assert max(run.fun for run in runs) < problem.value(np.zeros(problem.dim))[0] - 5


@pytest.mark.parametrize("space", ["2d", "3d"])
def test_the_metric_is_symmetric_and_positive_definite(space):
    problem = protein("F13", space)
    angles = np.random.default_rng(0).uniform(-1, 1, problem.dim)
    matrix = np.array([call(problem.metric_kernel(), angles, row) for row in np.eye(problem.dim)])
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-9)
    assert np.linalg.eigvalsh(matrix).min() > 0
