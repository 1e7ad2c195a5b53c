from optlearn.optimizers.population.differential import DifferentialEvolution
from tests.defaults import Line, current, recorded, unrevised


def test_no_default_changes_without_a_new_revision():
    assert unrevised(recorded(), current()) == []


def test_the_snapshot_has_every_built_in():
    assert recorded() == current(), "run: python tests/defaults.py"


def test_a_changed_default_needs_a_revision_and_an_added_setting_does_not(monkeypatch):
    revision, defaults = current()["optimizers/de"]
    assert unrevised({"optimizers/de": Line(revision, {"f": defaults["f"]})}, current()) == []
    earlier = {"optimizers/de": Line(revision, defaults | {"f": 0.123})}
    assert len(unrevised(earlier, current())) == 1
    monkeypatch.setattr(DifferentialEvolution, "revision", revision + 1, raising=False)
    assert unrevised(earlier, current()) == []
