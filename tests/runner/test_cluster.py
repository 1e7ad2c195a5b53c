"""A real scheduler and real worker processes, on loopback."""

import os
import signal
import socket
import threading

import distributed
import pytest
from pandas.testing import assert_frame_equal

from tests.runner.lab import Lab, wait_until

GRID = ("optimizers.blind.pause=0.02", "runs=30", "datasets=iris", "models=linear")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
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


def test_a_worker_with_another_version_is_named(client, lab):
    def pretend():
        from optlearn.core import version

        version.__version__ = "0.0.1"

    client.wait_for_workers(2)
    client.run(pretend)
    result = lab.run(flags=["--scheduler", client.scheduler.address])
    assert result.exit_code == 2
    assert "has optlearn 0.0.1" in result.output


def test_an_unreachable_scheduler_is_named(lab, monkeypatch):
    monkeypatch.setattr("optlearn.runner.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        result = lab.run(flags=["--scheduler", f"tcp://127.0.0.1:{closed_port.getsockname()[1]}"])
    assert result.exit_code == 2
    assert "cannot reach a Dask scheduler" in result.output
