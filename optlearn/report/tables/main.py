"""The one table that a command prints and the page opens with: the optimizers on all problems."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.digits import hundredths, whole
from optlearn.report.prose import captions
from optlearn.report.prose.wording import counted, listing, sentences
from optlearn.report.table import Cell, Panel, Row, contest, group
from optlearn.report.tables.benchmarks import figures_on, tally

Comparisons = Sequence[Comparison]


def layouts(comparisons: Comparisons) -> Iterator[Panel]:
    """From the fullest to the smallest. None leaves out a problem or an optimizer."""
    yield _by_problem(comparisons, captions.problem_titles)
    yield (narrow := _by_problem(comparisons, captions.short_titles))
    if len(comparisons) == 1:
        names, *rows = zip(narrow.header, *narrow.rows, strict=True)
        yield Panel(narrow.title, narrow.caption, list(map(str, names)), [rows])
    if all(len(each.mean_ranks) for each in comparisons):
        yield _by_optimizer(comparisons)
    else:
        yield narrow


def _by_problem(
    comparisons: Comparisons, titles: Callable[[Comparison], Mapping[str, str]]
) -> Panel:
    names = {x: captions.starred(each, x) for each in comparisons for x in each.optimizers}
    is_stacked = len(comparisons) > 1
    groups: list[list[Row]] = []
    for each in comparisons:
        rows: dict[str, Sequence[Cell]] = {
            title: each.remembered(figures_on, problem)[each.average.title()]
            for problem, title in titles(each).items()
        }
        if each.is_tested and len(each.problems) > 1:
            rows["Win/tie/loss"] = [tally(each, label) for label in each.optimizers]
        if each.is_ranked:
            rows["Mean rank"] = contest(each.mean_ranks[each.optimizers], hundredths)
        by_label = [dict(zip(each.optimizers, row, strict=True)) for row in rows.values()]
        columns = [[row.get(label, "") for row in by_label] for label in names]
        groups.append(group([each.title] * is_stacked, rows, *columns))
    header = [*[""] * (1 + is_stacked), *names.values()]
    measures = (f"{each.average} {captions.measure(each)}" for each in comparisons)
    title = _title(comparisons, " or ".join(dict.fromkeys(measures)))
    marks = "Against {}: better (+), not shown to differ (=), worse (-)."
    caption = sentences(*_directions(comparisons), _caption(comparisons, marks))
    if is_stacked:
        return Panel(title, caption, header, groups, keys=2)
    count = len(comparisons[0].problems)
    return Panel(title, caption, header, [groups[0][:count]], footer=groups[0][count:])


def _by_optimizer(comparisons: Comparisons) -> Panel:
    is_stacked, is_tested = len(comparisons) > 1, any(each.is_tested for each in comparisons)
    groups = []
    for each in comparisons:
        ranks, order = each.mean_ranks, each.order
        firsts = order.eq(order.min(axis=1), axis=0).sum()[ranks.index]
        columns = [contest(ranks, hundredths), contest(firsts, whole, highest=True)]
        columns += [[tally(each, label) for label in ranks.index]] * is_tested
        side = [f"{each.title} ({len(order)})"] * is_stacked
        groups.append(group(side, captions.names(each, ranks.index), *columns))
    header = [*["Problems"] * is_stacked, "Optimizer", "Mean rank", "Best on"]
    header += ["Win/tie/loss"] * is_tested
    problems = counted(sum(len(each.order) for each in comparisons), "problem")
    title = _title(comparisons, f"ranks by the {comparisons[0].average}, on {problems}")
    caption = _caption(comparisons, "Wins and losses are the significant ones against {}.")
    return Panel(title, caption, header, groups, keys=1 + is_stacked)


def _title(comparisons: Comparisons, subject: str) -> str:
    if len(comparisons) == 1:
        return f"{comparisons[0].title}: {subject}"
    return subject[0].upper() + subject[1:]


def _directions(comparisons: Comparisons) -> list[str]:
    said = {each.title: captions.direction(each) for each in comparisons}
    if len(set(said.values())) == 1:
        return list(said.values())[:1]
    return [f"{title}: {text}" for title, text in said.items() if text]


def _caption(comparisons: Comparisons, marks: str) -> str:
    """Terms that differ between comparisons would outgrow the table, and are on the page."""
    terms = {captions.terms(each) for each in comparisons}
    baselines = listing(each.baseline for each in comparisons if each.is_tested)
    labels = [name for each in comparisons for name in captions.names(each, each.optimizers)]
    summarised = listing(x for each in comparisons for x in each.summaries["optimizer"])
    return sentences(
        *terms if len(terms) == 1 else (),
        marks.format(baselines) if baselines else "",
        captions.legend(comparisons, labels, warns=False),  # the notes that follow do
        f"Means are compared, as only summaries are known of {summarised}." if summarised else "",
    )
