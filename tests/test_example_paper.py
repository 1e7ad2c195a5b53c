import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import optlearn

ONLY_THE_PAPERS_FIGURES = (
    "from optlearn.cli.main import main; from optlearn.report.figures import gallery; "
    "gallery._MAKERS = [gallery.ranks, gallery.convergence]; main()"
)


def has_ieeetran():
    command = ["kpsewhich", "IEEEtran.cls"]
    return shutil.which(command[0]) and subprocess.run(command, capture_output=True).stdout


@pytest.mark.skipif(not has_ieeetran(), reason="needs IEEEtran (texlive-publishers)")
def test_the_tuned_optimizer_reaches_a_two_column_pdf_without_a_warning(tmp_path):
    folder = tmp_path / "paper"
    source = Path(__file__).parent.parent / "examples/paper"
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("results"))
    program = shlex.join([sys.executable, "-c", ONLY_THE_PAPERS_FIGURES])
    command = ["make", "TINY=1", f"OPTLEARN={program}", "OPTIONS=--jobs=1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    results = folder / "results"
    assert (results / "paper.pdf").exists()
    log = (results / "paper.log").read_text("latin-1")
    assert not re.findall(r".*(?:Overfull|Warning).*", log)
    assert "Warning" not in (results / "paper.blg").read_text("latin-1")
    assert "optlearn:ea4eig" in (results / "paper.bbl").read_text("latin-1")

    tuned = yaml.safe_load((results / "tune/tuning/tuned.yaml").read_text())["optimizers"]
    settings = pd.read_csv(results / "compare/tables/settings.csv").query("origin == 'tuned'")
    assert settings.groupby("name").size().to_dict() == {each["name"]: 3 for each in tuned}
    used = settings.set_index(["name", "setting"])["value"].astype(float)
    for each in tuned:
        assert all(used[each["name"], key] == each[key] for key in each.keys() - {"name"})
    assert len(set(optlearn.load(results / "ablation")["optimizer"])) == 4

    source = folder / "paper.tex"
    source.write_text(source.read_text().replace(r"\maketitle", r"\maketitel"))
    done = subprocess.run(["make", "pdf"], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode
    assert re.search(r"paper.tex:\d+: Undefined control sequence.\n.*maketitel", done.stdout)
