"""Sources. Text cites them as (Holm 1979), which LaTeX can take from references.bib instead."""

import re
from collections import Counter
from pathlib import Path

from optlearn.base.settings import name_key
from optlearn.core.traits import BIBTEX_KEY
from optlearn.report.analysis.selection import Selection
from optlearn.store.results import Results
from optlearn.store.results.facts import Facts, OptimizerFacts

SEARCHES = ("nas", "nas1", "nas2", "jso2", "jso3", "bagging", "stacking", "hybrid", "seeded")

# Each entry follows a comment with its authors and year, and has a key as in optlearn:jso.
_FILE = Path(__file__).with_name("references.bib").read_text("utf-8")
_FOUND = re.findall(r"^% (.*)\n(@\w+\{optlearn:(\w+),(?:\n.+)+)", _FILE, re.MULTILINE)
_CITATIONS = {name_key(name): citation for citation, _, name in _FOUND}
_OTHER_NAMES = {
    **dict.fromkeys(["steepest_descent", "bfgs", "auto", "trust_region"], ("nocedal",)),
    **dict.fromkeys(SEARCHES, ("nas",)),
    "cmaes": ("cmaes", "ipop"),
    "bbob": ("bbob", "coco"),
    "one_plus_one": ("one_plus_one", "fast_ga"),
    "rank-sum": ("wilcoxon", "mann_whitney"),
    "signed-rank": ("wilcoxon",),
}


def cite(name: str) -> str:
    """Of a built-in optimizer or suite, a competition's entry or a test. Empty if it has none."""
    found = (_CITATIONS.get(name_key(each)) for each in _OTHER_NAMES.get(name, [name]))
    return f"({text})" if (text := "; ".join(filter(None, found))) else ""


def source_of(facts: Facts) -> str:
    if key := facts.plugin and BIBTEX_KEY.match(facts.bibtex):
        return f"({key[1]})"
    return "" if facts.plugin else cite(facts.name)


def entry_named(label: str, results: Results) -> str:
    """The source of an imported rival that has the name of an entry of its competition."""
    known = {row["algorithm"] for p in results.problems.values() for row in p.family.published}
    name = re.sub(r" \((published|imported)\)$", "", label)
    return cite(name) if name_key(name) in map(name_key, known) else ""


def cited_optimizers(selection: Selection) -> list[tuple[str, OptimizerFacts]]:
    """Each that was run and has a source, as in "jSO (Brest et al. 2017)". Variants count once."""
    own = {x: selection.results.optimizers[x] for c in selection.comparisons for x in c.optimizers}
    uses = Counter(facts.name for facts in own.values())
    named = {label if uses[facts.name] == 1 else facts.name: facts for label, facts in own.items()}
    return [(f"{name} {source_of(each)}", each) for name, each in named.items() if source_of(each)]


def entries(results: Results) -> dict[str, str]:
    """The BibTeX of all that a report may cite, by what stands for it in the text."""
    everything: list[Facts] = [*results.problems.values(), *results.optimizers.values()]
    own = {source_of(each)[1:-1]: each.bibtex.strip() for each in everything if each.plugin}
    return {citation: entry for citation, entry, _ in _FOUND} | {k: v for k, v in own.items() if k}
