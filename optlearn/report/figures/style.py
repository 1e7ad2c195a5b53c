"""What all figures share: a look that survives grey print and colour blindness, and saving."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

INK = "#222222"
_DPI, _MOVING_DPI = 150, 120
_FRAME_MS, _LAST_FRAME_MS = 200, 2500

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
    "legend.fontsize": 7.5,
    "legend.handlelength": 3.2,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "text.parse_math": False,  # a $ in a label is a $
    "pdf.fonttype": 42,  # publishers refuse Type 3
}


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


def as_gif(figure: Figure, frames: Iterator[list[Artist]]) -> bytes:
    """Only the artists that move are drawn again for each frame."""
    figure.set_dpi(_MOVING_DPI)
    canvas, background = FigureCanvasAgg(figure), None
    images: list[Image.Image] = []
    for moving in frames:
        if background is None:
            for artist in moving:
                artist.set_animated(True)
            canvas.draw()
            background = canvas.copy_from_bbox(figure.bbox)
        canvas.restore_region(background)
        for artist in moving:
            figure.draw_artist(artist)
        images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    palette = images[len(images) // 4].quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in images)
    buffer, pauses = io.BytesIO(), [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
    first.save(buffer, "gif", save_all=True, append_images=rest, duration=pauses, loop=0)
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


def powers_of_ten(axis: Axis, low: float, high: float) -> None:
    """Ticks for an axis on which base-10 logarithms are plotted."""
    if high - low < 2:
        values = np.asarray(MaxNLocator(4).tick_values(10**low, 10**high))
        if high - low > 0.7:
            leading = [1, 2, 5] if high - low < 1.3 else [1, 3]
            values = np.outer(10.0 ** np.arange(math.floor(low), high), leading).ravel()
        values = values[(values >= 10**low) & (values <= 10**high)]
        axis.set_ticks(np.log10(values), [f"{value:.4g}" for value in values])
        return
    step = math.ceil((high - low) / 6)
    powers = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
    axis.set_ticks(powers, [f"10{str(power).translate(_SUPERSCRIPTS)}" for power in powers])


def plain_ticks(axis: Axis, low: float, high: float) -> None:
    """Each label stands alone: a common factor over the axis would run into the panel's title."""
    digits = 3 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))
    axis.set_major_formatter(lambda value, _: f"{value:.{max(4, digits)}g}")


def short_count(count: float, _: object = None) -> str:
    """300k for 300,000."""
    if count >= 1e6:
        return f"{count / 1e6:g}M"
    return f"{count / 1e3:g}k" if count >= 1e4 else f"{count:g}"
