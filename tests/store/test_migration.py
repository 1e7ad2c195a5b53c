"""Stores of the first release, as a report reads them."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from optlearn.report.analysis.model_choice import choose_model
from optlearn.store.results import open_results
from optlearn.store.results.facts import read_problem
from optlearn.store.results.migration import migrated_problem
from tests.report.made_up_results import cec_problem, made_up
from tests.report.samples import own_problem, tables

RELEASE_1 = Path(__file__).parent / "stores/release_1"


def test_cec_2017_gets_its_suite_and_the_entries_of_that_time():
    facts = {key: fact for key, fact in cec_problem(5, 30).items() if key != "suite"}
    found = tables(made_up({"p": migrated_problem(facts)}, {("p", "a"): [3e-9]}))
    assert found["cec_summary"].data["best"].item() == 0
    assert "jSO" in set(found["cec_published"].data["optimizer"])


@pytest.mark.parametrize("words", [{"suite": "mine"}, {"family": "convex", "model": "beam"}])
def test_a_problem_may_describe_itself_in_our_words(words):
    assert read_problem(migrated_problem(own_problem() | words)).family.kind == "own"


def test_a_success_with_an_infinite_value_is_a_failure(tmp_path):
    folder = shutil.copytree(RELEASE_1 / "own", tmp_path / "own")
    with closing(sqlite3.connect(folder / "runs.sqlite")) as store, store:
        store.execute("UPDATE runs SET best = -9e999 WHERE id = 1")
    results = open_results(folder)
    [(run, message)] = results.failures()
    assert "infinite" in message
    assert results.runs.loc[run, ["best", "gap"]].isna().all()


def test_models_with_only_a_test_score_keep_their_tables_and_can_be_chosen(tmp_path):
    results = open_results(shutil.copytree(RELEASE_1 / "tuned", tmp_path / "tuned"))
    found = tables(results)
    assert found.keys() >= {"model_comparison", "model_scores", "datasets"}
    assert "--fresh" in found["model_scores"].panels[0].caption
    chosen = choose_model(results, None, None, None)
    assert (chosen.measure.column, chosen.baseline) == ("test_score", None)


def test_the_first_release_opens_without_any_problem_s_code(tmp_path):
    folder = shutil.copytree(RELEASE_1 / "search", tmp_path / "search")
    code = (
        "import sys, pathlib; from optlearn.store.results import open_results; "
        "[facts] = open_results(pathlib.Path(sys.argv[1])).problems.values(); "
        "print(facts.family.title, 'optlearn.problems' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", code, folder], text=True)
    assert said.strip() == "CEC 2017 False"
