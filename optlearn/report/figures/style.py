"""What all figures share: a look that survives grey print and colour blindness, and saving."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from PIL import Image

from optlearn.report import captions
from optlearn.report.suite import Suite

WIDTH = 7.0  # inches: the text width of a two-column paper
INK = "#222222"
MAX_SERIES = 16
_DPI = 150
_PANELS_A_FIGURE = 15
_MAX_PANELS = 30
_SAMPLE = 12

# Okabe and Ito's colours, less the yellow. Marker and dash alone tell any two series apart.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9"]
_DASHES = ["-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2))]
_MARKERS = "os^DvPX*"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "figure.labelsize": 8,
    "figure.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titley": 1.0,  # a fixed place spares a pass over every tick
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a label is a $
    "pdf.fonttype": 42,  # publishers refuse Type 3
}


class Plate(NamedTuple):
    name: str
    caption: str
    figure: Figure


@contextmanager
def house_style() -> Iterator[None]:
    """The same look whatever the user's matplotlibrc says."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def as_pdf(figure: Figure) -> bytes:
    """Without a date, so that the same results give the same file."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()


def as_png(figure: Figure) -> bytes:
    """With a palette, which takes a third of the bytes."""
    figure.set_dpi(_DPI)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    buffer = io.BytesIO()
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image.quantize().save(buffer, "png", dpi=(_DPI, _DPI))
    return buffer.getvalue()


def line_style(index: int) -> dict[str, Any]:
    colour = _COLOURS[index % len(_COLOURS)]
    return {
        "color": colour,
        "linestyle": _DASHES[index % len(_DASHES)],
        "linewidth": 1.1,
        "marker": _MARKERS[index % len(_MARKERS)],
        "markersize": 4,
        "markeredgewidth": 0.7,
        "markerfacecolor": "white" if index // len(_MARKERS) % 2 else colour,
    }


def shown_optimizers(suite: Suite) -> tuple[list[str], str]:
    """As many as a reader can tell apart, and a sentence if that is not all."""
    if len(suite.optimizers) <= MAX_SERIES:
        return suite.optimizers, ""
    ranked = list(suite.mean_ranks.index)
    kept = (ranked or suite.optimizers)[:MAX_SERIES]
    which = "best ranked" if ranked else "first"
    remark = f"The {MAX_SERIES} {which} of {len(suite.optimizers)} optimizers are shown."
    return [label for label in suite.optimizers if label in kept], remark


def shown_problems(problems: Sequence[str], most: int = _MAX_PANELS) -> tuple[list[str], str]:
    """All of them, or a sample and a sentence that says so."""
    if len(problems) <= most:
        return list(problems), ""
    places = np.linspace(0, len(problems) - 1, min(most, _SAMPLE)).round().astype(int)
    remark = f"{len(places)} of {len(problems):,} problems, evenly spaced in the grid, are shown."
    return [problems[place] for place in places], remark


def pages(name: str, problems: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """A file name and the problems for each figure."""
    for page, first in enumerate(range(0, len(problems), _PANELS_A_FIGURE), start=1):
        suffix = f"_{page}" if len(problems) > _PANELS_A_FIGURE else ""
        yield f"{name}{suffix}", problems[first : first + _PANELS_A_FIGURE]


def shortened(text: str, length: int) -> str:
    """Cut in the middle, since labels of one grid differ at their ends."""
    half = length // 2
    return text if len(text) <= length else f"{text[: half - 1]}…{text[-half:]}"


def panel_title(suite: Suite, problem: str) -> str:
    return textwrap.fill(shortened(captions.problem_title(suite, problem), 60), 32)


def panels(
    count: int,
    title: str,
    series: Sequence[str] = (),
    labels: tuple[str, str] = ("", ""),
    aspect: float = 0.62,
) -> tuple[Figure, list[Axes]]:
    """A grid under a title and over a legend. Laid out by hand, which halves the time to draw."""
    columns = 1 if count == 1 else 2 if count in (2, 4) else 3
    rows = math.ceil(count / columns)
    names = [shortened(name, 42) for name in series]
    entry_width = 0.62 + 0.066 * max(map(len, names), default=0)
    legend_columns = max(1, min(len(names), 5, int(WIDTH / entry_width)))
    legend_height = 0.17 * math.ceil(len(names) / legend_columns) + 0.1
    left, gap_x, gap_y, under = (0.75, 0.55, 0.56, 0.42) if any(labels) else (0.15, 0.15, 0.45, 0)
    width = (WIDTH - left - 0.15 - gap_x * (columns - 1)) / columns
    height = min(3.2, width * aspect + 0.2 * any(labels))
    total = legend_height + under + rows * height + (rows - 1) * gap_y + 0.62
    figure = Figure(figsize=(WIDTH, total))
    top, bottom = 1 - 0.62 / total, (legend_height + under) / total
    grid = figure.add_gridspec(
        rows, columns, left=left / WIDTH, right=1 - 0.15 / WIDTH, top=top,
        bottom=bottom, wspace=gap_x / width, hspace=gap_y / height,
    )  # fmt: skip
    figure.suptitle(shortened(title, 90), y=1 - 0.08 / total)
    figure.supxlabel(labels[0], x=(left + WIDTH - 0.15) / 2 / WIDTH, y=legend_height / total)
    figure.supylabel(labels[1], x=0.08 / WIDTH, y=(top + bottom) / 2)
    if names:
        keys = [Line2D([], [], **line_style(index)) for index in range(len(names))]
        figure.legend(keys, names, loc="lower center", ncols=legend_columns, handlelength=3.2)
    return figure, [figure.add_subplot(grid[place]) for place in range(count)]


def powers_of_ten(axis: Axis, low: float, high: float) -> None:
    """Ticks for an axis on which base-10 logarithms are plotted."""
    if high - low < 2:
        values = np.asarray(MaxNLocator(4).tick_values(10**low, 10**high))
        if high - low > 0.7:
            values = np.outer(10.0 ** np.arange(math.floor(low), high), [1, 2, 5]).ravel()
        values = values[(values >= 10**low) & (values <= 10**high)]
        axis.set_ticks(np.log10(values), [f"{value:.4g}" for value in values])
        return
    step = math.ceil((high - low) / 6)
    powers = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
    axis.set_ticks(powers, [f"10{str(power).translate(_SUPERSCRIPTS)}" for power in powers])
