import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import optlearn
from optlearn.experiment.grid import plan
from optlearn.report import write, write_runs
from optlearn.runner.missing import Missing
from optlearn.store.database import open_store
from optlearn.store.results import open_results

FORMAT_1 = Path(__file__).parent / "stores/format_1"


@pytest.fixture
def store(lab):
    """A copy of the first format's store, where the toy experiment would keep its own."""
    lab.folder.mkdir(parents=True)
    return Path(shutil.copy(FORMAT_1 / "runs.sqlite", lab.folder))


def test_a_store_of_the_first_format_opens_whole(store):
    results = open_results(store.parent)
    write_runs(results)
    expected = pd.read_csv(FORMAT_1 / "runs.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(store.with_suffix(".csv"))[expected.columns], expected
    )

    points, traces = dict(results.points()), dict(results.traces())
    for run in results.runs.query("function == 5").itertuples():
        value = optlearn.problem("cec17", function=5, dim=10).value(points[run.Index])[0]
        assert value == pytest.approx(run.best, rel=1e-12)
        assert traces[run.Index][-1].tolist() == [run.cost, run.best]
    searched = results.runs.query("candidates > 0").index[0]
    assert results.artifacts(searched)["weights"].size > 1000
    assert write(results, results.folder, figures=False).page.exists()


def test_the_runs_of_the_first_format_still_count_as_done(store):
    with plan(FORMAT_1 / "experiment.yaml") as grid, open_store(store.parent) as opened:
        due = Missing(grid, opened.statuses()).pairs
    kept = [(each.optimizer_label, each.problem) for each in grid.pairs if each.key not in due]
    assert [label for label, _ in kept] == ["jSO", "jSO"]  # the others are revised
    assert "protein" not in str(kept)


def execute(statement):
    def change(store):
        with closing(sqlite3.connect(store)) as connection:
            connection.execute(statement)

    return change


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (execute("PRAGMA user_version = 99"), "newer format 99"),
        (execute("PRAGMA application_id = 7"), "not an optlearn store"),
        (lambda store: store.write_bytes(store.read_bytes()[:20_000]), "damaged"),
        (lambda store: store.write_text("notes\n" * 100), "damaged"),
    ],
)
@pytest.mark.usefixtures("no_workers")
def test_an_unreadable_store_is_left_untouched_and_fresh_sets_it_aside(lab, store, spoil, message):
    spoil(store)
    content = store.read_bytes()
    result = lab.run()
    assert (result.exit_code, message in result.output) == (2, True)
    assert store.read_bytes() == content

    assert lab.run(flags=["--fresh"]).exit_code == 0
    assert (lab.folder / "earlier/1/runs.sqlite").read_bytes() == content
    assert lab.stored() == 3
