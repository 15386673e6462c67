"""Installed fonts for the characters that Matplotlib's own font lacks, such as Chinese, Japanese and Korean."""

import contextlib
import functools

from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def extra_families(figure: Figure) -> list[str]:
    """The font families that the figure's text needs besides the current one."""
    ticks = [label for axis in figure.findobj(Axis) for label in axis.get_majorticklabels()]  # asking fills them in
    characters = {character for text in (*figure.findobj(Text), *ticks) for character in text.get_text()}
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    missing = {code for code in map(ord, filter(str.isprintable, characters)) if not usual.get_char_index(code)}
    return _families_with(frozenset(missing)) if missing else []


@functools.cache
def _families_with(missing: frozenset[int]) -> list[str]:
    offers = []
    for path in font_manager.findSystemFonts():  # Matplotlib's saved list lacks fonts installed since it was made
        with contextlib.suppress(OSError, RuntimeError):  # unreadable, damaged, or only bitmaps
            font = FT2Font(path)
            entry = font_manager.ttfFontProperty(font)
            if "LastResort" not in entry.name.replace(" ", ""):  # that font claims every character
                oddness = entry.style != "normal", abs(int(entry.weight) - 400), "Sans" not in entry.name
                offers.append((oddness, path, entry.name, set(filter(font.get_char_index, missing))))
    families = []
    for _, path, family, covered in sorted(offers, key=lambda offer: (-len(offer[-1]), offer)):
        if covered & missing:
            font_manager.fontManager.addfont(path)
            families.append(family)
            missing -= covered
    return families
