"""The figures' fonts, which their PDF files embed as TrueType."""

import atexit
from functools import cache
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager

_MAIN, _LATIN = "DejaVu Sans", "DejaVu Sans, Latin only"
_OTHER_SCRIPTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei"),
    *("WenQuanYi Zen Hei", "Arial Unicode MS"),
)


@cache
def families() -> list[str]:
    """The font families, in the order in which a character is looked for."""
    installed = {font.name for font in fontManager.ttflist}
    folder = mkdtemp(prefix="medbench-fonts-")
    atexit.register(rmtree, folder, ignore_errors=True)
    path = Path(folder, "latin.ttf")
    _save_latin_part(findfont(FontProperties(family=_MAIN)), path)
    fontManager.ttflist.append(FontEntry(str(path), name=_LATIN, weight=400))
    return [_LATIN, _MAIN, *[name for name in _OTHER_SCRIPTS if name in installed][:1]]


def bold() -> FontProperties:
    """The bold face, which is too rare to be worth cutting down."""
    return FontProperties(family=families()[1:], weight="bold")


def _save_latin_part(source: str, path: Path) -> None:
    """Cuts the font down once. Embedding from the whole font is most of a figure's time."""
    options = subset.Options(glyph_names=True, legacy_kern=True, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=[*range(32, 256), *map(ord, "−–…")])
    with TTFont(str(source), lazy=True, recalcBBoxes=False, recalcTimestamp=False) as font:
        cutter.subset(font)
        font.save(path)
