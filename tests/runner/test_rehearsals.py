"""Workers share the compiling of a first run."""

import subprocess
import sys

import pytest

from optlearn.core.shortcuts import Shortcuts
from optlearn.experiment.runs import Run
from optlearn.machine import CompiledElsewhere, waits
from optlearn.runner.worker.rehearsals import PutOff, rehearse
from tests.runner.test_dispatch import PAIR


def test_rehearsals_compile_the_very_kernels_that_the_runs_call():
    code = """
import optlearn
from optlearn.nas.engines.native import _step, forward
from optlearn.nas.search import NAS
from optlearn.optimizers.foldnet.optimizer import FoldNet
from optlearn.optimizers.foldnet.survey import _survey
from optlearn.optimizers.hybrid.walk import _hop, minimise
from optlearn.problems.protein.repair import _mend_each

problem = optlearn.problem("protein", sequence="F13")
def signatures():
    return [each.signatures for each in (_step, forward, _survey, _hop, minimise, _mend_each)]

for rehearsal in NAS().rehearsals(problem) + FoldNet().rehearsals(problem):
    rehearsal()
rehearsed = signatures()
for name in ("nas", "foldnet", "basin_hopping", "lbfgs"):
    optlearn.minimize(problem, name, budget=2000)
assert all(rehearsed) and rehearsed == signatures()
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_run_is_put_off_once_while_another_worker_compiles_and_the_rest_is_compiled():
    class Optimizer:
        is_locked, compiled = True, 0

        def rehearsals(self, problem):
            return [self.slow, self.quick]

        def slow(self):
            if self.is_locked and not waits.get():
                raise CompiledElsewhere

        def quick(self):
            self.compiled += 1

    optimizer = Optimizer()
    with pytest.raises(PutOff):
        rehearse(Run(PAIR, 1), optimizer, Shortcuts())
    assert optimizer.compiled == 1
    assert waits.get()
    rehearse(Run(PAIR, 1), optimizer, Shortcuts())
    optimizer.is_locked = False
    for number in (2, 3, 4):
        rehearse(Run(PAIR, number), optimizer, Shortcuts())
    assert optimizer.compiled == 3  # none after the first that was whole


def test_the_figures_that_load_meanwhile_need_none_of_the_slowest_libraries():
    code = "import sys, optlearn.report.build, optlearn.report.figures.gallery; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "matplotlib" in loaded
    assert not {"scipy.stats", "sklearn", "numba"} & set(loaded)
