"""What all figures share: a look that survives grey print and colour blindness, and saving."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from PIL import Image

INK = "#222222"
# A small font makes a PDF quickly. experiments/build_font.py cuts it from the one that backs it up.
FONT = "OptlearnSans"
FONT_FILE = Path(__file__).parent / "font" / f"{FONT}.ttf"
_DPI, _MOVING_DPI = 150, 120
_FRAME_MS, _LAST_FRAME_MS = 200, 2500

# Okabe and Ito's colours, less the yellow. Marker and dash alone tell any two series apart.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9"]
_DASHES = ["-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2))]
_MARKERS = "os^DvPX*"
_SETTINGS: dict[Any, Any] = {
    "font.family": [FONT, "DejaVu Sans"],
    "font.size": 8,
    "text.hinting": "none",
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
    if FONT not in fontManager.get_font_names():
        fontManager.addfont(FONT_FILE)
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
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    palette[palette.min(axis=1).argmax()] = 255  # white came out as a mean with its neighbours
    image.putpalette(palette.ravel().tolist())
    image.save(buffer, "png", dpi=(_DPI, _DPI))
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
