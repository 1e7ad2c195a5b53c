"""What real runs spent, as the IOH export and the expected running time tell it."""

import json

import numpy as np
import pandas as pd
import pytest

import optlearn
from optlearn.store.results import open_results
from optlearn.tasks.export import export
from tests.report.made_up_results import traced
from tests.report.samples import own_problem, tables

PLUGIN = """
from dataclasses import dataclass
import numpy as np
import optlearn

@optlearn.register_problem("slope")
def slope(known: bool = False):
    return optlearn.from_function(
        lambda x: 50 + x[0], [(0, 1)], maximize=True, optimum=51 if known else None
    )

@optlearn.register_optimizer("script")
@dataclass(frozen=True)
class Script:
    crashes: bool = False

    def minimize(self, objective, rng):
        objective.value([[0.25]] * 232 + [[0.5]] * 100)
        if self.crashes and rng.random() < 0.5:
            raise RuntimeError("diverged")
        objective.value([[0.5]] * 80 + [[1.0]] * 50)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("hits")
    (out / "slope.py").write_text(PLUGIN)
    experiment = {
        "plugins": [str(out / "slope.py")],
        "problems": [{"name": "slope", "known": [False, True]}],
        "optimizers": ["script", {"name": "script", "crashes": True, "label": "frail"}],
        "stop": {"budget": 5000, "gap": 0.003},
        "runs": 12,
    }
    with pytest.warns(UserWarning, match="diverged"):
        optlearn.run(experiment, out, name="e", jobs=1, report=False)
    return out / "e"


@pytest.mark.parametrize(
    ("function", "is_maximised", "figures"),
    [(1001, True, [50.25, 50.5, 51, 51]), (1002, False, [0.75, 0.5, 0, 0])],
    ids=["values", "gaps"],
)
def test_ioh_has_the_users_sign_at_each_gain(folder, tmp_path, function, is_maximised, figures):
    exported = export(open_results(folder), "ioh", tmp_path)
    [file] = (f for f in exported.glob(f"*/*_f{function}_*.json") if "frail" not in f.parent.name)
    facts = json.loads(file.read_text())
    [scenario] = facts["scenarios"]
    rows = np.loadtxt(file.parent / scenario["path"], skiprows=1, max_rows=4)
    assert facts["maximization"] is is_maximised
    assert rows.T.tolist() == [[1, 233, 413, 463], figures]
    assert scenario["runs"][0]["best"] == {"evals": 413, "y": figures[-1], "x": [1.0]}


def test_a_crash_is_charged_what_it_spent(folder):
    table = tables(open_results(folder))["ert"]
    steady, frail = table.data.itertuples()
    crashes = 12 - frail.successes
    assert 0 < crashes < 12
    assert (steady.ert, frail.ert) == pytest.approx((413, 413 + 332 * crashes / frail.successes))
    assert not any(words in table.panels[0].caption for words in ("later", "whole budget"))


def test_the_caption_admits_what_a_store_does_not_know():
    results = traced(own_problem(0.0), {"a": [[(1, 9), (100, 0)], [(1, 9), (50, 1)]]})
    results.runs.loc[1, ["status", "cost"]] = "failed", pd.NA
    table = tables(results, resolution=1e-3)["ert"]
    assert table.data["ert"].item() == 100 + 20_000
    assert "at most 12% later" in table.panels[0].caption
    assert "whole budget is charged for 1 failed run" in table.panels[0].caption
