"""A search through the runner: plug-ins, the choice of engine, and what can be done with it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import optlearn
from optlearn.base.shared_choices import Choice, kept_by
from optlearn.core.objective import Objective
from optlearn.core.registry import STRATEGIES
from optlearn.core.stop import Stop
from optlearn.nas import engines
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.space import SearchSpace
from optlearn.report.analysis.selection import select
from optlearn.report.figures import searches as figure
from optlearn.report.tables import make_tables
from optlearn.store.kept_choices import KeptChoices
from optlearn.store.results import open_results
from optlearn.tasks.export import export

RASTRIGIN = optlearn.problem("cec17", function=5, dim=10)
PLUGIN = """
import optlearn

@optlearn.register_strategy("climb")
class Climb:
    def propose(self, space, scores, rng):
        return space.mutate(min(scores, key=scores.get), rng) if scores else space.sample(rng)

@optlearn.register_problem("hill")
def hill():
    bounds = [(2, 3), (-1e-3, 1e-3)]
    both = lambda x: (20 - x @ x, -2 * x)
    return optlearn.from_function(both, bounds, gradient=True, maximize=True)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("search")
    (root / "mine.py").write_text(PLUGIN)
    config = {
        "plugins": [str(root / "mine.py")],
        "problems": [{"name": "cec17", "function": 5, "dim": 10}, "hill"],
        "optimizers": [{"name": "nas", "strategy": "climb", "candidates": 5, "channels": 8}],
        "stop": {"budget": 2000},
        "runs": 2,
    }
    optlearn.run(config, root, name="search", jobs=1, report=False)
    return root / "search"


def test_architectures_and_candidates_reach_the_tables(folder):
    runs, log = pd.read_csv(folder / "runs.csv"), optlearn.load(folder, what="candidates")
    assert set(runs["optimizer"]) == {"NAS-climb(candidates=5, channels=8)"}
    assert log["candidate"].tolist() == [1, 2, 3, 4, 5] * 4
    for run in runs.itertuples():
        own = log[(log["problem"] == run.problem) & (log["run"] == run.run)]
        best = own["score"].idxmax() if run.problem == "hill" else own["score"].idxmin()
        assert run.architecture == own.loc[best, "architecture"]
    assert log.loc[log["problem"] == "hill", "score"].between(10, 16).all()
    [table] = [
        each for each in make_tables(select(open_results(folder)))[0] if each.name == "candidates"
    ]
    assert len(table.data) == 20
    assert {row[-1] for panel in table.panels for row in panel.rows} <= set(runs["architecture"])


def test_the_figure_follows_the_best_score(folder):
    log = optlearn.load(folder, what="candidates").query("problem != 'hill'")
    gaps = log.pivot(index="run", columns="candidate", values="score").cummin(axis=1) - 500
    chart = next(figure.charts(select(open_results(folder), y_axis="linear")))
    [line] = chart.draw().axes[0].lines
    assert line.get_ydata() == pytest.approx(gaps.median().to_numpy())


def assert_keras_gives_the_points(exported):
    listing = pd.read_csv(exported / "networks.csv")
    for name in listing["file"]:
        arrays = np.load((exported / name).with_suffix(".npz"))
        points = tf.keras.models.load_model(exported / name)(arrays["inputs"]).numpy()
        assert (np.abs(points - arrays["points"]) <= 1e-4 * np.abs(points).max(axis=0) + 1e-7).all()
    return listing, points


def test_exported_networks_load_in_keras_and_give_the_same_points(folder):
    listing, points = assert_keras_gives_the_points(export(open_results(folder), "keras", folder))
    assert listing["best"].iloc[-1] == pytest.approx(
        optlearn.load(folder).query("problem == 'hill'")["best"].max()
    )
    assert ((points >= [2, -1e-3]) & (points <= [3, 1e-3])).all()


@pytest.mark.usefixtures("no_workers")
def test_an_exported_front_comes_with_the_rule_for_its_inputs(tmp_path):
    config = {"problems": [{"name": "zdt", "function": 1}], "optimizers": ["nas"], "runs": 1}
    optlearn.run(config | {"stop": {"budget": 200}}, tmp_path, name="front", jobs=1, report=False)
    exported = export(open_results(tmp_path / "front"), "keras", tmp_path)
    assert_keras_gives_the_points(exported)
    arrays = np.load(next(exported.glob("*.npz")))
    inputs = 100 * np.cos(arrays["weightings"] @ arrays["waves"])
    np.testing.assert_allclose(inputs.reshape(-1, 8, 8, 1), arrays["inputs"], atol=1e-4)


