"""A Python function with a journal, a timeout and parallel calls, outside any experiment."""

import os
import time
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optlearn
from optlearn import InputError

BOX = [(-1, 1)] * 2


class Bowl:
    """It fails on part of the box, and is interrupted at the call that `os.interrupt_at` names,
    where no journal looks."""

    def __init__(self, noise=0.0):
        self.calls, self.noise = [], noise

    def __call__(self, x):
        if len(self.calls) == getattr(os, "interrupt_at", None):
            raise KeyboardInterrupt
        self.calls.append(tuple(x))
        if x[0] > 0.8:
            raise RuntimeError("diverged")
        return x @ x + self.noise * np.random.normal()


def solve(function, journal, optimizer="de", budget=60, **options):
    problem = optlearn.from_function(function, BOX, journal=journal, **options)
    return optlearn.minimize(problem, optimizer, budget=budget)


@settings(max_examples=12)
@given(st.integers(0, 59), st.sampled_from(["de", "random", "cmaes"]), st.booleans(), st.booleans())
def test_an_interrupted_run_resumes_and_pays_for_no_call_twice(
    tmp_path_factory, moment, optimizer, noisy, is_torn
):
    folder = tmp_path_factory.mktemp("journal")
    unbroken, first, second = Bowl(noisy), Bowl(noisy), Bowl(noisy)
    expected = solve(unbroken, folder / "unbroken", optimizer, noisy=noisy)
    interrupt = mock.patch("os.interrupt_at", moment % len(unbroken.calls), create=True)
    with interrupt, pytest.raises(KeyboardInterrupt):
        solve(first, folder / "calls", optimizer, noisy=noisy)
    with (folder / "calls").open("a") as file:
        file.write('{"number": 7, "desi' * is_torn)
    result = solve(second, folder / "calls", optimizer, noisy=noisy)
    assert first.calls + second.calls == unbroken.calls
    assert (result.fun, result.nfev) == (expected.fun, 60)
    assert solve(last := Bowl(noisy), folder / "calls", optimizer, noisy=noisy).fun == expected.fun
    assert not last.calls


def test_a_journal_changes_no_result(tmp_path):
    terms = {"inequalities": lambda x: [0.5 - x[0], x[1] - 9], "maximize": True}
    bounds = [(-1, 1), (3, 3), (0, 6)]
    plain, kept = (
        optlearn.minimize(
            optlearn.from_function(lambda x: -x @ x, bounds, journal=journal, **terms),
            "cmaes",
            x0=[0.9, 3, 5],
            budget=80,
        )
        for journal in (False, tmp_path / "calls")
    )
    assert (kept.fun, kept.violation, kept.x.tolist()) == (plain.fun, 0, plain.x.tolist())


@pytest.mark.parametrize(("noisy", "calls"), [(False, 1), (True, 3)])
def test_a_point_is_called_again_only_if_the_function_is_noisy(tmp_path, noisy, calls):
    bowl = Bowl(noise=1)
    problem = optlearn.from_function(bowl, BOX, journal=tmp_path / "calls", noisy=noisy)
    values = [*problem.value([[0, 0.5], [-0.0, 0.5]]), *problem.value([0, 0.5])]
    assert len(bowl.calls) == len(set(values)) == calls


def test_failures_that_stopped_a_run_are_tried_again(tmp_path, monkeypatch):
    def licensed(x):
        return x @ x / int(os.environ["LICENCES"])

    monkeypatch.setenv("LICENCES", "0")
    with pytest.raises(InputError, match="first 10 calls all failed"):
        solve(licensed, tmp_path / "calls")
    monkeypatch.setenv("LICENCES", "1")
    assert np.isfinite(solve(licensed, tmp_path / "calls", budget=5).fun)


def test_replayed_calls_count_against_seconds(tmp_path):
    def slow(x):
        time.sleep(0.02)
        return x @ x

    problem = optlearn.from_function(slow, BOX, journal=tmp_path / "calls")
    optlearn.minimize(problem, "de", budget=12)
    assert optlearn.minimize(problem, "de", seconds=0.1).nfev <= 6  # one repeat is free


def test_a_hang_or_a_crash_costs_one_evaluation_and_calls_are_made_apart():
    def fickle(fate):
        if fate == "hang":
            sum(range(10**15))  # no signal handler or thread gets a turn
        return os._exit(1) if fate == "crash" else os.getpid()

    fates = {"fate": {"choices": ["hang", "crash", "well"]}}
    problem = optlearn.from_function(fickle, fates, timeout=0.5, parallel=2)
    hung, crashed, process = problem.value([[0], [1], [2]])
    assert np.isnan([hung, crashed]).all()
    assert 0 < process != os.getpid()


@pytest.mark.parametrize("content", ["width,mass\n1,2\n", "my notes", '{"a": 1}\n'])
def test_another_file_is_not_taken_for_a_journal(tmp_path, content):
    (tmp_path / "notes").write_text(content)
    with pytest.raises(InputError, match="not a journal"):
        solve(Bowl(), tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == content


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"journal": True}, "needs a file"),
        ({"journal": False, "parallel": 0}, "parallel"),
        ({"journal": False, "timeout": 1, "gradient": True}, "no gradient"),
    ],
)
def test_impossible_terms_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        solve(Bowl(), **options)
