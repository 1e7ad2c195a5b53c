"""A program as a problem, in an experiment."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal

from optlearn.base.errors import InputError
from optlearn.cli.main import commands
from optlearn.store.paid_calls import read_calls
from tests.lab import Lab, are_gone, wait_until

EXAMPLE = Path(__file__).parents[2] / "examples/simulator"
REPEAT = 1  # the call that shows whether the values are noisy
IN_FLIGHT = 4  # its `parallel`
STUDY = """\
problems:
  - name: command
    run: [sh, sim.sh, {n}, "{status}"]
    variables:
      n: {low: 1, high: 1000000, type: integer}
      status: {choices: [=new, old]}
    objective: mass
    constraints: {stress: {min: 500000}}
optimizers: [de]
stop: {budget: 25}
"""
PROGRAM = """\
echo "$@" >> calls
[ -e broken ] && echo no licence >&2 && exit 1
[ $(($1 % 7)) = 0 ] && echo mesh error >&2 && exit 1
echo "{\\"mass\\": $1, \\"stress\\": $1}"
"""
# Loads optlearn once, and forks a command for each line that it reads.
FORKER = """
import os, sys
import optlearn.optimizers.population.differential, optlearn.problems.command.problem
import optlearn.cli.progress
from optlearn.cli.main import main
for _ in sys.stdin:
    if not (pid := os.fork()):
        os.setsid()
        os.dup2(2, 1)
        main()
    print(pid, flush=True)
