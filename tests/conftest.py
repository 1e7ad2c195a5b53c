import gc
import os

import pytest
from hypothesis import settings

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

SLOW_FILES = ("tests/test_", "tests/runner/", "tests/nas/")


def pytest_collection_modifyitems(items):
    """Slow files start first, so that both cores work to the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW_FILES))


def pytest_collection_finish():
    """The libraries are loaded, and the garbage collector need not search them again."""
    gc.freeze()


@pytest.fixture
def lab(tmp_path):
    from tests.lab import Lab

    return Lab(tmp_path)


@pytest.fixture
def no_workers(monkeypatch):
    from tests.lab import NoWorkers

    monkeypatch.setattr("optlearn.runner.pools.local.LocalPool", NoWorkers)


@pytest.fixture(autouse=True)
def _no_reports(request, monkeypatch):
    """Reports have their own tests, and would take most of the time of these folders'."""
    if not {"experiment", "runner", "store", "tasks"} & set(request.node.nodeid.split("/")):
        return
    from optlearn.cli import shared
    from optlearn.report import write_runs
    from optlearn.store.results import open_results

    def write_only_runs(folder):
        results = open_results(folder, verify=False)
        write_runs(results)
        failed = int((results.runs["status"] == "failed").sum())
        return shared.say_failed(failed, results.planned, folder)

    monkeypatch.setattr(shared, "show_report", write_only_runs)
