import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import optlearn
from optlearn.cli.main import commands

PLUGIN = """
import numpy as np
import optlearn

@optlearn.register_model("average")
class Average:
    def fit(self, inputs, targets):
        return lambda new: np.tile(targets.mean(axis=0), (len(new), 1))

@optlearn.register_model("broken")
class Broken:
    def fit(self, inputs, targets):
        return lambda new: np.full((len(new), targets.shape[1]), np.nan)
"""
EXPERIMENT = """
plugins: [mine.py]
datasets:
  - {name: csv, path: houses.csv, target: price, folds: 3}
  - {name: csv, path: loans.csv, target: paid, test_path: more_loans.csv}
models: [average, broken, linear, {name: tree, label: Tuned, depth: {tune: [1, 3]}}]
errors: {tune: [mse, mae]}
tuning: {iterations: 1, population: 3}
optimizers: [lbfgs]
stop: {iterations: 30}
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    table = pd.DataFrame({"area": np.random.default_rng(0).uniform(20, 200, 30)})
    table.assign(price=1500 * table["area"]).to_csv(folder / "houses.csv", index=False)
    loans = table.assign(paid=np.where(table["area"] > 100, "=yes", "no"))
    loans[:20].to_csv(folder / "loans.csv", index=False)
    loans[20:].to_csv(folder / "more_loans.csv", index=False)
    (folder / "mine.py").write_text(PLUGIN)
    (folder / "mine.yaml").write_text(EXPERIMENT)
    with pytest.warns(UserWarning, match="predicts NaN"):
        optlearn.run(folder / "mine.yaml", folder / "results", jobs=1, report=False)
    return folder


@pytest.fixture
def command(finished, monkeypatch):
    monkeypatch.chdir(finished)

    def command(line, code=0):
        result = CliRunner().invoke(commands, line.split(), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return command


def test_two_files_are_told_apart_and_nan_is_no_result(finished):
    runs = optlearn.load(finished / "results/mine")
    assert set(runs["dataset"]) == {"houses", "loans"}
    assert ((runs["status"] == "failed") == (runs["model"] == "broken")).all()


def test_the_best_model_predicts_in_the_target_s_units(command):
    said = command("fit results --dataset houses")
    assert said.startswith("LinReg by L-BFGS(W(C)): the best of 3. With each fold left out")
    Path("new.csv").write_text("Offers\n\nstreet;Area\n=Main St;100,5\n")
    command("predict model.npz new.csv")
    [row] = pd.read_csv("predictions.csv").to_dict("records")
    assert row == {"street": "'=Main St", "prediction": pytest.approx(150_750, rel=1e-2)}


@pytest.mark.parametrize(
    ("text", "copied"),
    [
        (
            "prediction,area,note,note\nlow,100,a,b\n,,,\n",
            {"prediction_input": ["low", ""], "note": ["a", ""], "note_input": ["b", ""]},
        ),
        (
            '"area" "id"\n"first" 100 007\n"next" 50 8\n',
            {"row": ["first", "next"], "id": ["007", "8"]},
        ),
    ],
)
def test_no_row_or_unused_column_is_lost(command, text, copied):
    command("fit results --dataset houses")
    Path("new.csv").write_text(text)
    command("predict model.npz new.csv")
    written = pd.read_csv("predictions.csv", dtype=str, keep_default_na=False).to_dict("list")
    assert float(written.pop("prediction")[0]) == pytest.approx(150_000, rel=1e-2)
    assert written == copied


def test_a_training_table_is_not_taken_for_predictions(command):
    command("fit results --dataset houses")
    Path("scored.csv").write_text("area,price,prediction\n1,2,3\n")
    assert "would be lost" in command("predict model.npz houses.csv --output scored.csv", code=2)


def test_a_model_is_tuned_again_without_the_test_file(command):
    output = command("fit results/mine --dataset loans --model tuned")
    assert "Tuned again: depth=" in output
    assert "Fitted on 20 rows" in output
    Path("new.csv").write_text("area\n190\n30\n")
    command("predict model.npz new.csv")
    assert list(pd.read_csv("predictions.csv")["prediction"]) == ["'=yes", "no"]


def test_a_plugin_is_loaded_only_when_it_is_given(command):
    fit = "fit results --dataset houses --model average"
    assert "--plugin" in command(fit, code=2)
    assert "give --with-rows" in command(f"{fit} --plugin mine.py --output rows.npz", code=2)
    assert not Path("rows.npz").exists()
    assert "no better than that" in command(f"{fit} --plugin mine.py --with-rows")
    assert "--plugin" in command("predict model.npz houses.csv", code=2)
    assert "30 rows" in command("predict model.npz houses.csv --plugin mine.py")


def test_data_that_have_moved_or_changed(command, request):
    shutil.move("houses.csv", "moved.csv")
    request.addfinalizer(lambda: shutil.move("moved.csv", "houses.csv"))
    assert "give their file with --data" in command("fit results --dataset houses", code=2)
    assert "differ" not in command("fit results --dataset houses --data moved.csv")
    pd.read_csv("moved.csv")[:9].to_csv("fewer.csv", index=False)
    assert "differ" in command("fit results --dataset houses --data fewer.csv")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit results", "give --dataset, with one of: houses, loans"),
        ("fit results --dataset houses --model liner", "Did you mean 'LinReg'"),
        ("fit results --dataset houses --model broken", "each has a run that failed"),
        ("fit results --dataset houses --output houses.csv", "would be lost"),
        ("predict model.npz houses.csv --output houses.csv", "would be lost"),
        ("fit results --dataset houses --output mine.yaml", "would be lost"),
        ("predict model.npz houses.csv --output loans.csv", "would be lost"),
        ("predict houses.csv loans.csv", "houses.csv: it is not a model"),
    ],
)
def test_a_slip_is_named(command, line, message):
    command("fit results --dataset houses")
    assert message in command(line, code=2)
