"""Every setting of each optimizer, and whether it was tuned, given or left at its default."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import pandas as pd

from optlearn.base.settings import show
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import short_exponents
from optlearn.report.prose import references
from optlearn.report.prose.wording import listing, sentences, series
from optlearn.report.table import Panel, Row, Table, group
from optlearn.store.results.facts import OptimizerFacts

_COLUMNS = ["optimizer", "name", "setting", "value", "origin", "range", "tuning"]


def tables(selection: Selection) -> Iterator[Table]:
    ran = {label for each in selection.comparisons for label in each.optimizers}
    own = {k: v for k, v in selection.results.optimizers.items() if k in ran and not v.imported}
    rows = [(label, *row) for label, facts in own.items() for row in _settings(facts)]
    if rows:
        frame = pd.DataFrame(rows, columns=_COLUMNS)
        header, caption = ["Optimizer", "", "Settings"], _caption(selection, own)
        panel = Panel("Settings of the optimizers", caption, header, _groups(frame), keys=2)
        yield Table("settings", frame, [panel], is_telling=(frame["value"] != "null").any())


def _settings(facts: OptimizerFacts) -> Iterator[tuple[str, ...]]:
    ranges = facts.tuning.get("ranges", {})
    for key, value in facts.settings.items():
        origin = "tuned" if key in ranges else "given" if key in facts.given else "default"
        tuning = (show(ranges[key]), facts.tuning["terms"]) if key in ranges else ("", "")
        yield facts.name, key, show(value), origin, *tuning


def _groups(frame: pd.DataFrame) -> list[list[Row]]:
    """A variant of an earlier optimizer shows only how it differs."""
    shown: dict[str, list] = defaultdict(list)
    for row in frame.itertuples(index=False):
        shown[row.optimizer].append(row)
    groups, firsts = [], dict[str, str]()
    for label, rows in shown.items():
        first = firsts.setdefault(rows[0].name, label)
        shared = {row[1:] for row in shown[first]} if first != label else set()
        texts = defaultdict(list)
        for row in rows:
            if row[1:] not in shared and (shared or row.origin != "default" or row.value != "null"):
                text = f"{row.setting}={row.value}" + f" from {row.range}" * bool(row.range)
                texts[row.origin].append(short_exponents(text))
        lines = [("" if at else "tuned", text) for at, text in enumerate(texts["tuned"])]
        lines += [(name, ", ".join(texts[name])) for name in ("given", "default") if texts[name]]
        lines += [("", f"the rest as for {first}")] if shared else []
        groups.append(group([label], *zip(*lines or [("", "none")], strict=True)))
    return groups


def _caption(selection: Selection, own: Mapping[str, OptimizerFacts]) -> str:
    tuned = defaultdict(list)
    for label, facts in own.items():
        tuned[facts.tuning.get("terms")].append(label)
    untuned = tuned.pop(None, [])
    kept = [label for label, facts in own.items() if facts.tuning.get("kept_defaults")]
    sources = [text for text, _ in references.cited_optimizers(selection)]
    return sentences(
        f"Tuning was by iterated racing {references.cite('irace')}." * bool(tuned),
        *(
            f"{'Each' if len(labels) == len(own) > 1 else series(labels)} had {terms}."
            for terms, labels in tuned.items()
        ),
        f"For {series(kept)} no setting beat the defaults, which were kept." if kept else "",
        f"No tuning is recorded of {listing(untuned)}." if tuned and untuned else "",
        "Settings that are unset by default are left out."
        * any(None in facts.settings.values() for facts in own.values()),
        f"Sources: {', '.join(sources)}." if sources else "",
    )
