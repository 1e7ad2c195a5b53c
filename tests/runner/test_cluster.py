"""A real scheduler and real worker processes, on loopback."""

import os
import shlex
import signal
import socket
import sys
import threading
from contextlib import nullcontext
from functools import partial
from unittest.mock import Mock

import dask
import distributed
import pytest
from distributed.cli import dask_scheduler, dask_worker
from pandas.testing import assert_frame_equal

import optlearn
from optlearn.runner.worker import program_files
from optlearn.store.paid_calls import read_calls
from tests.lab import Lab, wait_until
from tests.manual import ROOT, blocks

PAGE = ROOT / "docs/clusters.md"
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
GRID = ("optimizers.blind.pause=0.02", "runs=30", "datasets=iris", "models=linear")


@pytest.fixture(scope="module")
def client():
    with (
        # Or Dask tries for 30 s to reach a worker that a test has killed.
        dask.config.set({"distributed.comm.timeouts.connect": "4s"}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_that_loses_a_worker_gives_the_local_results(client, lab, tmp_path_factory):
    victim, killed_at = next(iter(client.run(os.getpid).values())), []

    def sabotage():
        wait_until(lab.stored)
        lab.plugin.unlink()  # the worker that replaces it has no shared disk to turn to
        os.kill(victim, signal.SIGKILL)
        killed_at.append(lab.stored())

    saboteur = threading.Thread(target=sabotage)
    saboteur.start()
    result = lab.run(*GRID, flags=["--scheduler", client.scheduler.address])
    saboteur.join()
    assert result.exit_code == 0, result.output
    assert killed_at[0] < 60
    local = Lab(tmp_path_factory.mktemp("local"))
    local.run(*GRID, flags=["--jobs", "2"])
    assert_frame_equal(lab.runs(), local.runs(), check_exact=True)


def test_the_manual_s_dask_commands_are_valid_and_stay_on_loopback(client, lab):
    """Their fixed ports may be taken, so Dask only parses its two, and our own cluster serves."""
    [script] = blocks(PAGE, "sh")
    scheduler, worker, run = (shlex.split(line.rstrip("&"))[2:] for line in script.splitlines())
    for command, arguments in ((dask_scheduler.main, scheduler), (dask_worker.main, worker)):
        settings = command.make_context("dask", arguments).params
        assert settings["host"] == "127.0.0.1"
        assert not settings["dashboard"] or settings["dashboard_address"].startswith("127.0.0.1:")
    config, flag, address = run
    assert (ROOT / config).exists()
    assert address == settings["scheduler"]
    assert lab.run(flags=[flag, client.scheduler.address]).exit_code == 0


def test_the_slurm_recipe_has_one_worker_a_job_and_passes_its_cluster(client, lab, monkeypatch):
    """Dask replaces no job of several workers, and an address alone has no certificates."""
    [recipe] = blocks(PAGE, "py")
    jobqueue = Mock(SLURMCluster=Mock(return_value=nullcontext(client.cluster)))
    monkeypatch.setitem(sys.modules, "dask_jobqueue", jobqueue)
    monkeypatch.setattr(client.cluster, "adapt", Mock())
    monkeypatch.setenv("OPTLEARN_WAIT_FOR_WORKERS", "30")
    monkeypatch.setattr(optlearn, "run", partial(optlearn.run, out=lab.out, report=False))
    exec(recipe.replace('"configs/cec17_competition.yaml"', repr(str(lab.config))), {})
    settings = jobqueue.SLURMCluster.call_args.kwargs
    assert (settings["processes"], settings["security"]) == (1, True)
    assert list(lab.runs()["status"]) == ["ok"] * 3


def test_a_program_is_sent_to_workers_that_lack_it_and_its_calls_are_kept(client, tmp_path):
    (folder := tmp_path / "model").mkdir()
    (folder / "sim.sh").write_text(f'echo "$(cat $1) $PWD" >> "{tmp_path}/calls"; cat $1')
    (folder / "deck").write_text("{x}")
    program = "folder: model, run: [sh, sim.sh, '{dir}/deck'], templates: deck"
    problem = f"{{name: command, {program}, variables: {{x: [0, 1]}}}}"
    lab = Lab(tmp_path, f"problems: [{problem}]\noptimizers: de\nstop: {{budget: 8}}")
    pack_files = program_files.pack_files

    def pack_and_hide(specs):
        packed = pack_files(specs)
        folder.rename(tmp_path / "hidden")
        return packed

    for budget in (8, 12):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(program_files, "pack_files", pack_and_hide)
            flags = ["--scheduler", client.scheduler.address]
            assert lab.run(f"stop.budget={budget}", flags=flags).exit_code == 0
        (tmp_path / "hidden").rename(folder)
    values, places = zip(
        *map(str.split, (tmp_path / "calls").read_text().splitlines()), strict=True
    )
    [kept] = read_calls(lab.folder)
    assert [call.value for call in kept.calls] == list(map(float, values))
    assert len(set(values)) == len(values) - 1 > 8  # one repeat, to look for noise
    assert not any(place.startswith(str(tmp_path)) for place in places)


def test_a_hung_run_is_killed_and_its_dask_worker_lives(client, lab):
    (lab.root / "trap").symlink_to("hang")
    client.wait_for_workers(2)
    workers = client.run(os.getpid)
    hung = f"optimizers.blind.trap={lab.root / 'trap'}", "runs=1", "stop.kill_after=0.3"
    result = lab.run(*hung, flags=["--scheduler", client.scheduler.address])
    assert (result.exit_code, "stop.kill_after" in result.output) == (1, True)
    assert client.run(os.getpid) == workers


@pytest.mark.parametrize(
    ("loss", "message"), [("workers", "have gone"), ("scheduler", "lost the scheduler")]
)
def test_a_lost_cluster_ends_the_command_resumably(lab, monkeypatch, loss, message):
    monkeypatch.setenv("OPTLEARN_WAIT_FOR_WORKERS", "0.1")
    monkeypatch.setattr("optlearn.runner.pools.cluster._CENSUS_SECONDS", 0.1)
    monkeypatch.setattr("optlearn.runner.pools.cluster._CONNECT_SECONDS", 2)
    with (
        # Or the cluster, as it closes, looks for its scheduler for half a minute.
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **LOOPBACK
        ) as cluster,
    ):

        def sabotage():
            wait_until(lab.stored)
            cluster.sync((cluster.workers[0] if loss == "workers" else cluster.scheduler).close)

        saboteur = threading.Thread(target=sabotage)
        saboteur.start()
        grid = "optimizers.blind.pause=0.05", "runs=500"
        result = lab.run(*grid, flags=["--scheduler", cluster.scheduler_address])
        saboteur.join()
    assert (result.exit_code, message in result.output) == (2, True)
    assert "resumes" in result.output
    assert f"{lab.stored()} stored" in lab.forecast(*grid)


def test_a_worker_with_another_version_is_named(client, lab):
    def pretend():
        from optlearn.base import version

        version.__version__ = "0.0.1"

    client.wait_for_workers(2)
    client.run(pretend)
    result = lab.run(flags=["--scheduler", client.scheduler.address])
    assert result.exit_code == 2
    assert "has optlearn 0.0.1" in result.output


def test_an_unreachable_scheduler_is_named(lab, monkeypatch):
    monkeypatch.setattr("optlearn.runner.pools.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        result = lab.run(flags=["--scheduler", f"tcp://127.0.0.1:{closed_port.getsockname()[1]}"])
    assert result.exit_code == 2
    assert "cannot reach a Dask scheduler" in result.output