"""


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "sim.sh").write_text(PROGRAM)
    return Lab(tmp_path, STUDY)


def calls(lab):
    log = lab.root / "calls"
    return log.read_text().splitlines() if log.exists() else []


def kept(lab):
    try:
        return sum(len(each.calls) for each in read_calls(lab.folder))
    except InputError:  # there is no store yet
        return 0


def report(lab):
    result = CliRunner().invoke(commands, ["report", str(lab.folder), "--no-figures"])
    assert result.exit_code == 0, result.output
    return result.output, pd.read_csv(lab.folder / "evaluations.csv")


@pytest.mark.usefixtures("no_workers")
class TestInThisProcess:
    def test_every_call_has_a_row_and_the_best_design_has_names(self, lab):
        assert "25/25" in (output := lab.run().output)
        summary, table = report(lab)
        designs = table["n"].astype(str) + " " + table["variable.status"].str.removeprefix("'")
        assert list(designs) == calls(lab)
        assert "=new" not in set(table["variable.status"])
        assert list(table["status"] == "failed") == list(table["n"] % 7 == 0)
        assert table["message"].dropna().str.endswith("mesh error").all()
        lightest = table.query("status == 'ok' and n >= 500000")["n"].min()
        assert f"best {lightest}" in output
        assert ["n", str(lightest)] in [line.split() for line in summary.splitlines()]
        [best] = pd.read_csv(lab.folder / "best_points.csv").itertuples()
        assert (best.n, best.mass, best.best, best.feasible) == (lightest, lightest, lightest, True)

    def test_an_infeasible_design_is_never_shown_as_the_best(self, lab):
        assert "infeasible by" in lab.run("problems.command.constraints.stress.min=2e6").output
        summary, _ = report(lab)
        assert "No design of sim meets the constraints" in summary
        assert "best design" not in summary

    def test_what_changes_no_call_costs_none(self, lab, tmp_path_factory):
        lab.run()
        lab.run("stop.budget=40")
        assert len(calls(lab)) == len(set(calls(lab))) + REPEAT == len(report(lab)[1]) > 25
        paid = calls(lab)
        lab.run("stop.budget=40", "problems.command.parallel=3", "problems.command.timeout=50")
        assert calls(lab) == paid
        moved = Lab(shutil.copytree(lab.root, tmp_path_factory.mktemp("moved") / "study"), STUDY)
        assert "0 to run" in moved.forecast()

    def test_a_changed_script_is_called_anew_and_a_dry_run_calls_nothing(self, lab):
        lab.run()
        paid = calls(lab)
        (lab.root / "sim.sh").write_text(PROGRAM + "# mended\n")
        assert "code or files changed" in lab.forecast()
        assert calls(lab) == paid
        lab.run()
        assert calls(lab) == 2 * paid

    @pytest.mark.parametrize("noisy", [False, True])
    def test_runs_share_calls_unless_the_problem_is_noisy(self, lab, noisy):
        few = "problems.command.variables.n.high=3", "stop.budget=20", "runs=2"
        output = lab.run(*few, f"problems.command.noisy={noisy}").output
        assert ("infeasible by" in output) != noisy  # the bar shows no lucky draw
        assert len(calls(lab)) == (40 if noisy else len(set(calls(lab))) + REPEAT)

    def test_a_longer_timeout_tries_only_the_calls_that_timed_out(self, lab):
        (lab.root / "sim.sh").write_text("[ -e .slow ] && rm .slow && sleep 30\n" + PROGRAM)
        (lab.root / ".slow").touch()
        lab.run("stop.budget=5", "problems.command.timeout=0.5")
        assert list(report(lab)[1]["status"]).count("timeout") == 1
        lab.run("stop.budget=5", "problems.command.timeout=20")
        assert len(calls(lab)) == len(set(calls(lab))) + REPEAT == 5

    @pytest.mark.parametrize(("budget", "wasted"), [(25, 10), (3, 3 - REPEAT)])
    def test_a_run_that_gave_up_is_tried_again_once_it_is_mended(self, lab, budget, wasted):
        (lab.root / "broken").touch()
        result = lab.run(f"stop.budget={budget}")
        assert (result.exit_code, len(calls(lab))) == (1, wasted)
        assert "no licence" in result.output
        (lab.root / "broken").unlink()
        assert lab.run().exit_code == 0
        assert len(report(lab)[1]) == len(calls(lab)) - wasted

    def test_a_missing_program_stops_the_whole_command(self, lab):
        for flags in ([], ["--dry-run"]):
            result = lab.run("problems.command.run=[no_such_program]", flags=flags)
            assert (result.exit_code, "no_such_program" in result.output) == (2, True)


def test_a_plug_in_s_function_is_called_in_parallel_and_journalled(tmp_path):
    lab = Lab(tmp_path)
    assert lab.run("problems=costly_sphere", "runs=1", "stop.budget=10").exit_code == 0
    table = report(lab)[1]
    assert (table[["x1", "x2"]] ** 2).sum(axis=1).tolist() == pytest.approx(list(table["value"]))
    assert lab.runs()["best"].item() == pytest.approx(table["value"].min())


@pytest.mark.skipif(not shutil.which("ngspice"), reason="ngspice is not installed")
@pytest.mark.usefixtures("no_workers")
def test_the_filter_agrees_with_its_formula_and_a_looser_limit_repeats_no_call(tmp_path):
    folder = shutil.copytree(EXAMPLE.with_name("filter"), tmp_path / "filter")
    lab, leaks = Lab(folder, (folder / "filter.yaml").read_text()), []
    for limit in (3, 4):
        limits = f"problems.command.constraints.loss.max={limit}", "stop.budget=15"
        assert lab.run(*limits).exit_code == 0
        table = report(lab)[1]
        leaks += list(pd.read_csv(lab.folder / "best_points.csv").query("feasible")["leak"])
    assert leaks[1] == table.query("loss <= 4")["leak"].min() <= leaks[0]
    assert table.duplicated(["C1", "L1", "C2"]).sum() == REPEAT
    s, (c1, coil, c2) = 2j * np.pi * 3e6, table[["C1", "L1", "C2"]].to_numpy().T
    load = 1 / 50 + s * c2
    gain = 2 / ((1 + s * coil * load) * (1 + 50 * s * c1) + 50 * load)
    np.testing.assert_allclose(table["leak"], 20 * np.log10(abs(gain)), atol=0.05)


def test_the_example_killed_at_random_moments_ends_as_an_unbroken_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    labs = []
    for name in ("killed", "unbroken"):
        folder = shutil.copytree(EXAMPLE, tmp_path / name)
        # An independent log of the calls, and a start in a few milliseconds.
        log = "import sys\nopen('calls', 'a').write(' '.join(sys.argv[1:]) + '\\n')\n"
        (folder / "beam.py").write_text(log + (EXAMPLE / "beam.py").read_text())
        text = (EXAMPLE / "beam.yaml").read_text().replace("[python,", "[python, -S,")
        labs.append(Lab(folder, text))
    lab, unbroken = labs
    grid, chance = ["optimizers=de", "stop.budget=160"], random.Random(0)
    unkept = [0]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    driver = [sys.executable, "-c", FORKER, *lab.arguments(*grid)]
    with subprocess.Popen(driver, text=True, **pipes) as forker:
        for _ in range(int(os.environ.get("KILLS", "5"))):
            before = len(calls(lab))
            print(file=forker.stdin, flush=True)
            command = psutil.Process(int(forker.stdout.readline()))
            if before == 0 or chance.random() < 0.6:  # otherwise it dies while starting
                wanted = before + chance.randint(1, 8)
                wait_until(lambda wanted=wanted: len(calls(lab)) >= wanted, poll=0.002)
            time.sleep(chance.uniform(0, 0.02))
            family = [command, *command.children(recursive=True)]
            chance.choice([os.kill, os.killpg])(command.pid, signal.SIGKILL)
            wait_until(lambda family=family: are_gone(family))
            unkept.append(len(calls(lab)) - kept(lab))
            assert 0 <= unkept[-1] - unkept[-2] <= IN_FLIGHT + 1  # a check, until it knows its log
    assert "the best design so far" in report(lab)[0]
    for each in labs:
        assert each.run(*grid).exit_code == 0
    tables = [report(each)[1].drop(columns="seconds") for each in labs]
    assert_frame_equal(*tables, check_exact=True)
    assert_frame_equal(lab.runs(), unbroken.runs(), check_exact=True)
    assert set(calls(lab)) == set(calls(unbroken))
    assert len(calls(unbroken)) == len(tables[1])
    assert (Counter(calls(lab)) - Counter(calls(unbroken))).total() - unkept[-1] in (0, 1)


@pytest.mark.parametrize(
    ("kill", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)],
)
def test_the_end_of_optlearn_ends_the_program_and_its_children(lab, kill, number):
    script = 'echo "$1 $NUMBA_NUM_THREADS" > own; (sleep 60 & echo $! $$ > calls); sleep 60'
    (lab.root / "sim.sh").write_text(script)
    command = lab.start('problems.command.run=[sh, sim.sh, "{dir}"]')
    try:
        wait_until(lambda: calls(lab))
        program = [psutil.Process(int(pid)) for pid in calls(lab)[0].split()]
        time.sleep(0.1)
    finally:
        kill(command.pid, number)
    assert "Traceback" not in command.communicate(timeout=30)[0]
    [own_folder] = (lab.root / "own").read_text().split()  # a worker's limits are not the program's
    wait_until(lambda: are_gone(program) and not Path(own_folder).exists(), 20)
