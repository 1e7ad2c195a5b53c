import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

import optlearn
from optlearn.cli.main import commands


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fold(line):
    return CliRunner().invoke(commands, ["fold", *line.split()], catch_exceptions=False)


def test_each_record_gets_its_energy_angles_coordinates_and_picture(tmp_path):
    (tmp_path / "mine.fa").write_text(">../=odd $name\nmkulag\nxe*\n>gene\nACGTACGTACGT\n")
    result = fold("mine.fa F13 --space 3d --runs 2 --budget 2e3 --jobs 1 --name mine")
    assert result.exit_code == 0
    for text in (
        "'gene' looks like DNA",
        "letters (X)",
        "no real structure",
        "-6.9961",
        "of 2 runs",
    ):
        assert text in " ".join(result.output.split())
    folder = tmp_path / "results/mine/folds"
    folds = pd.read_csv(folder / "folds.csv")
    assert folds["name"].tolist() == ["../=odd $name", "gene", "F13"]
    for row in folds.itertuples():
        problem = optlearn.problem("protein", sequence=row.chain, space="3d")
        angles = np.loadtxt(folder / f"{row.file}.angles.txt")
        assert problem.value(angles)[0] == pytest.approx(row.energy, abs=1e-9)
        lines = (folder / f"{row.file}.pdb").read_text().splitlines()
        atoms = [line for line in lines if line.startswith("ATOM")]
        places = [[float(line[at : at + 8]) for at in (30, 38, 46)] for line in atoms]
        bonds = np.linalg.norm(np.diff(places, axis=0), axis=1)
        np.testing.assert_allclose(bonds, [3.8] * (len(row.chain) - 1), atol=2e-3)
        with Image.open(folder / f"{row.file}.png") as picture:
            assert len(set(picture.convert("L").tobytes())) > 2


def test_a_bad_record_is_named_before_anything_runs(tmp_path):
    (tmp_path / "mine.fa").write_text(">good\nMKVL\n>bad one\nMK?L\n")
    result = fold("mine.fa")
    assert (result.exit_code, "'bad one'" in result.output) == (2, True)
    assert not (tmp_path / "results").exists()


def test_a_long_chain_shows_its_time_before_it_runs(monkeypatch):
    monkeypatch.setattr("optlearn.cli.fold._run", lambda *_: None)
    assert "about 4 min on 2 cores" in fold("F233 --jobs 2").output
    assert fold("F13 --jobs 2").output == ""


@pytest.mark.parametrize(
    ("limits", "optimizer"),
    [
        ("--budget 16800", "foldnet"),
        ("--budget 16801", "basin_hopping"),
        ("--budget 500 --seconds 1", "basin_hopping"),
        ("", "basin_hopping"),
        ("--optimizer foldnet", "foldnet"),
    ],
)
def test_the_network_folds_on_a_small_budget(monkeypatch, limits, optimizer):
    planned = []
    monkeypatch.setattr("optlearn.cli.fold._run", lambda experiment, *_: planned.append(experiment))
    fold(f"F13 F21 {limits}")
    assert planned[0]["optimizers"] == [optimizer]


@pytest.mark.usefixtures("no_workers")
def test_folds_are_written_again_only_when_something_has_changed(tmp_path):
    line, folder = "mine.fa --runs 1 --budget 200 --jobs 1", tmp_path / "results/fold_mine/folds"
    (tmp_path / "mine.fa").write_text(">first\nABBAB\n")
    said = fold(line).stdout
    drawn = (folder / "first.png").stat().st_mtime_ns
    assert fold(line).stdout == said
    assert (folder / "first.png").stat().st_mtime_ns == drawn
    (folder / "first.pdb").unlink()
    fold(line)
    assert (folder / "first.pdb").exists()
    (tmp_path / "mine.fa").write_text(">renamed\nABBAB\n")
    assert "renamed" in fold(line).stdout
    assert [path.name for path in folder.glob("*.pdb")] == ["renamed.pdb"]
