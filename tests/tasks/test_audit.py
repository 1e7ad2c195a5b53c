"""`optlearn audit`, on optimizers whose faults are known."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from optlearn.tasks.audit import auditor
from optlearn.tasks.audit.findings import handicap
from optlearn.tasks.audit.probes import DIM, FUNCTIONS, Probe
from tests.lab import invoke

PLUGIN = """
import numpy as np

@optlearn.register_optimizer("random")
@dataclass(frozen=True)
class Faulty:
    fault: str = ""

    def minimize(self, objective, rng):
        rng = np.random.default_rng() if self.fault == "unseeded" else rng
        while self.fault != "absolute" or objective.best.value > 1e-3:
            points = rng.uniform(*objective.bounds.T, size=(20, objective.dim))
            points[:5, 0] += 1000 * (self.fault == "outside")
            time.sleep(0.02 * (self.fault == "slow"))
            objective.value(1 / 0 if self.fault == "broken" else points)
"""


@pytest.fixture
def audit(lab, no_workers):
    lab.plugin.write_text(lab.plugin.read_text() + PLUGIN)
    shutil.copy(Path(__file__).parents[2] / "examples/biased.py", lab.root)

    def run(optimizers, *flags):
        lab.config.write_text(f"plugins: [toy_plugin.py, biased.py]\noptimizers: {optimizers}")
        result = invoke("audit", *lab.arguments(flags=flags)[1:])
        table = lab.folder / "audit/audit.csv"
        return result, pd.read_csv(table, index_col=0) if table.exists() else None

    return run


def test_it_flags_a_pull_to_the_origin_and_moves_along_the_axes_but_not_fair_methods(audit):
    result, table = audit("[shrinker, one_by_one, lsrtde]", "--budget", "600")
    assert list(table["favours_centre"]) == [True, False, False]
    assert list(table["favours_axes"])[:2] == [False, True]
    assert table.loc["one_by_one", ["repeats", "beats_random"]].all()
    assert not table["depends_on_units"].any()
    assert "shrinker favoured the centre of the box" in " ".join(result.output.split())


def test_each_other_fault_shows_in_its_own_column(audit):
    entries = "{name: random, fault: [none, absolute, unseeded, outside]}"
    result, table = audit(entries, "--budget", "40")
    assert list(table["repeats"]) == [True, True, False, True]
    assert list(table["depends_on_units"].astype(object).fillna("?")) == [False, True, "?", False]
    assert list(table["outside_box"]) == [0, 0, 0, 0.25]
    assert not table["beats_random"].iloc[[0, 1, 3]].any()
    assert "1.0 times as large" in " ".join(result.output.split())


def test_a_failure_is_named_and_the_others_are_still_audited(audit):
    result, table = audit("[{name: random, fault: broken}, blind, heir]", "--budget", "20")
    assert result.exit_code == 1
    assert "could not be audited: ZeroDivisionError" in result.output
    assert "Left out heir: it builds on earlier runs." in result.output
    assert table.loc["blind", "repeats"]


def test_a_slow_optimizer_gets_a_smaller_budget(audit, monkeypatch):
    monkeypatch.setattr(auditor, "_SECONDS_A_RUN", 0.01)
    monkeypatch.setattr(auditor, "_BUDGETS", (2500, 10))
    monkeypatch.setattr(auditor, "FUNCTIONS", ["absolute"])
    assert list(audit("{name: random, fault: slow}")[1]["budget"]) == [10]


def test_a_file_with_nothing_to_audit_is_refused(audit):
    assert "no optimizer to audit" in audit("[]")[0].output


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_probe_has_its_minimum_and_its_gradient(function):
    probe = Probe(function, 1, centred=False, rotated=True, factor=4.0)
    point = np.random.default_rng(0).uniform(-100, 100, DIM)
    value, gradient = probe.value_and_gradient(point)
    assert (probe.value(probe.minimizer)[0], probe.value(point)[0]) == (0, value[0])
    differences = approx_fprime(point, lambda x: probe.value(x)[0], 1e-6)
    np.testing.assert_allclose(gradient[0], differences, atol=1e-5 * np.abs(gradient).max())


def test_a_handicap_equals_a_count_by_hand():
    def runs(*errors):
        return {("f", run): {"best": error} for run, error in enumerate(errors)}

    # Ratios of 10, 100, 1000 and, as both are solved, 1. One of 8 sign patterns is as extreme.
    found = handicap(runs(10, 100, 1000, 1e-9), runs(1, 1, 1, 0))
    assert found == pytest.approx((10**1.5, 1 / 8))
