import pytest

from tests.runner.lab import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(autouse=True)
def _no_reports(monkeypatch):
    """Reports have their own tests, and would take most of the time here."""
    monkeypatch.setattr("optlearn.cli.shared.show_report", lambda results: None)
