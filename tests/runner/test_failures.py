"""Real processes and real signals. `KILLS=20 pytest -k sigkill` is the long form."""

import os
import random
import resource
import signal
import time

import psutil
import pytest
from pandas.testing import assert_frame_equal

import optlearn
from optlearn.store.results import open_results
from tests.lab import Lab, are_gone, wait_until

KILLS = int(os.environ.get("KILLS", "2"))
SLOW = ("optimizers.blind.pause=0.01", f"runs={30 * KILLS}")
TWO_JOBS = ["--jobs", "2"]


def set_trap(lab, action):
    trap = lab.root / "trap"
    trap.symlink_to(action)
    return trap, f"optimizers=[{{name: blind, label: bad, trap: '{trap}'}}, blind]"


@pytest.mark.parametrize(
    ("action", "message"),
    [("raise", "RuntimeError: the trap sprang"), ("die", "SIGKILL"), ("surrogate", r"mesh\udcff")],
)
def test_a_failed_run_is_shown_saved_and_tried_again(lab, request, action, message):
    if action != "die":
        request.getfixturevalue("no_workers")
    trap, optimizers = set_trap(lab, action)
    result = lab.run(optimizers, "runs=1")
    assert result.exit_code == 1
    assert message in result.output
    assert list(lab.runs()["status"]) == ["failed", "ok"]
    [(_, traceback)] = open_results(lab.folder).failures()
    assert message in traceback.splitlines()[-1]

    trap.unlink()
    assert "bad: failed last time" in lab.forecast(optimizers, "runs=1")
    assert lab.run(optimizers, "runs=1").exit_code == 0
    assert list(lab.runs()["status"]) == ["ok", "ok"]


def test_a_worker_killed_once_costs_no_run(lab):
    trap, optimizers = set_trap(lab, "die once")
    assert lab.run(optimizers).exit_code == 0
    assert not trap.is_symlink()


def test_a_hung_run_is_killed_and_the_others_go_on(lab):
    result = lab.run(set_trap(lab, "hang")[1], "runs=1", "stop.kill_after=0.5")
    assert (result.exit_code, "not ended after 0.5 s" in result.output) == (1, True)
    assert list(lab.runs()["status"]) == ["failed", "ok"]


@pytest.mark.usefixtures("no_workers")
def test_fail_fast_stops_at_the_first_failure(lab):
    assert lab.run(set_trap(lab, "raise")[1], flags=["--fail-fast"]).exit_code == 1
    assert lab.stored() == 1


def test_sigkill_at_random_moments_changes_nothing(lab, tmp_path_factory):
    chance = random.Random(0)
    for _ in range(KILLS):
        before, command = lab.stored(), lab.start(*SLOW, flags=TWO_JOBS)
        if before == 0 or chance.random() < 0.7:  # otherwise it dies while starting
            wait_until(lambda before=before: lab.stored() > before)
        time.sleep(chance.uniform(0, 0.3))
        kept, workers = lab.stored(), psutil.Process(command.pid).children(recursive=True)
        command.kill()
        command.communicate(timeout=60)
        assert command.returncode == -signal.SIGKILL
        wait_until(lambda workers=workers: are_gone(workers))
        assert lab.stored() >= kept
    unbroken = Lab(tmp_path_factory.mktemp("unbroken"))
    for each in (lab, unbroken):
        assert each.run(*SLOW, flags=TWO_JOBS).exit_code == 0
    assert_frame_equal(lab.runs(), unbroken.runs(), check_exact=True)


def test_a_running_experiment_can_be_read_but_not_joined_and_ends_on_ctrl_c(lab):
    command = lab.start("optimizers.blind.pause=0.05", "runs=5000")
    try:
        wait_until(lab.stored)
        assert 0 < len(optlearn.load(lab.folder)) < 5000
        second = lab.run(flags=["--fresh"])
        assert (second.exit_code, "another optlearn command" in second.output) == (2, True)
        workers = psutil.Process(command.pid).children(recursive=True)
    finally:
        os.killpg(command.pid, signal.SIGINT)
    output, _ = command.communicate(timeout=60)
    assert command.returncode == 130
    assert "Finished runs are kept" in output
    assert "Traceback" not in output
    wait_until(lambda: are_gone(workers))
    assert set(optlearn.load(lab.folder)["threads"]) == {"1"}


def test_a_full_disk_harms_no_stored_run(lab):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    command = lab.start("runs=5000", preexec_fn=fill_disk)
    output, _ = command.communicate(timeout=90)
    assert command.returncode == 2
    assert "Is the disk full" in output
    assert "Traceback" not in output
    assert 0 < len(optlearn.load(lab.folder)) < 5000


def test_a_folder_that_cannot_be_made_is_named(lab):
    lab.out.mkdir()
    lab.folder.touch()
    assert f"cannot write to {lab.folder}" in lab.run().output
