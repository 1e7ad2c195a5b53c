"""A function's journal answers only for the function that made its calls."""

import json
import os
import re
import shutil
import sys
import warnings
from pathlib import Path

import pytest

import optlearn
from optlearn import InputError

BUDGET = 12
SCRIPT = """\
import functools, json, subprocess, time
import numpy as np

LIMIT, SHAPE, calls = 0.9, {"power": 2}, []

def penalty(x):
    return 100.0 * (x[0] > LIMIT)

def f(x, weight=1.0):
    calls.append(x[0])
    return weight * abs(x[0]) ** SHAPE["power"] + penalty(x) + json.load(open("data.json"))
"""
OLD = Path(__file__).parent / "journals/format_1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.json").write_text("1")


def solve(script, more=None, **options):
    """As a new process would. Returns the result, the calls that were paid for, and warnings."""
    names = more or {}
    exec(compile(script, str(Path("script.py").absolute()), "exec"), names)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        problem = optlearn.from_function(names["f"], [(-1, 1)], journal="calls.jsonl", **options)
        result = optlearn.minimize(problem, "random", budget=BUDGET)
    said = " ".join(str(each.message) for each in caught if each.category is UserWarning)
    return result, len(names["calls"]), said


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("100.0 *", "200.0 *", "its code"),
        ("0.9,", "0.95,", "the value of LIMIT"),
        ('"power": 2', '"power": 4', "the value of SHAPE['power']"),
        ("weight=1.0", "weight=2.0", "the value of weight"),
        ("abs(x[0])", "np.abs(x[0])", "its code"),
    ],
)
def test_any_change_sets_the_calls_aside_until_it_is_undone(old, new, cause):
    first, paid, _ = solve(SCRIPT)
    _, paid_again, said = solve(SCRIPT.replace(old, new))
    assert (paid, paid_again, f"as {cause} changed" in said) == (BUDGET, BUDGET, True)
    again, *rest = solve(SCRIPT)
    assert (again.fun, *rest) == (first.fun, 0, "")


@pytest.mark.parametrize(
    ("setup", "term", "paid"),
    [
        ("P = {'a': 1, NEW}", "P.get('b', 0)", 0),
        ("g = functools.partial(lambda a, b=0: b, a=1, **{NEW})", "g()", 0),
        ("class M: b = 0\nm = M(); vars(m).update({'a': 1, NEW})", "m.b", 0),
        ("import sqlite3; db = sqlite3.connect(':memory:')\n"
         "db.execute(f'create table t as select {5 * len({NEW})}')",
         "db.execute('select * from t').fetchone()[0]", 1),
        ("import pathlib; pathlib.Path('k').write_text(str(5 * len({NEW})))\n"
         "g = functools.cache(lambda: int(pathlib.Path('k').read_text())); g()", "g()", 1),
        ("import os; os.environ['OFFSET'] = str(5 * len({NEW}))", "int(os.getenv('OFFSET'))", 0),
        ("import pathlib; deck = pathlib.Path('deck'); deck.write_text(str(5 * len({NEW})))",
         "int(text := deck.read_text()) + 0 * deck.write_text(text)", 1),
        ("began, P = time.time(), {NEW}", "P.get('b', 0) + 0 * began", 1),
        ("import tempfile; work, P = tempfile.mkdtemp(dir='.'), {NEW}",
         "P.get('b', 0) + 0 * len(work)", 1),
        ("P, mesh = {NEW}, functools.reduce(lambda a, b: [a], range(5000))",
         "P.get('b', 0) + 0 * len(mesh)", 1),
    ],
)  # fmt: skip
def test_what_is_added_or_out_of_sight_gives_no_stale_answer(setup, term, paid, monkeypatch):
    monkeypatch.setenv("OFFSET", "")
    script = SCRIPT.replace("def f(", f"{setup}\ndef f(").replace("return w", f"return {term} + w")
    first = solve(script.replace("NEW", ""), {"__name__": "__main__"})[0]
    assert solve(script.replace("NEW", ""), {"__name__": "__main__"})[1:] == (paid, "")
    edited = solve(script.replace("NEW", '"b": 5'), {"__name__": "__main__"})[0]
    assert edited.fun == pytest.approx(first.fun + 5)


