import subprocess
import sys

import psutil

from optlearn.cli import head_start


def test_the_rehearsal_compiles_the_loops_of_a_fold():
    code = """
import optlearn
from optlearn.cli.head_start import _rehearse
from optlearn.optimizers.hybrid.walk import _hop, minimise

_rehearse("basin_hopping", None)
rehearsed = _hop.signatures, minimise.signatures
optlearn.minimize(optlearn.problem("protein", sequence="F13"), "basin_hopping", budget=1000)
assert all(rehearsed) and rehearsed == (_hop.signatures, minimise.signatures)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_helper_ends_with_the_command(monkeypatch):
    def helpers():
        children = psutil.Process().children()
        return {each for each in children if "LokyProcess" in " ".join(each.cmdline())}

    monkeypatch.setattr("optlearn.runner.pools.local.usable_cores", lambda: 2)
    before = helpers()
    with head_start.head_start("basin_hopping") as begin:
        begin()
        assert helpers() - before
    assert not helpers() - before


def test_the_figures_load_none_of_the_slowest_libraries():
    code = "import sys, optlearn.report.build, optlearn.report.figures.gallery; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "matplotlib" in loaded
    assert not {"scipy.stats", "sklearn", "numba"} & set(loaded)
