"""Real stores: merged, and reported again."""

import re
import shutil
from unittest.mock import patch

import pandas as pd
import pytest
from click.testing import CliRunner

import optlearn
from optlearn.cli import main
from optlearn.report import update
from optlearn.report.figures import gallery
from tests.lab import NoWorkers

PROBLEMS = {"name": "classic", "function": ["sphere", "rastrigin"], "dim": 2}


def search(label, population):
    return {"name": "random", "label": label, "population": population}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stores")
    usual = {"problems": PROBLEMS, "stop": {"budget": 40}, "runs": 2}
    experiments = {
        "first": {"optimizers": [search("A", 5), search("B", 10)], "baseline": "B"},
        "renamed": {"optimizers": [search("Ours", 10), search("C", 20)], "runs": 3},
        "clash": {"optimizers": [search("A", 8)]},
        "longer": {"optimizers": [search("A", 5)], "stop": {"budget": 80}},
        "reseeded": {"optimizers": [search("A", 5)], "seed": 1},
    }
    with patch("optlearn.runner.pools.local.LocalPool", NoWorkers):
        for name, own in experiments.items():
            optlearn.run(usual | own, folder, name=name, jobs=1, report=False)
    return folder


@pytest.fixture
def stores(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "stores"))
    return tmp_path / "stores"


def report(*arguments, code=0):
    result = CliRunner().invoke(main.commands, ["report", *arguments])
    assert bool(result.exit_code) == bool(code), result.output
    return " ".join(result.output.split())


def merged(other):
    said = report("first", other, "--out", "both", "--no-figures")
    return pd.read_csv("both/runs.csv").groupby("optimizer", sort=False).size().to_dict(), said


def test_the_same_run_counts_once_whatever_its_label(stores):
    assert merged("renamed")[0] == {"A": 4, "B": 6, "C": 6}
    assert set(pd.read_csv("both/tables/friedman.csv")["baseline"]) == {"B"}


def test_runs_under_another_seed_are_further_runs(stores):
    assert merged("reseeded")[0] == {"A": 8, "B": 4}


@pytest.mark.parametrize(
    ("other", "cause"), [("clash", "other settings"), ("longer", "another budget")]
)
def test_a_clash_is_named_and_nothing_is_pooled(stores, other, cause):
    counts, said = merged(other)
    assert counts == {"A": 4, "B": 4, f"A [{other}]": 4}
    assert f"The optimizer 'A' of {other} has {cause} than 'A' of first" in said


def test_one_store_gives_two_reports_and_out_overwrites_no_experiment(stores):
    for out, only in {"ablation": "Ours", "comparison": "C"}.items():
        report("renamed", "--out", out, "--only", only, "--no-figures", "--style", "journal")
        assert f"label{{tab:{out}:classic_summary}}" in (
            stores / out / "tables/classic_summary.tex"
        ).read_text("utf-8")
    assert not (stores / "renamed/tables").exists()
    assert "holds an experiment" in report("first", "--out", "renamed", code=1)


def test_a_folder_of_experiments_gets_a_line_for_each(stores):
    for name in ("first", "renamed"):
        shutil.copytree(stores / name, stores / "two" / name)
    result = CliRunner().invoke(main.commands, "report two --no-figures")
    first, second, index = result.output.splitlines()
    assert re.match("first: A (ranks|ties for) ... of 2 on", first)
    assert second.startswith("renamed: ")
    assert index.endswith("index.html")


def test_only_what_has_changed_is_made_again(stores, monkeypatch):
    folder, drawn = stores / "first", []
    monkeypatch.setattr(gallery, "_files", lambda draw: drawn.append(draw) or (b"png", b"pdf"))

    def again(**options):
        drawn.clear()
        update([folder], folder, **options)
        return len(drawn), (folder / "report.html").stat().st_mtime_ns

    count, written = again()
    assert count == len(list(folder.glob("figures/*.pdf"))) == 3
    assert again() == (0, written)
    assert again(baseline="A")[0] == 0
    assert again(figures=False)[0] == again()[0] == 0
    assert again(y_axis="linear")[0] == 1
    (folder / "figures/ecdf_classic_d2.pdf").unlink()
    assert again(y_axis="linear")[0] == 1
    shutil.copy(stores / "renamed/runs.sqlite", folder)
    assert again(y_axis="linear")[0] == count
