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
    """Transfers need the runs of another experiment, and are tested with them."""
    names = [name for name in OPTIMIZERS if not hasattr(OPTIMIZERS.factory(name), "made_elsewhere")]
    ours = [name for name in names if not OPTIMIZERS.traits(name).libraries]
    return [name for name in names if name not in ours or not needs_of(create(name)).draws_on]


def create(name):
    for library in OPTIMIZERS.traits(name).libraries:
        pytest.importorskip(library)
    return OPTIMIZERS.create(name, **SETTINGS.get(name, {}))
