"""Do the reference tables of the architecture search repeat with another seed?

Each argument is a config's name, or one of PARTS. A cell has the median and its mark against the
baseline: those of the reference results, an arrow, and those of seed 1. A source is made anew with
seed 1 too. The runs resume, in results/second_seed/.
"""

import sys
from pathlib import Path

import pandas as pd
from timing import print_table

import optlearn

OUT, REFERENCE = Path("results/second_seed"), Path("results/reference")
PARTS = {
    "sizes": ("cec17_ensemble_size", "optimizers=[{name: [bagging, stacking], members: [1, 15]}]"),
}
WHOLE = [
    "cec17_transfer",
    "protein",
    "protein_transfer",
    "cec17_ensembles",
    "cec17_strategies",
    "nas_ablation",
    "cec17_strategies_long",
    "cec17_jso",
]


def read(tables: Path) -> pd.DataFrame:
    table = pd.read_csv(tables / "statistics.csv", index_col=["problem", "optimizer"])
    table["mark"] = table["mark"].fillna("")
    return table.assign(cell=table["median"].map("{:.4g} ".format) + table["mark"])


def counts(marks: pd.Series) -> str:
    return " / ".join(str((marks == mark).sum()) for mark in "+=-")


def compare(name: str, *cuts: str) -> None:
    config = Path(f"configs/{name}.yaml")
    changes = ["seed=1", *(["source.seed=1"] if "\nsource:" in config.read_text() else []), *cuts]
    optlearn.run(config, OUT, name=name, overrides=[*changes, "report.figures=false"], jobs=1)
    both = read(OUT / name / "tables").join(read(REFERENCE / name).add_suffix("_before"))
    cells = both["cell_before"].str.strip() + " → " + both["cell"].str.strip()
    rows = [[problem, *each] for problem, each in cells.groupby("problem", sort=False)]
    totals = {
        optimizer: f"{counts(each['mark_before'])} → {counts(each['mark'])}"
        for optimizer, each in both.groupby("optimizer", sort=False)
    }
    rows.append(["better / not different / worse than the baseline", *totals.values()])
    print_table(f"{name}, with {'; '.join(changes)}", ["problem", *totals], rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*PARTS, *WHOLE]:
        compare(*PARTS.get(name, [name]))
