"""Run every shipped config and study, and copy the tables and main figures to results/reference/.

    python experiments/reproduce.py [NAME...] [--jobs N]

It resumes where it stopped. USPS and PIE in the environment name your copies of the image sets.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click

from optlearn.problems.protein.published import LOWEST_PUBLISHED, PAPER_CHAINS
from optlearn.runner.pools.local import ONE_THREAD
from optlearn.store.results import open_results

RESULTS = Path("results")
REFERENCE = RESULTS / "reference"
UNPUBLISHED = {"cec17_competition"}  # a protocol for users' optimizers, which supports no claim
IMAGE_SETS = [
    part
    for name in ("USPS", "PIE")
    if os.environ.get(name)
    for part in ("--set", f"datasets.{name.lower()}.path=${name}")
]
SOLVED_IN_3D = ["1BXP", "1CB3", "F13"]
OTHERS_IN_3D = [
    name
    for (space, _), energies in LOWEST_PUBLISHED.items()
    for name in energies
    if space == "3d" and name not in SOLVED_IN_3D
]
HARD_IN_3D = ["1ARE", "2KGU", "1TZ4", "1TZ5", "1AGT", "F55"]
FOLDS = {
    "fold_defaults": ["F13", "F21", *PAPER_CHAINS],
    "fold_2d": ["F34", "1AGT", "--budget", "4e6"],
    "fold_2d_F55": ["F55", "--budget", "2e7", "--runs", "4"],
    "fold_2d_long": ["1AHO", "2EWH", "2YUX", "--budget", "6e6", "--runs", "2"],
    "fold_3d": [*SOLVED_IN_3D, "--space", "3d", "--budget", "2e6"],
    "fold_3d_long": [*OTHERS_IN_3D, "--space", "3d", "--budget", "2e6", "--runs", "2"],
    "fold_3d_hard": [*HARD_IN_3D, "--space", "3d", "--budget", "1e7", "--runs", "2"],
    "fold_3d_2KAP": ["2KAP", "--space", "3d", "--budget", "2e6", "--runs", "12"],
}
FIGURES = {
    "cec17_ensemble_size": ["ensemble*"],
    "cec17_jso": ["convergence*d50*"],
    "cec17_winners": ["ecdf*"],
    "cec17_strategies_long": ["candidates*"],
    "cec17_nas": ["radar*", "cell*"],
    "cec17_strategies": ["convergence*"],
    "protein_transfer": ["convergence*"],
}
STUDIES = {path.stem: path.as_posix() for path in sorted(Path("experiments").glob("study_*.py"))}


def commands() -> dict[str, list[str]]:
    runs = {
        config.stem: ["run", config.as_posix()]
        for config in sorted(Path("configs").glob("*.yaml"))
        if config.stem not in UNPUBLISHED
    }
    runs["model_compare"] += IMAGE_SETS
    return runs | {name: ["fold", *given, "--name", name] for name, given in FOLDS.items()}


def current_commit() -> str:
    return subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], text=True).strip()


def publish(name: str, command: list[str]) -> None:
    source, target = RESULTS / name, REFERENCE / name
    patterns = [f"figures/{stem}.png" for stem in FIGURES.get(name, [])]
    patterns += ["folds/folds.csv", "folds/*.angles.txt"] if name in FOLDS else ["tables/*"]
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for pattern in patterns:
        files = list(source.glob(pattern))
        if not files:
            raise SystemExit(f"{source} has no {pattern}")
        for file in files:
            shutil.copy(file, target)
    results = open_results(source)
    provenance = {
        "command": shlex.join(["optlearn", *command]),
        "commit": current_commit(),
        "runs": len(results.runs),
        "failed": int((results.runs["status"] != "ok").sum()),
        "seconds_in_runs": round(results.runs["seconds"].sum()),
        "environments": results.environments,
    }
    (target / "provenance.json").write_text(json.dumps(provenance, indent=2) + "\n")


def run_study(name: str) -> None:
    """Studies keep no store, so they do not resume."""
    one_thread = os.environ | ONE_THREAD
    tables = subprocess.check_output([sys.executable, STUDIES[name]], text=True, env=one_thread)
    (REFERENCE / "studies").mkdir(parents=True, exist_ok=True)
    heading = f"# python {STUDIES[name]}, at commit {current_commit()}"
    (REFERENCE / "studies" / f"{name}.md").write_text(f"{heading}\n{tables}")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*commands(), *STUDIES]))
@click.option("--jobs")
def main(names: tuple[str, ...], jobs: str | None) -> None:
    for name, command in commands().items():
        if name in names or not names:
            arguments = [*map(os.path.expandvars, command), *(["--jobs", jobs] if jobs else [])]
            subprocess.run([sys.executable, "-m", "optlearn", *arguments], check=True)
            publish(name, command)
    for name in STUDIES:
        if name in names or not names:
            run_study(name)


if __name__ == "__main__":
    main()
