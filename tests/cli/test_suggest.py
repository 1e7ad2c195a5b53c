"""`optlearn suggest`, on the laboratory example and on tables of its own."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from optlearn.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples/laboratory"
SUGGESTIONS = Path("results/lab/suggestions.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def optlearn(*words):
    return CliRunner().invoke(main.commands, words)


def write_lab(variables, table=None):
    Path("lab.yaml").write_text(
        f"problems: {{name: manual, variables: {variables}{', known: lab.csv' * bool(table)}}}"
    )
    if table:
        Path("lab.csv").write_text(table)


def test_it_prints_writes_and_draws_and_leaves_the_table_alone():
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)
    result = optlearn("suggest", "lab.yaml", "--count", "4")
    assert "23 results, 1 failed, 2 under way" in result.output
    assert "Best estimate: yield = 7" in result.output
    rows = pd.read_csv(SUGGESTIONS)
    assert list(rows) == ["temp", "hours", "catalyst", "solvent", "yield", "impurity"]
    assert len(rows.drop_duplicates()) == rows["yield"].isna().sum() == 4
    assert Path("lab.csv").read_bytes() == (EXAMPLE / "lab.csv").read_bytes()
    assert Path("results/lab/effects.png").read_bytes().startswith(b"\x89PNG")
    effects = pd.read_csv("results/lab/effects.csv").query("variable == 'solvent'")
    assert effects.set_index("setting")["estimate"].idxmax() == "toluene"


def test_suggestions_repeat_until_they_are_in_the_table_and_choices_stay_text():
    write_lab("{mix: {choices: ['=1+1', 007, 3.10]}}", "mix,value\n")
    first = optlearn("suggest", "lab.yaml", "--count=2")
    assert optlearn("suggest", "lab.yaml", "--count=2").output == first.output
    taken = SUGGESTIONS.read_text()
    Path("lab.csv").write_text(taken)
    assert "No other design is left" in optlearn("suggest", "lab.yaml", "--count=2").output
    lines = taken.splitlines()[1:] + SUGGESTIONS.read_text().splitlines()[1:]
    assert sorted(lines) == ["'=1+1,", "007,", "3.10,"]


def test_results_that_were_typed_into_the_suggestions_are_kept():
    write_lab("{a: {low: 0, high: 1}}")
    optlearn("suggest", "lab.yaml")
    as_table = optlearn("suggest", "lab.yaml", f"--set=problems.manual.known={SUGGESTIONS}")
    assert "is one of the inputs" in as_table.output
    SUGGESTIONS.write_text("a,value\n0.5,3\n")
    assert "which you have edited" in optlearn("suggest", "lab.yaml").output
    assert SUGGESTIONS.read_text() == "a,value\n0.5,3\n"


def test_without_noise_it_names_the_best_row_and_each_row_that_it_cannot_use():
    write_lab("{a: [0, 1e0], rig: 007}", "a,cost\n0.25,3.5\n0.5,4\n7,1\n")
    output = optlearn("suggest", "lab.yaml").output
    assert "Best measured: cost = 3.5 at a = 0.25, rig = 007." in output
    assert "1 of its 3 rows cannot be used. Line 4" in output


def test_each_command_says_which_problems_are_its_own():
    write_lab("{a: {low: 0, high: 1}}")
    assert "use 'optlearn suggest'" in optlearn("run", "lab.yaml").output
    assert "cannot read" in optlearn("suggest", "lab.yaml", "--set=problems.manual.known=x").output
    Path("lab.yaml").write_text("problems: {name: classic, function: sphere, dim: 2}")
    assert "needs one problem, with 'name: manual'" in optlearn("suggest", "lab.yaml").output


def test_with_several_objectives_it_lists_the_front():
    write_lab("{a: [0, 1]}", "a,cost,gain\n0.1,1,1\n0.5,2,5\n0.7,3,4\n0.9,6,7\n")
    both = "--set=problems.manual.objectives={cost: min, gain: max}"
    front = optlearn("suggest", "lab.yaml", both).output.partition("as measured:")[2]
    assert front.split()[:13] == [
        "a",
        "cost",
        "gain",
        "0.1",
        "1",
        "1",
        "0.5",
        "2",
        "5",
        "knee",
        "0.9",
        "6",
        "7",
    ]
    assert "±" in optlearn("suggest", "lab.yaml", both, "--set=problems.manual.noisy=true").output
