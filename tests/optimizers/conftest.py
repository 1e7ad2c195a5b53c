import pytest


@pytest.fixture(autouse=True)
def _no_repeat(monkeypatch, request):
    """A method's calls are compared one by one, so only the contract has the repeat for noise."""
    if request.path.name != "test_contract.py":
        monkeypatch.setattr("optlearn.core.run.may_be_noisy", lambda problem: problem.noisy)
