"""One table from the frames of several comparisons."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.table import Panel, Table


def table_of(
    name: str,
    comparisons: Iterable[Comparison],
    frame_of: Callable[[Comparison], pd.DataFrame],
    panel_of: Callable[[Comparison, pd.DataFrame], Panel],
) -> Iterator[Table]:
    """With a panel for each comparison whose frame has rows. There is none if no frame has."""
    if found := [(each, frame) for each in comparisons if len(frame := frame_of(each))]:
        yield Table(name, stacked(*zip(*found, strict=True)), [panel_of(*each) for each in found])


def stacked(comparisons: Sequence[Comparison], frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One frame, whose column `suite` has the title of each row's comparison."""
    titles = [each.title for each in comparisons]
    if any(each.imported for each in comparisons) and "optimizer" in frames[0]:
        pairs = zip(comparisons, frames, strict=True)
        frames = [f.assign(imported=f["optimizer"].isin(each.imported)) for each, f in pairs]
    return pd.concat(frames, keys=titles, names=["suite"]).reset_index("suite")
