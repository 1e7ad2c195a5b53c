"""Stores and reports do not say where their owner keeps files, and they can be moved."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import optlearn
from optlearn.base.private_paths import concealed, concealed_facts
from tests.lab import invoke

pytestmark = pytest.mark.usefixtures("no_workers")

TABLE = """\
datasets: [{name: csv, path: ../data/t.csv, target: y}]
models: [tree]
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('File "/home/ann lee/work/sim.py", line 2', 'File "sim.py", line 2'),
        ("in /home/ann lee/work.", "in .."),
        ("/home/ann lee/work2/a and -I/home/ann lee/inc", "~/work2/a and -I~/inc"),
        ('File "/lustre/my project/lib.py", line 1', 'File ".../lib.py", line 1'),
        ("cannot open '/home/bob/secret/mesh.dat'", "cannot open '.../mesh.dat'"),
        ("run '/usr/my study/e.yaml' '/usr/b/c' -j 1", "run '.../e.yaml' '.../c' -j 1"),
        ("/usr/my data/t.csv", ".../t.csv"),
        ("/usr/bin/sh: no kg/s", ".../sh: no kg/s"),
        ("PATH=/usr/local/bin:/usr/lib/x", "PATH=.../bin:.../x"),
        (r"no file 'C:\\Users\\ann\\t.csv'", "no file '.../t.csv'"),
        (json.__file__, "json/__init__.py"),
        (optlearn.__file__, "optlearn/__init__.py"),
        *(
            (text, text)
            for text in ("kg/m/s", "https://a.org/usr/lib/x", "../usr/lib/x", "GET /api/v1/users")
        ),
    ],
)
def test_paths_are_shortened_and_other_text_is_kept(monkeypatch, text, expected):
    monkeypatch.setenv("HOME", "/home/ann lee")
    assert concealed(text, Path("/home/ann lee/work")) == expected
    assert concealed(expected) == expected


def test_two_programs_with_one_name_stay_two():
    entries = [{"facts": {}, "parts": {"run": [f"/usr/{each}/sim"]}} for each in "ab"]
    first, second = concealed_facts(entries)
    assert first != second
    assert "/usr" not in str(first)


def test_no_file_of_a_failed_experiment_names_its_folder(tmp_path):
    study = tmp_path / "client name"
    study.mkdir()
    (study / "sim.py").write_text("import sys; print(1 / (float(sys.argv[1]) < 0))")
    (study / "reader.py").write_text(
        "import optlearn\n@optlearn.register_optimizer('reader')\nclass Reader:\n"
        f"    def minimize(self, objective, rng): open('{tmp_path}/other/x.txt')"
    )
    problem = {"name": "command", "run": [sys.executable, str(study / "sim.py"), "{x}"]}
    experiment = {
        "plugins": [str(study / "reader.py")],
        "problems": [problem | {"variables": {"x": {"low": -1, "high": 1}}}],
        "optimizers": ["random", "reader"],
        "stop": {"budget": 6},
        "report": {"figures": False},
    }
    (study / "e.yaml").write_text(json.dumps(experiment))
    with pytest.warns(UserWarning, match="a run failed"):
        optlearn.run(study / "e.yaml", tmp_path / "far/away")
    folder = tmp_path / "far/away/e"
    assert 'File ""sim.py""' in (folder / "evaluations.csv").read_text()
    assert "File &#34;reader.py&#34;" in (folder / "report.html").read_text("utf-8")
    for path in filter(Path.is_file, folder.rglob("*")):
        for private in (tmp_path.name, study.name, sys.prefix):
            assert private.encode() not in path.read_bytes(), path


def test_a_moved_study_resumes_and_finds_its_table(tmp_path, monkeypatch):
    for name in ("configs", "data"):
        (tmp_path / "old" / name).mkdir(parents=True)
    table = pd.DataFrame({"x": range(40), "y": ["low"] * 20 + ["high"] * 20})
    table.to_csv(tmp_path / "old/data/t.csv", index=False)
    (tmp_path / "old/configs/e.yaml").write_text(TABLE)
    before = optlearn.run(tmp_path / "old/configs/e.yaml", tmp_path / "old/results", report=False)
    new = (tmp_path / "old").rename(tmp_path / "new")
    after = optlearn.run(new / "configs/e.yaml", new / "results", report=False)
    assert list(after["seconds"]) == list(before["seconds"])
    monkeypatch.chdir(tmp_path)
    assert invoke("fit", "new/results/e", "--output", "m.npz").exit_code == 0

    # Far from its experiment, another table at the same relative place is not taken for it.
    shutil.move(new / "results/e", tmp_path / "alone")
    table[5:].to_csv(new / "data/t.csv", index=False)
    monkeypatch.chdir(new / "configs")
    assert "--data" in invoke("fit", str(tmp_path / "alone"), "--output", "m.npz").output
