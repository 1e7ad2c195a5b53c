"""The figures' font: the common characters of matplotlib's DejaVu Sans.

matplotlib cuts a font down for each PDF, and cutting the whole one takes as long as drawing.
"""

import shutil
from pathlib import Path

import matplotlib as mpl
from fontTools import subset

from optlearn.report.figures.style import FONT, FONT_FILE

CHARACTERS = "".join(map(chr, range(0x20, 0x7F))) + "±×–…†‡⁻⁰¹²³⁴⁵⁶⁷⁸⁹₁₂τ−"  # noqa: RUF001

if __name__ == "__main__":
    source = Path(mpl.get_data_path(), "fonts/ttf")
    options = subset.Options(hinting=False, name_IDs=[0, 1, 2, 4, 6], notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    font = subset.load_font(source / "DejaVuSans.ttf", options)
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=CHARACTERS)
    subsetter.subset(font)
    for record in font["name"].names:
        if record.nameID in (1, 4, 6):  # the family, the full name and PostScript's
            record.string = FONT
    subset.save_font(font, FONT_FILE, options)
    shutil.copy(source / "LICENSE_DEJAVU", FONT_FILE.parent)
