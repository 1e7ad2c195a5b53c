import pandas as pd

from optlearn.tasks import keras_export
from optlearn.tasks.export import export
from tests.report.made_up_results import made_up
from tests.report.samples import own_problem


def test_a_feasible_network_is_exported_before_a_lower_infeasible_one(tmp_path, monkeypatch):
    monkeypatch.setattr(keras_export, "_network_files", lambda *_: {})
    results = made_up({"p": own_problem() | {"constrained": True}}, {("p", "nas"): [1, 3, 2]})
    results.runs = results.runs.assign(candidates=4, violation=[0.5, 0, 0])
    results.artifacts = lambda run: {"weights": [], "architecture": ""}
    listed = pd.read_csv(export(results, "keras", tmp_path) / "networks.csv")
    assert listed[["run", "best"]].to_numpy().tolist() == [[3, 2]]
