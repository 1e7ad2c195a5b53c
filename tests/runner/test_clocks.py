"""What a run's time counts, and what is the same from run to run."""

import math
import re
import sqlite3
import time

import pytest

from optlearn.base import clock
from optlearn.core.stop import Stop
from optlearn.runner.messages import Parent
from optlearn.runner.worker.run_clock import Countdown, kill_limit
from tests.lab import Lab

PLUGIN = """
import importlib, random, time
import numpy as np
import optlearn
from optlearn.machine import compile_observers

@optlearn.register_problem("slow")
def slow():
    return optlearn.from_function(lambda x: time.sleep(0.05) or x @ x, [(-1, 1)] * 10)

@optlearn.register_problem("noisy")
def noisy(noise: float = 1):
    shift = np.random.normal() + random.random()
    bowl = lambda x: x @ x + noise * (np.random.normal() + random.random())
    return optlearn.from_function(lambda x: bowl(x) + shift, [(-1, 1)] * 2)

@optlearn.register_optimizer("late")
class Late:
    def minimize(self, objective, rng):
        for observer in 2 * compile_observers:
            observer()
        importlib.import_module("slow_to_load")
        for _ in range(3):
            objective.value(objective.start)
"""


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return Lab(tmp_path, "plugins: mine.py\nproblems: noisy\noptimizers: de\nstop: {budget: 30}")


def test_loading_is_outside_a_run_s_time_and_compiling_is_said_once(lab, monkeypatch):
    (lab.root / "slow_to_load.py").write_text("import time\ntime.sleep(1)")
    monkeypatch.syspath_prepend(lab.root)
    grid = "problems={name: noisy, noise: 0}", "optimizers=late", "runs=2"
    result = lab.run(*grid, "stop.seconds=0.7", "stop.kill_after=0.9")
    assert result.output.count("Compiling") == 1
    assert list(lab.runs()["values"]) == [4, 4]  # with the repeat


@pytest.mark.usefixtures("no_workers")
def test_seconds_ends_a_slow_function_within_one_call(lab):
    lab.run("problems=slow", "stop={budget: 1000, seconds: 0.2}")
    [run] = lab.runs().itertuples()
    assert (run.stop, run.values <= 0.2 / 0.05 + 1) == ("seconds", True)


@pytest.mark.usefixtures("no_workers")
def test_global_generators_are_seeded_and_noise_is_noticed(lab):
    grid = "problems={name: noisy, noise: [1, 0]}", "runs=2"
    lab.run(*grid)
    first = lab.runs()
    lab.run(*grid, flags=["--fresh"])
    assert lab.runs().equals(first)
    assert first["best"].nunique() == 4
    assert list(first["best_se"].notna()) == [True, True, False, False]
    assert set(first["values"]) == {30}


class Heard(Parent):
    def __init__(self):
        self.seconds = []

    def time_left(self, seconds, limit):
        self.seconds.append(seconds)


def test_seconds_bring_a_default_kill_that_loading_does_not_use_up():
    assert kill_limit(Stop(budget=10)) == math.inf
    assert kill_limit(Stop(seconds=5, kill_after=1)) == 1
    with Countdown(Stop(seconds=5), parent := Heard()) as countdown:
        time.sleep(0.01)
        with clock.stopped():
            time.sleep(0.01)
        countdown.restart(longest_call=7)
    at_start, loading, loaded, next_fit, at_end = parent.seconds
    assert (at_start, next_fit, at_end) == (40, 47, math.inf)
    assert loaded == pytest.approx(loading - 600, abs=1e-9)
    assert loaded < 40


@pytest.mark.usefixtures("no_workers")
def test_no_statement_is_newer_than_sqlite_3_34(lab, monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    lab.run("problems={name: command, run: [echo, 1], variables: {x: [0, 1]}}", "stop.budget=2")
    newer = r"\b(RETURNING|STRICT|MATERIALIZED|DROP COLUMN|(RIGHT|FULL) JOIN|DISTINCT FROM)\b|->"
    assert any("INTO calls" in each for each in statements)
    assert [each for each in statements if re.search(newer, each)] == []
