"""Stores made at commit 1c80157: a plug-in, a tuned model, a search and a transfer."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from optlearn.core.registry import MODELS, OPTIMIZERS, PROBLEMS
from optlearn.experiment.grid import plan
from optlearn.report import write, write_runs
from optlearn.runner.execution import Runner
from optlearn.runner.supervisor import Watcher
from optlearn.store.results import open_results


@pytest.fixture
def stores(tmp_path):
    return shutil.copytree(Path(__file__).parent / "stores/release_1", tmp_path / "stores")


def due(stores, name, *overrides):
    """What a dry run would say: (optimizer, reason) -> runs."""
    with plan(stores / f"{name}.yaml", overrides) as grid:
        *_, forecast = Runner(Watcher(), stores).forecast(grid, stores / name)
    return dict(forecast.due)


def is_revised(registry, name):
    return registry.revision(name) > 1


@pytest.mark.parametrize("name", ["own", "tuned", "search", "transfer"])
def test_it_opens_whole(stores, name):
    expected = pd.read_csv(stores / name / "runs.csv")
    results = open_results(stores / name)
    write_runs(results)
    written = pd.read_csv(stores / name / "runs.csv")
    pd.testing.assert_frame_equal(written[expected.columns], expected)
    assert [trace[-1, 1] for _, trace in results.traces()] == pytest.approx(list(expected["best"]))
    assert len(dict(results.points())) == len(expected)
    assert write(results, stores / name, figures=False).page.exists()


def test_the_search_keeps_its_network(stores):
    results = open_results(stores / "search")
    assert results.artifacts(results.runs.index[0])["weights"].size > 1000


def test_only_methods_with_a_new_revision_are_due(stores):
    assert not is_revised(PROBLEMS, "cec17")
    new = {name: is_revised(OPTIMIZERS, name) for name in OPTIMIZERS}
    expected = {
        "own": dict.fromkeys(["de", "Random", "L-SHADE"], True),  # nothing shows what they read
        "tuned": {
            "L-BFGS(W(C))": new["lbfgs"] or is_revised(MODELS, "mlp"),
            "none": is_revised(MODELS, "tree"),
        },
        "search": {"NAS-random": new["nas"]},
        "transfer": {
            "jSO": new["jso"],
            "jSO-2": new["jso2"] or new["nas"],
            "NAS-1(head=extend)": new["nas1"] or new["nas"],
        },
    }
    for name, optimizers in expected.items():
        found = due(stores, name)
        assert {label for label, _ in found} == {k for k, is_due in optimizers.items() if is_due}
        assert all(reason.endswith("changed") for _, reason in found)
