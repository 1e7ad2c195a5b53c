import pytest

from optlearn.experiment.grid import plan
from optlearn.experiment.manifest import manifest_of
from optlearn.store.results.imported import read_rivals


@pytest.fixture
def rivals(tmp_path, monkeypatch):
    """The rivals of a grid, as a report would get them from the store, and its notices."""
    monkeypatch.chdir(tmp_path)

    def read(problems, *optimizers, **others):
        experiment = {"problems": problems, "optimizers": list(optimizers), **others}
        with plan(experiment) as grid:
            return read_rivals(manifest_of(grid)), grid.notices

    return read
