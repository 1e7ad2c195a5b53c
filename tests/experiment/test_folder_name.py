"""Two inputs never share a folder by accident, and one input keeps its own."""

import errno
import os
import shutil
from pathlib import Path

import pytest

import optlearn
from optlearn.base.errors import InputError
from optlearn.store.folder import claim
from tests.lab import invoke

pytestmark = pytest.mark.filterwarnings("ignore:.*holds the results of another input")


@pytest.fixture(autouse=True)
def _elsewhere(lab, no_workers, monkeypatch):
    monkeypatch.chdir(lab.root)
    for name in "ab":
        Path(name).mkdir()
        shutil.copy(lab.plugin, name)
        shutil.copy(lab.config, name)


def run(line):
    result = invoke("run", *line.split())
    assert result.exit_code == 0, result.output
    return result.output


def run_counts(out="results"):
    return {folder.name: len(optlearn.load(folder)) for folder in Path(out).iterdir()}


@pytest.mark.parametrize("out", ["results", "deep/down/results"])
def test_two_files_of_one_name_each_keep_their_folder(out):
    said = run(f"a/toy.yaml b/toy.yaml --out {out}")
    assert f"so these go to {Path(out, 'toy_2')}" in said
    assert "another input" not in run(f"b/toy.yaml --set runs=5 --out {out}")
    run(f"./b/../a/toy.yaml --set runs=4 --out {out}")
    assert run_counts(out) == {"toy": 4, "toy_2": 5}
    assert "toy_2: 3 runs, 3 stored" in run(f"b/toy.yaml --dry-run --out {out}")


def test_a_file_or_its_results_can_move_alone():
    run("a/toy.yaml")
    Path("a").rename("c")
    run("c/toy.yaml --set runs=4")
    Path("far").mkdir()
    Path("results").rename("far/kept")
    run("c/toy.yaml --set runs=5 --out far/kept")
    assert run_counts("far/kept") == {"toy": 5}


def test_a_deleted_files_results_outlive_other_work_of_its_name():
    run("a/toy.yaml")
    shutil.rmtree("a")
    run("b/toy.yaml --set problems.sphere.label=other --set runs=1")
    assert run_counts() == {"toy": 3, "toy_2": 1}


def test_a_name_that_is_given_hands_the_folder_over():
    run("a/toy.yaml")
    run("b/toy.yaml --name toy")
    run("b/toy.yaml --set runs=4")
    assert run_counts() == {"toy": 4}


def test_a_source_is_found_in_its_own_folder():
    run("a/toy.yaml b/toy.yaml --set runs=1")
    shutil.copy("b/toy.yaml", "b/heir.yaml")
    assert run("b/heir.yaml --set source=toy.yaml --dry-run").startswith(str(Path("results/toy_2")))


def test_mappings_go_by_their_problems():
    def solve(*labels, runs):
        problems = [{"name": "sphere", "dim": ord(x) - 95, "label": x} for x in labels]
        experiment = {"plugins": ["toy_plugin.py"], "problems": problems, "optimizers": ["blind"]}
        optlearn.run(experiment | {"stop": {"budget": 5}, "runs": runs}, report=False)

    solve("a", runs=1)
    solve("b", runs=1)
    solve("a", runs=3)
    solve("b", "c", runs=2)
    assert run_counts() == {"experiment": 3, "experiment_2": 4}


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_disk_without_locks_is_named_and_no_lock_outlives_the_command(monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch:
        patch.setattr(pytest.importorskip("fcntl"), "flock", flock)
        with pytest.raises(InputError, match="no working file locks"), claim(Path("x")):
            pass
    with claim(Path("x")), pytest.raises(InputError, match="another optlearn"), claim(Path("x")):
        pass