def test_a_module_that_is_passed_on_counts_whole(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    script = "import mine\n" + SCRIPT.replace("return w", "return vars(mine)['K'] + w")
    found = []
    for offset in (0, 50):
        Path("mine.py").write_text(f"K = {offset}")
        found.append(solve(script)[0].fun)
        del sys.modules["mine"]
    assert found[1] == pytest.approx(found[0] + 50)


def test_an_alias_of_append_does_not_hide_a_change_of_code():
    script = SCRIPT.replace("calls.append(", "log(") + "log = calls.append"
    solve(script)
    assert "its code changed" in solve(script.replace("100.0", "200.0"))[2]


def test_a_notebook_s_cache_and_a_script_s_outputs_cost_at_most_a_check():
    body = "    seen[str(x)] = out.open('w').write(str(x)), open('last.txt', 'w'), CONFIG\n"
    script = SCRIPT.replace("    calls.", body + "    calls.")
    config, cache = {"journal": "calls.jsonl", "plot": "best.svg"}, {}
    paid = []
    for run, seen in enumerate([cache, cache, {}, {}]):
        paid.append(solve(script, {"seen": seen, "out": Path("out.txt"), "CONFIG": config})[1])
        for name in ("best.svg", "last.txt"):
            Path(name).write_text(str(run))
    assert paid == [BUDGET, 1, 1, 1]


@pytest.mark.parametrize(
    ("settings", "use", "paid"),
    [
        ("dict", "config['load']", 0),
        ("argparse.Namespace", "config.load", 0),
        ("dict", "len(config)", BUDGET),
        ("argparse.Namespace", "vars(config)['load']", BUDGET),
    ],
)
def test_of_a_script_s_settings_only_those_that_it_may_read_count(settings, use, paid):
    script = f"import argparse\nconfig = {settings}(load=3, plots=1)\n" + SCRIPT
    script = script.replace("100.0", use)
    solve(script)
    assert solve(script.replace("plots=1", "plots=2"))[1] == paid
    assert solve(script.replace("load=3", "load=4"))[1] == BUDGET


def test_comments_other_code_and_other_files_change_nothing():
    solve(SCRIPT)
    Path("notes.txt").write_text("to do")
    edited = "# mine\n" + SCRIPT.replace("    calls.", '    """Why."""\n\n    calls.') + "g = 3\n"
    assert solve(edited)[1:] == (0, "")


@pytest.mark.parametrize("options", [{}, {"timeout": 60}])
def test_a_file_that_it_reads_counts(options):
    first = solve(SCRIPT, **options)[0]
    Path("data.json").write_text("101")
    result, _, said = solve(SCRIPT, **options)
    assert (result.fun, "data.json changed" in said) == (pytest.approx(first.fun + 100), True)


def test_the_word_declares_one_change_harmless_and_no_other():
    solve(SCRIPT)
    talks = SCRIPT.replace("    calls.", "    print(x)\n    calls.")
    [word] = re.findall(r'harmless="(\w+)"', solve(talks, {"print": len}, optimum=0)[2])
    lines = Path("calls.jsonl").read_text().splitlines(keepends=True)
    Path("calls.jsonl").write_text("".join(lines[:-5]))  # as if it had been stopped
    assert solve(talks, {"print": len}, harmless=word)[1:] == (0, "")
    assert solve(talks.replace("100.0", "5.0"), {"print": len}, harmless=word)[1] == BUDGET


def test_what_it_changes_itself_costs_one_check():
    solve(SCRIPT)
    assert solve(SCRIPT.replace("[]", "[0.5]"))[1:] == (1 + 1, "")


def test_a_program_that_it_starts_is_checked_when_a_file_beside_it_changes():
    Path("sim.sh").write_text("echo called >> log; cat $(echo offset)")
    Path("offset").write_text("3")
    script = SCRIPT + '    + float(subprocess.check_output(["sh", "sim.sh"]))'
    script = script.replace('"data.json"))\n', '"data.json"))')
    first = solve(script)[0]
    assert solve(script)[1] == 0
    Path("notes").write_text("to do")
    assert [solve(script)[1], solve(script)[1]] == [1, 0]
    Path("offset").write_text("13")
    assert solve(script)[0].fun == pytest.approx(first.fun + 10)


def test_an_upgraded_package_counts(tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    script = SCRIPT.replace("import numpy", "import bought, numpy").replace("100.0", "bought.K")
    for price, paid in [(100, BUDGET), (100, 0), (2000, BUDGET)]:
        (site / "bought.py").write_text(f"K = {price}")
        assert solve(script)[1] == paid
        del sys.modules["bought"]


def test_an_outage_stops_the_run_and_its_calls_are_tried_again(monkeypatch):
    def f(x):
        calls.append(x)
        assert len(calls) < int(os.environ["LICENCE"])
        return x[0]

    def run(licence):
        calls.clear()
        monkeypatch.setenv("LICENCE", str(licence))
        problem = optlearn.from_function(f, [(0, 1)], journal="calls.jsonl")
        return optlearn.minimize(problem, "random", budget=40), len(calls)

    calls = []
    with pytest.raises(InputError, match="10 calls in a row failed"):
        run(licence=7)
    result, paid = run(licence=1000)
    assert (paid, result.nfev) == (40 - 6 + 1, 40)  # one is a check, as the environment differs


def test_designs_that_fail_by_themselves_are_no_outage():
    problem = optlearn.from_function(lambda x: 1 / int(x[0] < 0.1), [(0, 1)], journal="calls.jsonl")
    problem.value([0.05])
    assert problem.value([[x / 100] for x in [*range(20, 50), 1]])[-1] == 1


@pytest.mark.parametrize(("offset", "paid"), [(0, 1), (5, 1 + 9)])
def test_a_journal_of_format_1_stays_whole_and_is_trusted_after_one_check(offset, paid):
    shutil.copy(OLD / "calls.jsonl", "calls.jsonl")
    stored = [json.loads(line) for line in Path("calls.jsonl").read_text().splitlines()]
    stored, calls = [each for each in stored if each != "gave up"][10:], []

    def bowl(x):
        calls.append(x)
        return x @ x + offset

    with warnings.catch_warnings(action="ignore"):
        problem = optlearn.from_function(bowl, [(-1, 1)] * 2, journal="calls.jsonl")
        values = problem.value([list(each["design"].values()) for each in stored])
    assert list(values) == pytest.approx([each["value"] + offset for each in stored])
    assert len(calls) == paid
    assert Path("calls.jsonl").read_bytes().startswith((OLD / "calls.jsonl").read_bytes())
