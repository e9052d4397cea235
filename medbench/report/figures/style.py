"""The look that every figure shares, and its way to PNG and PDF.

Margins are set in inches, since an automatic layout would draw each figure twice.
"""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from PIL import Image

from medbench.core.arrays import Floats
from medbench.report.figures.fonts import families
from medbench.report.wording import one_line

# Okabe and Ito's palette, without its yellow. Markers and dashes repeat the difference.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
DASHES: tuple[Any, ...] = (
    *("-", "--", "-.", ":"),
    *((0, (7, 2)), (0, (4, 1, 1, 1, 1, 1)), (0, (2, 3))),
)
GREY = "#8a8f98"
MAX_SERIES = len(COLOURS)
DPI, PRINT_DPI = 150, 300

_INCHES_A_CHARACTER = 0.068


@contextmanager
def style() -> Iterator[None]:
    """The shared style, as a context in which figures are both made and saved."""
    settings: Any = {
        "font.family": families(),
        "font.size": 8.5,
        # TrueType, since journals refuse Type 3.
        "pdf.fonttype": 42,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,
        "axes.axisbelow": True,
        "grid.color": "#e6e8eb",
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "lines.markersize": 4.5,
    }
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


def short(text: str, most: int = 44) -> str:
    """Shortens a label in the middle, since labels often differ only at their ends."""
    text = one_line(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def text_inches(texts: Sequence[str]) -> float:
    widths = [sum(1.8 if ord(x) > 0x2E7F else 1.15 if x.isupper() else 1 for x in t) for t in texts]
    return _INCHES_A_CHARACTER * max(widths, default=0)


def series_style(index: int) -> dict[str, Any]:
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": DASHES[index % len(DASHES)],
        "marker": MARKERS[index % len(MARKERS)],
    }


def curve_style(index: int) -> dict[str, Any]:
    """The look of a smooth curve, on which a marker would pass for a measurement."""
    return series_style(index) | {"marker": ""}


def panel_over_legend(
    legend: Mapping[str, Mapping[str, Any]], height: float = 2.3
) -> tuple[Figure, Axes]:
    """One panel, as narrow as a journal's column or a phone, over a legend of these looks."""
    labels = [short(label, 36) for label in legend]
    columns = 2 if text_inches(labels) < 0.9 else 1
    figure, (axes,) = panels(width=2.6, height=height)
    below = 0.17 * -(-len(labels) // columns) + 0.05
    total, (left, _, width, _) = height + 0.6 + below, axes.get_position().bounds
    figure.set_figheight(total)
    axes.set_position((left, (below + 0.5) / total, width, height / total))
    handles = [Line2D([], [], **look) for look in legend.values()]
    place: Any = {"loc": "upper left", "bbox_to_anchor": (left, (below + 0.02) / total)}
    figure.legend(
        handles, labels, ncols=columns, borderpad=0, borderaxespad=0, labelspacing=0.4, **place
    )
    return figure, axes


def panels(
    count: int = 1,
    *,
    width: float = 3.0,
    height: float = 2.5,
    left: float = 0.62,
    legend: Sequence[str] = (),
    columns: int = 3,
    lines: bool = True,
) -> tuple[Figure, list[Axes]]:
    """Axes of this size in inches, and a legend of `series_style(0)`, `(1)`… on their right."""
    columns = min(count, columns)
    rows, labels = -(-count // columns), [short(label) for label in legend]
    plots = columns * (left + width + 0.12)
    total_width = plots + (text_inches(labels) + 0.7 if labels else 0.1)
    total_height = rows * (height + 0.8)
    figure, axes = Figure(figsize=(total_width, total_height), dpi=DPI), []
    for index in range(count):
        x = index % columns * (left + width + 0.12) + left
        y = (rows - 1 - index // columns) * (height + 0.8) + 0.5
        box = (x / total_width, y / total_height, width / total_width, height / total_height)
        axes.append(figure.add_axes(box))
        axes[-1].locator_params(nbins=5)
        # Fixed places spare matplotlib from measuring every tick label.
        axes[-1].xaxis.set_label_coords(0.5, -0.28 / height)
        axes[-1].yaxis.set_label_coords(-0.44 / width, 0.5)
    if labels:
        plain: dict[str, Any] = {} if lines else {"linestyle": ""}
        handles = [Line2D([], [], **series_style(x) | plain) for x in range(len(legend))]
        corner = (plots / total_width, 1 - 0.25 / total_height)
        figure.legend(handles, labels, loc="upper left", bbox_to_anchor=corner)
    return figure, axes


def list_panel(labels: list[str], width: float = 2.8) -> tuple[Figure, Axes]:
    """An axis with a named line for each label, from the top."""
    labels = [short(label, 56) for label in labels]
    height = max(0.8, 0.21 * len(labels))
    figure, (axes,) = panels(width=width, height=height, left=text_inches(labels) + 0.25)
    # As plain text, which costs a third of what ticks do.
    axes.set_yticks([])
    beside: Any = {"ha": "right", "va": "center_baseline", "transform": axes.get_yaxis_transform()}
    for line, label in enumerate(labels):
        axes.text(-0.05 / width, line, label, **beside)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(axis="x")
    return figure, axes


def forest_panel(
    labels: list[str],
    values: Floats,
    low: Floats,
    high: Floats,
    colours: Sequence[str] = COLOURS[:1],
) -> tuple[Figure, Axes]:
    """A `list_panel` with a dot and its interval on each line."""
    figure, axes = list_panel(labels)
    axes.hlines(range(len(labels)), low, high, colors=list(colours))
    axes.scatter(values, range(len(labels)), color=list(colours), s=22, zorder=3)
    return figure, axes


def mark(axes: Axes, value: float) -> None:
    """Draws the dashed line that a forest plot is read against."""
    axes.axvline(value, color=GREY, linestyle="--", linewidth=1, zorder=1.9)


def rendered(figure: Figure, kind: str, dpi: int = DPI) -> bytes:
    """A figure's PNG or PDF, without a date inside, so that equal figures give equal files."""
    stream = io.BytesIO()
    if kind == "pdf":
        figure.savefig(stream, format=kind, dpi=dpi, metadata={"CreationDate": None})
    else:
        # Without the alpha channel, which journals refuse and which costs a quarter of the time.
        figure.set_dpi(dpi)
        bare = figure.canvas
        canvas: Any = FigureCanvasAgg(figure)
        canvas.draw()
        size, pixels = canvas.get_width_height(), canvas.buffer_rgba()
        picture = Image.frombuffer("RGBA", size, pixels, "raw", "RGBA", 0, 1).convert("RGB")
        # Otherwise the figure would keep all its pixels.
        figure.set_canvas(bare)
        picture.save(stream, kind, dpi=(dpi, dpi), compress_level=3)
    return stream.getvalue()
