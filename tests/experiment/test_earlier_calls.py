"""A call belongs to the program and its inputs, and serves every question that it can answer."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import optlearn
from tests.lab import Lab, invoke

pytestmark = pytest.mark.usefixtures("no_workers")

REPEAT = 1  # the call that shows whether the values are noisy
STUDY = r"""
problems:
  - name: command
    templates: [deck]
    run: [sh, "{dir}/deck"]
    outputs: {mass: 'mass (\S+)', stress: 'stress (\S+)'}
    variables: {n: {low: 1, high: 1000, type: integer}, grade: {choices: [1.50]}}
    objective: mass
    constraints: {stress: {max: 0}}
optimizers: [random]
stop: {budget: 12}
report: {figures: false}
"""
DECK = """\
echo {n} {grade} >> calls
echo mass {n}; echo stress $((2000 - {n})); echo cost $((3 * {n}))
"""
PLUGIN = """\
from pathlib import Path
import optlearn

def f(n):
    with Path(__file__).with_name("calls").open("a") as log:
        print(n, file=log)
    return n

@optlearn.register_problem("mine")
def mine(high: int = 1000):
    variables = {"n": {"low": 1, "high": high, "type": "integer"}}
    return optlearn.from_function(f, variables, journal=True, maximize=False)
"""
LOOSER = "constraints.stress.max=1700"


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "deck").write_text(DECK)
    return Lab(tmp_path, STUDY)


def called(lab):
    log = lab.root / "calls"
    return [int(line.split()[0]) for line in log.read_text().splitlines()] if log.exists() else []


def ask(lab, *settings, others=(), flags=()):
    """The calls that one command makes, and what it says."""
    before = len(called(lab))
    result = lab.run(*(f"problems.command.{each}" for each in settings), *others, flags=flags)
    return called(lab)[before:], " ".join(result.output.split())


def table(lab, name):
    assert invoke("report", str(lab.folder)).exit_code == 0
    return pd.read_csv(lab.folder / f"{name}.csv")


@pytest.mark.parametrize(
    ("settings", "best_of"),
    [
        ([LOOSER], lambda all_n: min(n for n in all_n if n >= 300)),
        ([LOOSER, "maximize=true"], max),
        ([LOOSER, "objective=stress"], max),
        ([LOOSER, "variables.n.high=600"], lambda all_n: min(n for n in all_n if 300 <= n <= 600)),
    ],
)
def test_a_new_question_starts_from_the_stored_calls_and_repeats_none(lab, settings, best_of):
    first, _ = ask(lab)
    inside = [n for n in first if n <= 600 or "variables.n.high=600" not in settings]
    assert ask(lab, *settings, flags=["--dry-run"])[0] == []
    second, output = ask(lab, *settings, others=["stop.budget=3"])
    assert f"starts from {len(inside)} stored calls" in output
    assert not set(first) & set(second)
    rows = table(lab, "evaluations")
    assert list(rows["n"]) == first + second
    assert list(rows["violation"]) == [max(0, 300 - n) for n in first + second]
    [best] = table(lab, "best_points").itertuples()
    assert (best.n, best.stress) == (best_of(first + second), 2000 - best.n)
    assert lab.runs()["best"].item() == best.best


def test_what_a_search_starts_from_is_fixed_and_a_larger_budget_goes_on(lab):
    first, _ = ask(lab)
    ask(lab, LOOSER)
    assert "0 to run" in ask(lab, LOOSER, flags=["--dry-run"])[1]
    more, output = ask(lab, LOOSER, others=["stop.budget=15"])
    assert (len(more) <= 3, f"from {len(first)} stored" in output) == (True, True)
    assert ask(lab)[0] == []
    assert len(table(lab, "evaluations")) == len(called(lab)) == len(set(called(lab))) + REPEAT


def test_a_question_asked_again_reports_what_later_ones_found(lab):
    tight = "constraints.stress.max=1010"
    ask(lab, tight, others=["stop.budget=2"])
    ask(lab, "variables.n.low=995")
    assert ask(lab, tight, others=["stop.budget=2"])[0] == []
    [best] = table(lab, "best_points").itertuples()
    assert (best.feasible, best.n) == (True, min(n for n in called(lab) if n >= 990))


def test_a_comparison_reuses_calls_and_has_the_results_of_a_fresh_one(lab):
    few, grid = "variables.n.high=8", ["optimizers=[random, de]", "stop.budget=5"]
    first, _ = ask(lab, few, others=["stop.budget=60"])
    second, output = ask(lab, few, "constraints.stress.max=1995", others=grid)
    assert (len(set(first)), second, "starts from" in output) == (8, [], False)
    table(lab, "runs")
    reused = lab.runs()
    ask(lab, few, "constraints.stress.max=1995", others=grid, flags=["--fresh"])
    table(lab, "runs")
    pd.testing.assert_frame_equal(reused, lab.runs())


def test_two_questions_in_one_file_list_each_call_once(lab):
    entry = STUDY[STUDY.index("  - name") : STUDY.index("optimizers")]
    lab.config.write_text(STUDY.replace(entry, f"{entry}{entry}    label: b\n    maximize: true\n"))
    assert len(ask(lab)[0]) > 12
    assert ask(lab)[0] == []
    assert sorted(table(lab, "evaluations")["n"]) == sorted(called(lab))


def test_a_mended_pattern_is_read_afresh_and_an_added_one_costs_only_where_it_is_needed(lab):
    wrong, output = ask(lab, r"outputs.mass=mas\s(\S+)")
    assert (len(wrong), "no output 'mass'" in output, "stress 1" in output) == (1, True, True)
    first, output = ask(lab)
    assert (len(first), "starts from" in output) == (12, False)
    cost = r"outputs.cost=cost\s(\S+)"
    second, output = ask(lab, cost)
    assert "starts from 12 stored" in output
    _, output = ask(lab, cost, LOOSER, "objective=cost")
    assert f"starts from {len(second)} stored" in output
    rows = table(lab, "evaluations")
    assert (list(rows["n"]), set(rows["status"][1:])) == (called(lab), {"ok"})
    _, output = ask(lab, r"outputs.mass=cost\s(\S+)", LOOSER)
    assert "starts from" not in output
    [best] = table(lab, "best_points").itertuples()
    assert best.best == 3 * best.n


def test_a_design_that_lacks_an_output_stops_one_command_and_is_not_paid_for_again(lab):
    (lab.root / "deck").write_text(
        "[ -e calls ] || { echo {n} > calls; echo stress 1; exit; }\n" + DECK
    )
    assert len(ask(lab)[0]) == 1
    assert len(ask(lab)[0]) == 11
    assert list(table(lab, "evaluations")["status"]) == ["failed"] + ["ok"] * 11


def test_a_call_that_a_misspelt_objective_could_not_read_is_no_failure(lab):
    (lab.root / "deck").write_text(DECK + """echo '{"mass": {n}, "stress": 0}'""")
    assert len(ask(lab, "outputs=null", "objective=mas")[0]) == 1
    assert "starts from 1 stored call." in ask(lab, "outputs=null")[1]
    assert set(table(lab, "evaluations")["status"]) == {"ok"}


def test_a_crash_is_not_paid_for_again_in_whatever_order_the_variables_stand(lab):
    (lab.root / "deck").write_text(DECK + "[ {n} != 2 ]")
    few, budget = "variables.n.high=4", ["stop.budget=40"]
    assert set(ask(lab, few, others=budget)[0]) == {1, 2, 3, 4}
    n, grade = "n: {low: 1, high: 1000, type: integer}", "grade: {choices: [1.50]}"
    lab.config.write_text(STUDY.replace(f"{n}, {grade}", f"{grade}, {n}"))
    assert ask(lab, few, LOOSER, others=budget)[0] == []


def test_under_noise_stored_calls_guide_a_search_and_its_result_is_drawn_afresh(lab):
    first, _ = ask(lab, "noisy=true")
    second, output = ask(lab, "noisy=true", LOOSER)
    assert (len(second), f"starts from {len(first)} stored" in output) == (12, True)
    assert table(lab, "best_points")["n"].item() == second[-1]


def test_a_template_counts_and_its_values_are_as_typed(lab):
    ask(lab)
    assert {line.split()[1] for line in (lab.root / "calls").read_text().splitlines()} == {"1.50"}
    (lab.root / "deck").write_text(DECK + "\n")
    calls, output = ask(lab, LOOSER)
    assert (len(calls), "as deck changed" in output, "starts from" in output) == (12, True, False)


def test_the_check_call_compares_what_today_s_question_uses(lab):
    (lab.root / "deck").write_text(DECK + "echo stress $(cat unseen)")
    (lab.root / "unseen").write_text("1")
    ask(lab)
    (lab.root / "unseen").write_text("22")
    calls, output = ask(lab, LOOSER)
    assert (len(calls), "gives another result" in output) == (1 + 12, True)


def test_a_plug_in_s_calls_outlast_its_range_and_sign_but_not_its_function(lab):
    def paid(text, *settings):
        (lab.root / "own.py").write_text(text)
        return ask(lab, others=["plugins=[own.py]", "problems=mine", *settings])

    first, _ = paid(PLUGIN)
    second, output = paid(PLUGIN, "problems.mine.high=2000")
    assert "starts from 12 stored" in output
    _, output = paid(PLUGIN.replace("False", "True"), "problems.mine.high=2000")
    assert f"starts from {len(first + second)} stored" in output
    assert table(lab, "best_points")["n"].item() == max(called(lab))
    assert len(set(called(lab))) + REPEAT == len(called(lab))
    assert "starts from" not in paid(PLUGIN.replace("return n", "return 2 * n"))[1]
    opaque = PLUGIN.replace("return n", "return n * bool(DB)") + "DB = sqlite3.connect(':memory:')"
    paid("import sqlite3\n" + opaque)
    assert "starts from" not in paid("import sqlite3\n" + opaque, "problems.mine.high=2000")[1]


def test_a_file_journal_gives_a_new_range_its_calls_and_an_old_one_its_result(tmp_path):
    def f(x):
        return x[0]

    def search(low, budget):
        problem = optlearn.from_function(f, [(low, 1)], journal=tmp_path / "calls.jsonl")
        return optlearn.minimize(problem, "random", budget=budget).fun

    first = search(0, 50)
    wider = search(-1e-9, 2)
    assert wider <= first
    search(-100, 20)
    paid = (tmp_path / "calls.jsonl").read_text().count('"number"')
    assert (search(0, 50), search(-1e-9, 2)) == (first, wider)
    assert (tmp_path / "calls.jsonl").read_text().count('"number"') == paid


def test_the_calls_of_the_second_release_serve_a_new_question(tmp_path):
    root = shutil.copytree(Path(__file__).parents[1] / "store/stores/release_2", tmp_path / "old")
    stored = list(pd.read_csv(root / "program/evaluations.csv")["n"])
    changes = ["--set", "problems.command.maximize=true", "--set", "stop.budget=2"]
    output = invoke("run", str(root / "program.yaml"), "--out", str(root), *changes).output
    assert "starts from 8 stored calls" in output
    assert list(pd.read_csv(root / "program/evaluations.csv")["n"])[:8] == stored
    assert pd.read_csv(root / "program/runs.csv")["best"].item() >= max(stored)
