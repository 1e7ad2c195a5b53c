"""Sources, and the table of settings that cites them."""

import re

import numpy as np
import pytest

from optlearn.core.registry import OPTIMIZERS, PROBLEMS
from optlearn.report import write
from optlearn.report.prose import references
from optlearn.report.render.latex_text import prose
from optlearn.store.results.facts import OptimizerFacts
from tests.report.samples import on_cec, tables

OWN_ENTRY = "@misc{my_own, author = {A. Me}, title = {Mine}, year = {2026}}"
# Methods of our own, and those with no one source.
UNSOURCED = {
    *("random", "sgd", "graduated", "memetic", "untangle", "portfolio", "surrogate", "bayesian"),
    *("foldnet", "imported", "published", "classic", "engineering", "command", "manual"),
}


def with_optimizers(**facts):
    results = on_cec({label: np.arange(8.0) + at for at, label in enumerate(facts)}, (1, 3))
    results.optimizers = {label: OptimizerFacts.read(each) for label, each in facts.items()}
    return results


def test_built_in_names_have_a_source_and_no_two_sources_read_alike():
    names = [*OPTIMIZERS.built_in, *PROBLEMS.built_in]
    assert {name for name in names if not references.cite(name)} <= UNSOURCED
    assert len(references.entries(on_cec({"a": [1]}))) == references._FILE.count("\n@")


def test_the_bibliography_has_just_what_is_cited_and_a_plug_in_gets_no_other_s_source(tmp_path):
    results = with_optimizers(
        mine={"name": "de", "plugin": True, "bibtex": OWN_ENTRY},
        namesake={"name": "lshade", "plugin": True},
        jSO={"name": "jso"},
        TPE={"name": "optuna"},
    )
    write(results, tmp_path, figures=False)
    source = "".join(path.read_text() for path in tmp_path.rglob("*.tex"))
    cited = set(",".join(re.findall(r"\\optlearncite{([^}]*)}", source)).split(","))
    assert cited == set(re.findall(r"@\w+{(.*?),", (tmp_path / "references.bib").read_text()))
    assert cited >= {"my_own", "optlearn:jso", "optlearn:cec17", "optlearn:holm"}
    assert not cited & {"optlearn:de", "optlearn:lshade", "optlearn:welch"}
    protocol = (tmp_path / "tables/protocol.tex").read_text()
    assert re.search(r"For jSO \S+ et al. 2017\S+ we ran optlearn's reimplementation", protocol)
    assert re.search(r"For TPE \S+ et al. 2019\S+ we ran the library's own code", protocol)


def test_settings_are_told_apart_by_where_they_came_from():
    tuning = {"ranges": {"f": [0, 1]}, "terms": "9 runs", "kept_defaults": False}
    first = {"name": "de", "settings": {"f": 0.7, "cr": 1e-5, "size": None}, "tuning": tuning}
    second = first | {"settings": first["settings"] | {"size": 9}, "given": ["size"]}
    results = with_optimizers(a=first, b=second, c={"name": "pso", "settings": {"w": 1}})
    [panel] = tables(results)["settings"].panels
    assert panel.rows == [
        ["a", "tuned", "f=0.7 from [0, 1]"],
        ["", "default", "cr=1e-5"],
        ["b", "given", "size=9"],
        ["", "", "the rest as for a"],
        ["c", "default", "w=1"],
    ]
    assert "a and b had 9 runs. No tuning is recorded of c." in panel.caption


@pytest.mark.parametrize("name", ["ebowithcmar.csv", "LSHADE-SPACMA_{function}_{dim}.txt"])
def test_a_file_s_name_is_not_broken(name):
    assert re.fullmatch(r"from \S*\\mbox{[^ ]*}", prose(f"from {name}"))
    assert prose(name).count("penalty") == 1
