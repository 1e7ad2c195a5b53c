from contextlib import closing

import pytest

from optlearn.experiment.file.experiment import read_experiment
from optlearn.experiment.grid import Grid
from optlearn.experiment.plugins.loading import Plugins
from optlearn.store.results.imported import read_rivals


@pytest.fixture
def rivals(tmp_path, monkeypatch):
    """The rivals of a grid, as a report would get them from the store, and its notices."""
    monkeypatch.chdir(tmp_path)

    def read(problems, *optimizers, **others):
        experiment = {"problems": problems, "optimizers": list(optimizers), **others}
        with closing(Plugins()) as plugins:
            grid = Grid(read_experiment(experiment, (), plugins), plugins)
            return read_rivals(grid.manifest("")), grid.notices

    return read
