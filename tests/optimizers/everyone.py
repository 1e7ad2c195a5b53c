"""The optimizers that can run on a problem alone, for tests that cross them all."""

import pytest

import optlearn.experiment  # noqa: F401
from optlearn.core.optimizer import needs_of
from optlearn.core.registry import OPTIMIZERS

# Of each outside library, one algorithm that is quick.
SETTINGS = {
    "nas": {"engine": "native"},
    "nevergrad": {"algorithm": "TwoPointsDE"},
    "optuna": {"algorithm": "TPE", "options": {"n_startup_trials": 50}},
    "pymoo": {"algorithm": "DE"},
    "minion": {"algorithm": "LSRTDE"},
}


def runnable_optimizers():
    """Transfers need the runs of another experiment, and foldnet a chain. Both have own tests."""
    names = [name for name in OPTIMIZERS if not hasattr(OPTIMIZERS.factory(name), "made_elsewhere")]
    ours = [name for name in names if not OPTIMIZERS.traits(name).libraries]
    needs = {name: needs_of(create(name)) for name in ours}
    apart = [name for name in ours if needs[name].draws_on or needs[name].chain]
    return [name for name in names if name not in apart]


def create(name):
    for library in OPTIMIZERS.traits(name).libraries:
        pytest.importorskip(library)
    return OPTIMIZERS.create(name, **SETTINGS.get(name, {}))