def test_a_search_of_the_first_release_exports_too(tmp_path):
    old = shutil.copytree(
        Path(__file__).parents[1] / "store/stores/release_1/search", tmp_path / "old"
    )
    assert len(assert_keras_gives_the_points(export(open_results(old), "keras", old))[0])


@pytest.mark.usefixtures("no_workers")
def test_a_results_folder_is_a_source_for_another_function(folder, tmp_path):
    config = {
        "source": str(folder),
        "problems": [{"name": "cec17", "function": 7, "dim": 30}],
        "optimizers": [{"name": "nas1", "from_problem": 5}],
        "stop": {"budget": 20},
        "runs": 1,
    }
    runs = optlearn.run(config, tmp_path, jobs=1, report=False)
    assert (runs["status"].item(), runs["source_cost"].item()) == ("ok", 4000)
    for change, cause in (
        ({"optimizers": ["nas1"]}, "'search' has no runs that it can use"),
        ({"source": {"file": str(folder), "runs": 9}}, "cannot be changed"),
        ({"source": str(tmp_path)}, "no results"),
    ):
        with pytest.raises(optlearn.InputError, match=cause):
            optlearn.run(config | change, tmp_path)


@pytest.mark.parametrize(
    ("proposal", "cause"), [(None, "no architecture"), (3, "must propose"), ("cnov", "'conv'")]
)
def test_a_strategys_bad_proposal_is_named(proposal, cause):
    STRATEGIES.register("bad")(type("Bad", (), {"propose": lambda *_: proposal}))
    try:
        with pytest.raises(optlearn.InputError, match=cause):
            optlearn.minimize(RASTRIGIN, {"name": "nas", "strategy": "bad"}, budget=100)
    finally:
        STRATEGIES.remove("bad")


def unlimited(problem):
    return Objective(problem, Stop(), np.zeros(problem.dim))


def chosen(problem=RASTRIGIN):
    workload = engines.Workload(SearchSpace(), 2, 4, "float32")
    return engines.choose_engine("auto", unlimited(problem), workload).engine


@pytest.mark.parametrize("faster", ["native", "tensorflow"])
def test_auto_takes_the_faster_engine_says_so_and_keeps_to_it(faster, tmp_path, monkeypatch):
    times, notices = {"native": 3.0, "tensorflow": 3.0, faster: 1.0}, []
    monkeypatch.setattr(engines, "_gpu_is_visible", lambda: True)
    monkeypatch.setattr(engines, "seconds_for", lambda engine, *_: times.pop(engine.engine))
    for _ in range(2):  # the second resumes, and would fail if it timed them again
        kept = KeptChoices(tmp_path, notices.append)
        with kept_by(lambda *asked, kept=kept: kept.settle("MAC", *asked)):
            assert chosen() == chosen() == faster
    assert len(notices) == 2
    assert (
        f"MAC uses the engine '{faster}': timed with a GPU visible, it was 3.0 times" in notices[0]
    )


def test_the_first_workers_choice_stands(tmp_path):
    kept, first = KeptChoices(tmp_path, print), Choice("engine", "native")
    assert kept.settle("MAC", "engine", first) == first
    assert kept.settle("MAC", "engine", Choice("engine", "tensorflow")) == first


def test_the_runner_keeps_the_choice_in_the_folder(folder):
    [choice] = json.loads((folder / "choices.json").read_text())
    assert choice["value"] in set(optlearn.load(folder)["engine_used"])


def test_auto_never_calls_a_users_function_to_time_it(monkeypatch):
    monkeypatch.setattr(engines, "_gpu_is_visible", lambda: True)
    assert chosen(optlearn.from_function(lambda x: 1 // 0, [(0, 1)])) == "native"
    workload = engines.Workload(SearchSpace(), 2, 4, "float32")
    assert 0 < engines.seconds_for(NativeNetwork, unlimited(RASTRIGIN), workload) < np.inf
