"""A small panel for each feature's curve.

The panels are drawn on one pair of axes, in inches, since matplotlib's own would cost more than
all the rest of `explain`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from medbench.core.arrays import Floats
from medbench.explaining.additive import Additive
from medbench.explaining.feature_curves import Curve
from medbench.report.blocks import Figure
from medbench.report.figures.style import DPI, GREY, MAX_SERIES, series_style, short

_MAX_CURVES, _MAX_LEVELS, _COLUMNS = 30, 10, 3
# In inches: a panel, its distance from the next, the margin for the y axis, and the legend's.
_WIDTH, _HEIGHT, _ACROSS, _DOWN, _LEFT, _LEGEND = 1.7, 1.15, 1.95, 1.95, 0.65, 0.3
_TICK = 0.04


def curves_figure(additive: Additive, curves: Sequence[Curve]) -> Figure:
    shown, classes, name = curves[:_MAX_CURVES], additive.shown_targets, additive.about.sum_name
    grid = _Grid(shown, classes[:MAX_SERIES], name.capitalize())
    quantity = f"{name} against {additive.against}" if classes[1:] else f"{name} of '{classes[0]}'"
    caption = (
        f"What each predictor adds to the {quantity}, on one scale, the largest"
        " first. A curve covers the central 98% of training, and a dotted line is a missing value."
    )
    if len(shown) < len(curves) or len(classes) > MAX_SERIES:
        caption += f" curves.csv has all {len(curves):,} predictors, for every class."
    return Figure("curves", caption, grid.finished())


def round_values(low: float, high: float, count: int) -> Floats:
    ticks = np.asarray(MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, high))
    return np.asarray(ticks[(ticks >= low) & (ticks <= high)])


class Drawing:
    """A figure with bare axes in inches. It collects straight lines, to draw them all at once."""

    def __init__(self, width: float, height: float) -> None:
        self.figure = Canvas(figsize=(width, height), dpi=DPI)
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        self.axes.set_axis_off()
        self.lines, self.guides = list[Any](), list[Any]()

    def finished(self) -> Canvas:
        for lines, colour in ((self.guides, "#e6e8eb"), (self.lines, "black")):
            collection = LineCollection(lines, colors=colour, linewidths=0.7, zorder=1)
            self.axes.add_collection(collection, autolim=False)
        return self.figure


class _Grid(Drawing):
    def __init__(self, curves: Sequence[Curve], classes: Sequence[str], title: str) -> None:
        self.title, self.classes, self.n_rows = title, classes, -(-len(curves) // _COLUMNS)
        width = _LEFT + max(min(len(curves), _COLUMNS), 2) * _ACROSS
        super().__init__(width, self.n_rows * _DOWN + (_LEGEND if len(classes) > 1 else 0))
        heights = [part for x in curves for part in (x.heights, x.at_gap) if part is not None]
        low, high = min(x.min(initial=0) for x in heights), max(x.max(initial=0) for x in heights)
        self.low, self.high = low - 0.08 * (high - low) - 0.01, high + 0.08 * (high - low) + 0.01
        self.y_ticks = round_values(float(self.low), float(self.high), 5)
        for index, curve in enumerate(curves):
            self._panel(index, curve)
        if len(classes) > 1:
            handles = [Line2D([], [], **series_style(at)) for at in range(len(classes))]
            names = [short(name, 20) for name in classes]
            self.figure.legend(handles, names, loc="upper left", ncols=len(names))

    def _panel(self, index: int, curve: Curve) -> None:
        row, column = divmod(index, _COLUMNS)
        left, bottom = _LEFT + column * _ACROSS, (self.n_rows - row) * _DOWN - _HEIGHT - 0.28
        right, top = left + _WIDTH, bottom + _HEIGHT

        def up(values: Floats) -> Floats:
            return np.asarray(bottom + _HEIGHT * (values - self.low) / (self.high - self.low))

        self.lines.append([(left, top), (left, bottom), (right, bottom)])
        self.guides += [[(left, y), (right, y)] for y in up(self.y_ticks)]
        name = curve.predictor.saved.glossary.with_unit(curve.name)
        self.axes.text(
            left, top + 0.06, short(curve.predictor.name if curve.is_discrete else name, 26)
        )
        if column == 0:
            for value, y in zip(self.y_ticks, up(self.y_ticks), strict=True):
                self.axes.text(left - _TICK, y, f"{value:zg}", ha="right", va="center", size=7.5)
            self.axes.text(0.1, (bottom + top) / 2, self.title, rotation=90, va="center")
        x, heights = self._x_axis(curve, left, bottom)
        for at in range(len(self.classes)):
            look = series_style(at)
            if curve.is_discrete:
                look["linestyle"] = ""
            elif len(x) > _MAX_LEVELS:
                look["marker"] = ""
            self.axes.add_line(Line2D(x, up(heights[:, at]), markersize=3.5, **look))
            if curve.at_gap is not None:
                y = up(curve.at_gap)[at]
                self.axes.add_line(Line2D([left, right], [y, y], c=look["color"], ls=":", lw=1))

    def _x_axis(self, curve: Curve, left: float, bottom: float) -> tuple[Floats, Floats]:
        """Draws a panel's ticks, and returns the positions and heights of the points to show."""
        x, heights = curve.values, curve.heights
        if curve.is_discrete:
            # The levels with the largest effects, from low to high.
            order = np.argsort(heights[:, 0], kind="stable")
            largest = np.argsort(-np.abs(heights[order]).max(axis=1), kind="stable")[:_MAX_LEVELS]
            kept = order[np.sort(largest)]
            heights, labels = heights[kept], [short(curve.predictor.text(y), 14) for y in x[kept]]
            ticks = x = np.arange(len(kept), dtype=float)
            if len(kept) < len(order):
                note, corner = f"{len(kept)} of {len(order)} levels", bottom + _HEIGHT
                self.axes.text(left + _WIDTH, corner, note, ha="right", va="top", c=GREY, size=7)
        else:
            ticks = x if len(x) <= 4 else round_values(x[0], x[-1], 4)
            labels = [f"{value:z.6g}" for value in ticks]
        margin = 0.5 if curve.is_discrete else 0.05 * (np.ptp(x) or 1.0)

        def across(values: Floats) -> Floats:
            return np.asarray(left + _WIDTH * (values - x[0] + margin) / (np.ptp(x) + 2 * margin))

        look: dict[str, Any] = {"ha": "center", "va": "top", "size": 7.5}
        if len(labels) * max(map(len, labels), default=0) > 26:
            look |= {"ha": "right", "rotation": 35, "rotation_mode": "anchor", "size": 6.5}
        for tick, label in zip(across(ticks), labels, strict=True):
            self.lines.append([(tick, bottom), (tick, bottom - _TICK)])
            self.axes.text(tick, bottom - 1.5 * _TICK, label, **look)
        return across(x), heights
