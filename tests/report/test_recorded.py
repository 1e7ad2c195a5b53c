from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import optlearn
from optlearn.report.figures import gallery, recorded

TUTORIAL = Path(__file__).parents[2] / "configs/tutorial"


@pytest.fixture(autouse=True)
def only_these_figures(monkeypatch, no_workers):
    monkeypatch.setattr(gallery, "_MAKERS", [recorded])
    monkeypatch.setattr(recorded, "_FRAMES", 12)


def test_a_recorded_run_in_the_plane_gets_its_path_and_an_animation(tmp_path):
    changes = ["optimizers=[bfgs, de]", "stop.budget=300"]
    runs = optlearn.run(TUTORIAL / "2_gradients.yaml", out=tmp_path, overrides=changes, jobs=1)
    folder = tmp_path / "2_gradients"
    with Image.open(folder / "figures/paths_classic_d2_1.gif") as animation:
        assert animation.n_frames > 8
    assert (folder / "figures/steps_classic_d2_1.pdf").exists()
    assert "data:image/gif" in (folder / "report.html").read_text("utf-8")
    steps = optlearn.load(folder, "steps")
    x, y = np.stack(steps["x"]).T
    assert list(steps["value"]) == pytest.approx(100 * (y - x**2) ** 2 + (1 - x) ** 2, abs=1e-9)
    assert set(steps["optimizer"]) == set(runs["optimizer"])


def test_a_recorded_training_gets_its_errors_and_its_boundary(tmp_path):
    changes = ["models={name: rbf, clusters: 4}"]
    optlearn.run(TUTORIAL / "4_models.yaml", out=tmp_path, overrides=changes, jobs=1)
    drawn = {path.stem.split("_")[0] for path in (tmp_path / "4_models/figures").iterdir()}
    assert drawn >= {"boundary", "errors", "steps"}
    steps = optlearn.load(tmp_path / "4_models", "steps")
    assert list(steps["train_error"]) == pytest.approx(list(steps["value"]))


def test_steps_that_were_not_recorded_are_explained(tmp_path):
    changes = ["optimizers=bfgs", "record=false"]
    optlearn.run(
        TUTORIAL / "2_gradients.yaml", out=tmp_path, overrides=changes, report=False, jobs=1
    )
    with pytest.raises(optlearn.InputError, match="record: true"):
        optlearn.load(tmp_path / "2_gradients", "steps")
