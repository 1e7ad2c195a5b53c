"""`foldnet`, what its network sees, and its training."""

import importlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ortho_group

import optlearn
from optlearn.base.chain import coordinates
from optlearn.base.errors import InputError
from optlearn.optimizers.foldnet import network
from optlearn.optimizers.foldnet.survey import directions, survey
from optlearn.problems.protein.model import closest_approach
from optlearn.problems.protein.problem import Protein
from optlearn.problems.protein.sequence import NAMED_CHAINS

SPACES = pytest.mark.parametrize("space", ["2d", "3d"])


@pytest.fixture
def training(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "experiments")
    return importlib.import_module("train_foldnet")


def fold(sequence, space, optimizer="foldnet", budget=500, seed=0):
    problem = optlearn.problem("protein", sequence=sequence, space=space)
    return optlearn.minimize(problem, optimizer, budget=budget, gradient_cost=0, seed=seed)


def random_view(space, seed, turned=False):
    rng = np.random.default_rng(seed)
    places = coordinates(rng.uniform(-1.5, 1.5, 12 if space == "2d" else 23), space)
    is_a = rng.integers(2, size=14)
    moved = places @ ortho_group.rvs(3, random_state=rng) + rng.normal(size=3)
    spans = np.array([[0, tip, 13] for tip in range(3, 13)])
    return places, survey(moved if turned else places, is_a, spans, space)


@SPACES
def test_training_lowers_the_energy_of_a_chain_that_it_never_saw(space):
    trained, untrained, hopping = (
        np.mean([fold("1K48", space, optimizer, seed=seed).fun for seed in range(4)])
        for optimizer in ("foldnet", {"name": "foldnet", "trained": False}, "basin_hopping")
    )
    assert trained < min(untrained, hopping) - 2


def test_it_reaches_a_published_energy():
    assert min(fold("F13", "2d", budget=20_000, seed=seed).fun for seed in range(3)) < -3.294


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.text("AB", min_size=3, max_size=24), st.sampled_from(["2d", "3d"]), st.integers(1, 900))
def test_it_keeps_to_any_budget_on_any_chain_and_repeats(chain, space, budget):
    result, again = (fold(chain, space, budget=budget) for _ in range(2))
    assert result.nfev == budget
    assert result.fun == pytest.approx(Protein(chain, space).value(result.x)[0], abs=1e-9)
    np.testing.assert_array_equal(result.x, again.x)


def test_a_chain_far_longer_than_those_in_training_comes_out_folded():
    result = fold("AABAB" * 60, "3d", budget=300)
    assert result.fun < -100  # its start has about 0
    assert closest_approach(result.x, "3d") > 0.8


def test_another_problem_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="only on the problem 'protein'"):
        optlearn.minimize(lambda x: x @ x, "foldnet", bounds=[(-1, 1)], budget=10)
    with pytest.raises(InputError, match="only on the problem 'protein'"):
        optlearn.run({"problems": [{"name": "bbob", "dim": 2}], "optimizers": ["foldnet"]})


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_view_is_the_same_however_a_chain_is_moved_turned_or_mirrored(seed):
    (_, view), (_, moved) = (random_view("3d", seed, turned) for turned in (False, True))
    np.testing.assert_allclose(moved.context, view.context, atol=2e-3)
    np.testing.assert_allclose(moved.sites, view.sites, atol=2e-3)


@SPACES
def test_the_view_knows_which_places_are_taken(space):
    distances, overlaps = [], []
    for seed in range(40):
        places, view = random_view(space, seed)
        chosen = np.random.default_rng(seed).integers(directions(space).shape[1], size=10)
        overlaps += (view.crowding[np.arange(10), chosen] >= 1).tolist()
        for tip, axes, bond in zip(
            range(3, 13), view.axes, directions(space).T[chosen], strict=True
        ):
            distances.append(np.linalg.norm(places[:tip] - places[tip] - bond @ axes, axis=1).min())
    distances, overlaps = np.array(distances), np.array(overlaps)
    assert (distances < 0.88).any()
    assert overlaps[distances < 0.88].all()
    assert not overlaps[distances > 1.03].any()


def test_it_runs_without_tensorflow_on_small_weights():
    program = (
        "import sys, optlearn\n"
        "optlearn.minimize(optlearn.problem('protein', sequence='F13'), 'foldnet', budget=300)\n"
        "assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert network.WEIGHTS_FILE.stat().st_size < 2e6


def test_no_named_chain_nor_its_reversal_is_in_the_training_set(training):
    rounds = {each for plans in training.ROUNDS.values() for each in enumerate(plans)}
    chains = {chain for each in rounds for chain in training.chains_of(*each)}
    studied = importlib.import_module("fresh_chains").fresh_chains("test", [10] * 300, seed=0)
    assert len(chains) > 3000
    assert not chains & {
        each[::way] for each in [*NAMED_CHAINS.values(), *studied] for way in (1, -1)
    }


def test_training_learns_resumes_and_computes_what_numpy_does(training, tmp_path, monkeypatch):
    pytest.importorskip("tensorflow")
    monkeypatch.setattr(training, "BATCH", 32)
    rounds = {"2d": [training.Round("foldnet", 4, 10, 13, 30, 60)]}
    [row] = training.train(tmp_path, rounds, tmp_path / "first.npz")
    assert row[-1] < np.log(directions("2d").shape[1]) - 0.1  # the loss of knowing nothing
    monkeypatch.setattr(training, "fold", lambda *_: pytest.fail("folded again"))
    monkeypatch.setattr(training, "fit", lambda *_: pytest.fail("fitted again"))
    assert list(training.train(tmp_path, rounds, tmp_path / "again.npz")) == [row]

    weights, (_, view) = network.trained_weights("3d"), random_view("3d", 0)
    theirs = training.logits(weights, view.context, view.sites)
    np.testing.assert_allclose(network.logits(weights, view), theirs, atol=1e-3)
