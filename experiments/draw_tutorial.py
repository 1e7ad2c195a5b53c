"""Draw the pictures of docs/tutorial.md: the thesis's six figures, and some from the configs."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.svm import SVC

import optlearn
from optlearn.report.figures import style

PICTURES = Path("docs/pictures")
BLUE, ORANGE = "#0072B2", "#D55E00"
FROM_REPORTS = {
    "2_gradients": {"paths_classic_d2_1.png": "descents", "steps_classic_d2_1.png": "steps"},
    "3_populations": {"paths_classic_d2_1.gif": "populations"},
    "4_models": {"boundary_training_MSE_2.png": "boundary"},
    "5_comparison": {"errors_training_MSE_1.png": "overfitting"},
}


def arrow(axes: Axes, start: np.ndarray, move: np.ndarray, colour: str) -> None:
    look = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", start + move, start, arrowprops=look)


def crossover(axes: Axes) -> None:
    cut, (first, second) = 3, np.array([[1, 0, 1, 1, 0, 0, 1, 0], [0, 1, 1, 0, 1, 1, 0, 1]])
    before = np.arange(8) < cut
    rows = {"parent 1": before | True, "parent 2": before & False}
    rows |= {"child 1": before, "child 2": ~before}
    for height, (name, from_first) in zip((3.6, 2.6, 1, 0), rows.items(), strict=True):
        axes.text(-0.7, height, name, ha="right", va="center")
        for at, is_first in enumerate(from_first):
            box = {"boxstyle": "square", "color": BLUE if is_first else ORANGE}
            bit = (first if is_first else second)[at]
            axes.text(at, height, str(bit), color="white", ha="center", va="center", bbox=box)
    axes.axvline(cut - 0.5, color=style.INK, linestyle="--", linewidth=0.8)
    axes.set(xlim=(-3, 8), ylim=(-0.7, 4.3), title="One-point crossover")
    axes.set_axis_off()


def attraction(axes: Axes) -> None:
    bodies = np.array([[0.5, 0.6], [3.6, 0.5], [0.8, 3.3], [3.7, 3.6], [2.4, 2.2]])
    values = np.sum((bodies - 2.3) ** 2, axis=1)
    masses = values.max() - values + 0.3
    axes.scatter(*bodies.T, s=250 * masses / masses.max(), color=BLUE)
    for body in bodies:
        lines = bodies - body
        pull = masses @ (lines / (np.linalg.norm(lines, axis=1, keepdims=True) + 1e-12))
        arrow(axes, body, pull / masses.sum(), ORANGE)
    axes.set(xlim=(0, 4.2), ylim=(0, 4.2), xticks=[], yticks=[], title="Better points are heavier")


def forces(axes: Axes) -> None:
    here, there = np.array([0.5, 0.5]), np.array([3.5, 3.5])
    axes.scatter(*np.transpose([here, there]), s=120, color=BLUE)
    arrow(axes, here, np.array([1.8, 1.8]), style.INK)
    arrow(axes, here, np.array([1.8, 1.8]) * [0.9, 0.3], ORANGE)
    axes.text(2.35, 2.15, "Newton's pull")
    axes.text(2.2, 0.9, "GSA's: a random\nshare on each axis", color=ORANGE)
    axes.set(xlim=(0, 4.6), ylim=(0, 4.2), xticks=[], yticks=[], title="The pull of an equal body")


def transfers(axes: Axes) -> None:
    x = np.linspace(-3, 3, 200)
    curves = {
        "linear": x,
        "logistic, or softmax of (x, 0)": expit(x),
        "tanh": np.tanh(x),
        "softplus": np.logaddexp(0, x),
        "softmax's other output": expit(-x),
    }
    for number, (name, y) in enumerate(curves.items()):
        axes.plot(x, y, label=name, **style.line_style(number) | {"marker": ""})
    axes.set(ylim=(-3.2, 3), xlabel="x", title="Transfer functions")
    axes.legend(loc="lower right", fontsize=6, handlelength=2, labelspacing=0.2, borderpad=0)


def margin(axes: Axes) -> None:
    classes = np.repeat([-1, 1], 12)
    rows = np.random.default_rng(3).normal(1.3 * classes[:, None], 0.6, (24, 2))
    machine = SVC(kernel="linear", C=1e6).fit(rows, classes)
    for side, colour, marker in ((-1, BLUE, "o"), (1, ORANGE, "s")):
        axes.scatter(*rows[classes == side].T, s=12, color=colour, marker=marker)
    axes.scatter(*machine.support_vectors_.T, s=80, facecolors="none", edgecolors=style.INK)
    (a, b), c, x = machine.coef_[0], machine.intercept_[0], np.array([-3, 3])
    for level, dash in ((-1, "--"), (0, "-"), (1, "--")):
        axes.plot(x, (level - c - a * x) / b, dash, color=style.INK, linewidth=0.8)
    axes.set(xlim=x, ylim=x, xticks=[], yticks=[], title="The widest margin")


def truth_table(name: str, truths: list[int], axes: Axes) -> None:
    for (x, y), is_true in zip([(-1, -1), (-1, 1), (1, -1), (1, 1)], truths, strict=True):
        axes.scatter(x, y, color=ORANGE if is_true else BLUE, marker="s" if is_true else "o")
        axes.text(x, y + 0.2, "true" if is_true else "false", ha="center")
    axes.set(xlim=(-1.6, 1.6), ylim=(-1.6, 1.6), xticks=[-1, 1], yticks=[-1, 1], title=name)


SHEETS = {
    "moves": [crossover, attraction, forces],
    "models": [transfers, margin],
    "logic": [
        lambda axes: truth_table("AND", [0, 0, 0, 1], axes),
        lambda axes: truth_table("XOR", [0, 1, 1, 0], axes),
    ],
}

if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    for name, panels in SHEETS.items():
        with style.house_style():
            figure = Figure((6.6 if name != "logic" else 4, 2.2), layout="constrained")
            for draw, axes in zip(panels, figure.subplots(1, len(panels)), strict=True):
                draw(axes)
            (PICTURES / f"{name}.png").write_bytes(style.as_png(figure))
    with tempfile.TemporaryDirectory() as scratch:
        for config, wanted in FROM_REPORTS.items():
            optlearn.run(f"configs/tutorial/{config}.yaml", scratch, jobs=1)
            for file, name in wanted.items():
                source = Path(scratch, config, "figures", file)
                shutil.copy(source, PICTURES / f"{name}{source.suffix}")
