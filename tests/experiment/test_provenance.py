"""An experiment reuses runs and calls only while what they rest on stays the same."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from optlearn.store.database import open_store
from optlearn.store.paid_calls import read_calls
from tests.lab import Lab, invoke

pytestmark = pytest.mark.usefixtures("no_workers")

BUDGET = 6
STUDY = f"""\
problems:
  - name: command
    run: [sh, -e, sim.sh, "{{n}}", --base=base.txt, "{{mesh}}.msh", out.txt]
    variables: {{n: {{low: 1, high: 1000000, type: integer}}, mesh: {{choices: [fine]}}}}
optimizers: [random]
stop: {{budget: {BUDGET}}}
report: {{figures: false}}
"""
PROGRAM = """\
echo $1 >> calls; echo $1 > $4; echo $1 > case_$1.log
[ -e .outage ] && [ $(wc -l < calls) -gt 3 ] && echo no licence >&2 && exit 1
echo $(($1 + $(cat base.txt) + $(cat unseen/offset)))
"""
PLUGIN = """\
import functools, sqlite3
from pathlib import Path
import optlearn

HERE = Path(__file__).parent

@functools.cache
def offset():
    rows = sum(float(path.read_text()) for path in (HERE / "data").glob("*.txt"))
    return rows + sqlite3.connect(HERE / "db").execute("PRAGMA user_version").fetchone()[0]

@optlearn.register_problem("mine")
def mine(dim: int = 1):
    def f(x):
        with (HERE / "log").open("a") as log:
            log.write("called\\n")
        return x @ x + offset()
    return optlearn.from_function(f, [(-1, 1)] * dim)

@optlearn.register_optimizer("still")
class Still:
    def minimize(self, objective, rng):
        objective.value(objective.start)
"""
OWN = """\
plugins: [own.py]
problems: [{name: mine, dim: [1, 2]}, {name: classic, function: sphere, dim: 2}]
optimizers: [still]
stop: {budget: 5}
report: {figures: false}
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def lab(tmp_path):
    write(tmp_path, {"sim.sh": PROGRAM, "base.txt": "0", "fine.msh": "", "unseen/offset": "0"})
    return Lab(tmp_path, STUDY)


def paid(lab, *overrides, flags=()):
    """The calls that one command makes, and what it says."""
    log = lab.root / "calls"
    before = len(log.read_text().split()) if log.exists() else 0
    output = lab.run(*overrides, flags=flags).output
    return len(log.read_text().split()) - before, output


def best(lab):
    assert invoke("report", str(lab.folder)).exit_code == 0
    return lab.runs()["best"].min()


@pytest.mark.parametrize("name", ["sim.sh", "base.txt", "fine.msh"])
def test_a_file_that_an_argument_names_counts_until_the_change_is_undone(lab, name):
    assert [paid(lab)[0], paid(lab)[0]] == [BUDGET, 0]
    before = (lab.root / name).read_text()
    write(lab.root, {name: before + "\n"})
    calls, output = paid(lab)
    assert (calls, f"as {name} changed" in output) == (BUDGET, True)
    write(lab.root, {name: before})
    assert paid(lab)[0] <= 1
    with open_store(lab.folder) as store:
        assert len(store.statuses()) == 2


def test_a_change_can_be_declared_harmless(lab):
    lab.run()
    write(lab.root, {"sim.sh": PROGRAM + "# why\n"})
    [word] = re.findall(r"--harmless (\w+)", lab.forecast())
    assert [paid(lab, flags=["--harmless", word])[0], paid(lab)[0]] == [0, 0]
    write(lab.root, {"base.txt": "5"})
    assert paid(lab, flags=["--harmless", word])[0] == BUDGET


def test_any_other_file_costs_one_check_and_the_experiment_s_own_none(lab):
    lab.run()
    first = best(lab)
    write(lab.root, {"toy.yaml": STUDY + "# why\n"})
    assert paid(lab)[0] == 0
    write(lab.root, {"notes.txt": "to do"})
    assert paid(lab, flags=["--dry-run"])[0] == 0
    assert [paid(lab)[0], paid(lab)[0]] == [1, 0]
    write(lab.root, {"unseen/offset": "100"})
    assert (paid(lab)[0], best(lab)) == (1 + BUDGET, first + 100)


def test_under_noise_a_check_goes_by_the_repeats_and_without_any_it_asks(lab):
    write(
        lab.root, {"sim.sh": PROGRAM + "echo $(($1 + $(cat unseen/offset) + $(wc -l < calls) % 2))"}
    )
    noisy = "problems.command.noisy=true", "stop.budget=30"
    lab.run(*noisy)
    write(lab.root, {"notes.txt": "to do"})
    assert paid(lab, *noisy)[0] == 1
    write(lab.root, {"unseen/offset": "100"})
    assert paid(lab, *noisy)[0] == 1 + 30
    (lab.root / "out.txt").unlink()
    lab.run(noisy[0], "stop.budget=1", flags=["--fresh"])
    write(lab.root, {"notes.txt": "done"})
    calls, output = paid(lab, *noisy)
    assert (calls, "one call cannot tell" in output) == (0, True)


