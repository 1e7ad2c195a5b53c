import pytest

from optlearn.cli import shared
from optlearn.report.update import write_runs
from optlearn.runner.results import open_results
from tests.runner.lab import Lab, NoWorkers


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr("optlearn.runner.execution.LocalPool", NoWorkers)


@pytest.fixture(autouse=True)
def _no_reports(monkeypatch):
    """Reports have their own tests, and would take most of the time here."""

    def write_only_runs(folder):
        results = open_results(folder, verify=False)
        write_runs(results)
        failed = int((results.runs["status"] == "failed").sum())
        return shared.say_failed(failed, results.planned, folder)

    monkeypatch.setattr(shared, "show_report", write_only_runs)
