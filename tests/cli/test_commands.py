import shutil
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from optlearn.cli.main import commands


def optlearn(line):
    return CliRunner().invoke(commands, line.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "optlearn", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_loads_nothing_heavy():
    modules = imported_by("--help")
    assert "click" in modules
    assert not modules & {"tensorflow", "numba", "numpy"}


def test_checking_a_search_does_not_load_tensorflow():
    optlearn("init .")
    modules = imported_by("run", "configs/cec17_strategies.yaml", "--dry-run")
    assert "numpy" in modules
    assert "tensorflow" not in modules


def test_init_keeps_the_users_edits(tmp_path):
    optlearn("init study")
    config = tmp_path / "study/configs/quickstart.yaml"
    config.write_text("mine")
    assert "Kept" in optlearn("init study").output
    assert config.read_text() == "mine"


def test_init_brings_the_plug_ins_and_examples_that_the_manual_uses():
    optlearn("init study")
    for config in (
        "configs/cec17_transfer",
        "configs/tutorial/2_gradients",
        "examples/my_optimizer",
    ):
        assert optlearn(f"run study/{config}.yaml --dry-run").exit_code == 0


def test_list_shows_settings_and_defaults():
    listed = optlearn("list Optimizers").output
    assert "memory = 5" in listed
    assert "options = {}" in listed
    assert "Did you mean 'models'" in optlearn("list modles").output


def test_nas_then_report_from_the_store_alone(tmp_path):
    search = "nas --problem cec17 --dim 10 --function F5 --runs 2 --budget 1e3 --jobs 1"
    assert optlearn(search).exit_code == 0
    folder = tmp_path / "results/nas_cec17_d10"
    runs = pd.read_csv(folder / "runs.csv")
    assert runs[["function", "cost", "gradient_cost"]].to_numpy().tolist() == [[5, 1000, 0]] * 2
    table = (folder / "tables/cec_summary.csv").read_bytes()

    (tmp_path / "copy/nas").mkdir(parents=True)
    (tmp_path / "copy/broken").mkdir()
    shutil.copy(folder / "runs.sqlite", tmp_path / "copy/nas")
    (tmp_path / "copy/broken/runs.sqlite").write_text("not a store")
    result = optlearn("report copy --no-figures")
    assert (result.exit_code, "damaged" in result.output) == (2, True)
    assert (tmp_path / "copy/nas/tables/cec_summary.csv").read_bytes() == table
    assert optlearn("export copy/nas --format cec").exit_code == 0


@pytest.mark.parametrize("line", ["nas --problem cec17 --dim 10 --function 5", "fold ABBAB"])
def test_every_command_that_runs_takes_a_dry_run_and_changes(tmp_path, line):
    result = optlearn(f"{line} --dry-run --fresh --set runs=3")
    assert result.exit_code == 0
    assert "3 runs, 0 stored, 3 to run" in result.output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run missing.yaml", "No such file"),
        ("run a/x.yaml b/y.yaml --name z", "share a folder"),
        ("report nowhere", "there is no folder"),
        ("report .", "there are no results"),
        ("nas --problem cec17 --dim 7", "10, 30, 50"),
        ("nas --problem cec17 --strategy mak", "Did you mean 'mac'"),
        ("nas --problem cec17 --name ../x", "cannot name a folder"),
        ("nas --problem protein --dim 30", "--dim does not apply"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(tmp_path, line, message):
    result = optlearn(line)
    assert result.exit_code == 2
    assert message in result.output
    assert len(result.output.splitlines()) == 1
    assert not list(tmp_path.iterdir())