def test_a_check_that_fails_sets_nothing_aside(lab):
    lab.run()
    write(lab.root, {"notes.txt": "to do", ".outage": ""})
    calls, output = paid(lab)
    assert (calls, "no licence" in output) == (1, True)
    (lab.root / ".outage").unlink()
    assert paid(lab)[0] == 1


def test_a_python_script_counts_with_its_modules_but_not_its_comments(lab):
    script = "import sys\nfrom pack import k\nopen('calls', 'a').write('x ')\nprint(k.K)\n"
    write(lab.root, {"sim.py": script, "pack/k.py": "from .j import K", "pack/j.py": "K = 1"})
    run = "problems.command.run=[python, -S, -B, sim.py]", "stop.budget=3"
    assert paid(lab, *run)[0] == 3
    write(lab.root, {"sim.py": script + "# why\n", "pack/j.py": '"""Why."""\nK = (1)'})
    assert paid(lab, *run)[0] == 0
    write(lab.root, {"pack/j.py": "K = 1\nUNUSED = 2"})
    assert paid(lab, *run)[0] == 3


def test_a_listed_folder_counts_but_for_what_the_program_writes(lab):
    listed = "problems.command.files=[.]"
    assert [paid(lab, listed)[0], paid(lab, listed)[0]] == [BUDGET, 0]
    write(lab.root, {"unseen/new": ""})
    assert paid(lab, listed)[0] == BUDGET


@pytest.mark.parametrize("parallel", [1, 3])
def test_an_outage_stops_the_run_and_no_call_is_lost(lab, parallel):
    write(lab.root, {".outage": ""})
    terms = "stop.budget=40", f"problems.command.parallel={parallel}"
    result = lab.run(*terms)
    assert (result.exit_code, "no licence" in result.output) == (1, True)
    [before] = read_calls(lab.folder)
    assert len(before.calls) <= 3 + 10 + 2 * parallel
    (lab.root / ".outage").unlink()
    assert lab.run(*terms).exit_code == 0
    [after] = read_calls(lab.folder)
    assert all(call in after.calls for call in before.calls)
    assert sum(call.status == "ok" for call in after.calls) == 40


@pytest.fixture
def own(tmp_path):
    write(tmp_path, {"own.py": PLUGIN, "data/a.txt": "1", "db": ""})
    return Lab(tmp_path, OWN)


@pytest.mark.parametrize("name", ["data/a.txt", "data/b.txt"])
def test_a_plug_in_s_data_count_for_all_that_read_them_and_no_other(own, name):
    own.run()
    write(own.root, {"notes.txt": "to do", "data/notes.md": "to do"})
    assert "0 to run" in own.forecast()
    write(own.root, {name: "100"})
    assert "1 stored, 2 to run" in own.forecast()
    own.run()
    assert best(own) < 100 <= own.runs().query("problem.str.contains('mine')")["best"].min()


def test_a_merge_joins_runs_on_the_same_data_and_no_others(own):
    def problems_with(name):
        own.run("optimizers=random", flags=["--name", name])
        merged = own.root / f"with_{name}"
        output = invoke("report", str(own.folder), str(own.out / name), "--out", str(merged)).output
        return pd.read_csv(merged / "runs.csv")["problem"].nunique(), output

    own.run()
    assert problems_with("same")[0] == 3
    write(own.root, {"data/a.txt": "100"})
    count, output = problems_with("other")
    assert (count, "another version of data/a.txt" in output) == (5, True)


def test_tuning_sees_the_data_too(own):
    tuned = "optimizers={name: de, f: {tune: [0.1, 1]}}", "problems=mine", "tuning.max_runs=60"
    arguments = ["tune", *own.arguments(*tuned, "tuning.test_runs=3")[1:]]
    assert invoke(*arguments).exit_code == 0
    assert "already stored" in invoke(*arguments).output
    write(own.root, {"data/a.txt": "100"})
    assert "already stored" not in invoke(*arguments).output


@pytest.mark.parametrize("name", ["program", "function"])
@pytest.mark.parametrize("offset", [0, 100])
def test_the_calls_of_the_second_release_are_kept_and_trusted_after_one_check(
    tmp_path, name, offset
):
    root = shutil.copytree(Path(__file__).parents[1] / "store/stores/release_2", tmp_path / "old")
    expected = pd.read_csv(root / name / "evaluations.csv")
    assert invoke("report", str(root / name), "--no-figures").exit_code == 0
    written = pd.read_csv(root / name / "evaluations.csv")
    pd.testing.assert_frame_equal(written[expected.columns], expected)
    write(root, {"offset": str(offset)})
    assert invoke("run", str(root / f"{name}.yaml"), "--out", str(root)).exit_code == 0
    calls = len((root / "calls").read_text().split())
    # A run now spends one call on seeing whether values repeat.
    assert calls > len(expected) if offset else calls <= 2
    best = pd.read_csv(root / name / "runs.csv")["best"].item()
    assert offset <= best < offset + 100
