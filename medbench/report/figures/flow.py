"""The flow diagram of the participants."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Rectangle

from medbench.report.blocks import Figure
from medbench.report.figures.style import DPI, short, text_inches

# In inches.
_LINE, _PADDING, _GAP = 0.17, 0.08, 0.25


def flow_figure(start: str, left_out: list[str], ends: list[list[str]]) -> Figure:
    """Draws the rows that were read, any that were left out, and a box for each of the `ends`."""
    aside = ["Left out", *left_out] if left_out else []
    ends = [[short(line, 48) for line in lines] for lines in ends]
    box_width = max(map(_width, ends))
    row_width = len(ends) * (box_width + _GAP) - _GAP
    middle = max(row_width, _width([start])) / 2 + 0.03
    width = max(2 * middle, middle + _GAP + _width(aside) + 0.03 if aside else 0)
    below_start = 0.03 + _height([start])
    fork = below_start + (_height(aside) + _GAP if aside else _GAP / 2)
    top_of_ends = fork + _GAP * (0.8 if len(ends) > 1 else 0.4)
    height = top_of_ends + max(map(_height, ends)) + 0.03
    figure = Canvas(figsize=(width, height), dpi=DPI)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    _box(axes, middle, 0.03, [start], _width([start]))
    if aside:
        top = below_start + _GAP / 2
        _box(axes, middle + _GAP + _width(aside) / 2, top, aside, _width(aside))
        _arrow(axes, [middle, middle + _GAP], [top + _height(aside) / 2] * 2, ">")
    for at, lines in enumerate(ends):
        centre = middle - row_width / 2 + at * (box_width + _GAP) + box_width / 2
        _box(axes, centre, top_of_ends, lines, box_width)
        _arrow(axes, [middle, middle, centre, centre], [below_start, fork, fork, top_of_ends], "v")
    alt = ". ".join(f"{x[0]}: {', '.join(x[1:])}" for x in (aside, *ends) if x)
    return Figure(
        "flow",
        "Flow of participants through the study.",
        figure,
        alt=f"Flow diagram. {start}. {alt}.",
    )


def _width(lines: list[str]) -> float:
    return text_inches(lines) + 3 * _PADDING


def _height(lines: list[str]) -> float:
    return len(lines) * _LINE + 2 * _PADDING


def _box(axes: Axes, centre: float, top: float, lines: list[str], width: float) -> None:
    axes.add_patch(Rectangle((centre - width / 2, top), width, _height(lines), fill=False, lw=0.8))
    for at, line in enumerate(lines):
        y = top + _PADDING + (at + 0.5) * _LINE
        axes.text(centre, y, line, ha="center", va="center_baseline")


def _arrow(axes: Axes, xs: list[float], ys: list[float], head: str) -> None:
    axes.plot(xs, ys, color="black", lw=0.8)
    back = (0.03, 0) if head == ">" else (0, 0.03)
    axes.plot(xs[-1] - back[0], ys[-1] - back[1], head, color="black", markersize=3.5)
