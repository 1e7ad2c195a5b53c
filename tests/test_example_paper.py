import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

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
def test_the_tuned_optimizer_reaches_a_two_column_pdf_with_nothing_overfull(tmp_path):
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
    assert not re.findall(r"(?:Overfull|Float too large|Reference .* undefined).*", log)
    [tuned] = yaml.safe_load((results / "tune/tuning/tuned.yaml").read_text())["optimizers"]
    passed_on = dict(re.findall(r"optimizers\.new_de\.(\w+)=(\S+)", done.stdout))
    assert {"name": "new_de"} | {key: float(value) for key, value in passed_on.items()} == tuned
    assert bool(passed_on) != ("Keep the defaults" in done.stdout)
    assert len(set(optlearn.load(results / "ablation")["optimizer"])) == 4
