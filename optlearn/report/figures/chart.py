"""A figure, apart from the library that draws it."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from optlearn.report.prose.wording import shortened
from optlearn.store.report_options import ReportOptions

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches. Neither is wider than in IEEE's journals, so their text is never scaled down there.
PAGE = 7.0
COLUMN = 3.45

Drawing = Callable[["Axes"], None]


class Chart(NamedTuple):
    """`draw` is a `partial` of a module's function, on numbers and texts alone.

    Another process may call it, and none does if its arguments are those of the last report.
    """

    name: str
    title: str
    caption: str
    width: float
    draw: Callable[[], "Figure"]
    # For an animation: it changes the drawn figure, and yields the artists that move.
    frames: Callable[["Figure"], Iterator[list["Artist"]]] | None = None


class Picture(NamedTuple):
    """A chart as it was drawn."""

    name: str
    title: str
    caption: str
    width: float  # in inches
    image: bytes
    format: str = "png"


class Plot(NamedTuple):
    """One panel of a figure. `draw` is a `partial`, as for a chart."""

    title: str
    draw: Drawing


class Sheet(NamedTuple):
    """What a figure is drawn on."""

    width: float
    title: str  # empty for a journal, whose captions hold the titles


def sheet_for(options: ReportOptions, title: str, is_small: bool) -> Sheet:
    usual = "column" if options.is_two_column and is_small else "page"
    width = COLUMN if (options.width or usual) == "column" else PAGE
    return Sheet(width, "" if options.is_two_column else shortened(title, int(12 * width)))
