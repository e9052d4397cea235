"""Hyperboxes over the rows that they were fitted to, on two features."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from medbench.core.samples import UNLABELLED
from medbench.report.analysis import TrialResult
from medbench.report.cells import CellResult
from medbench.report.figures.style import GREY, MOST_SERIES, Drawing, panels, series_style, short

_MOST_PANELS = 6
# A box of one row has no size, so each is drawn this share of the axis larger.
_MARGIN = 0.012


def hyperboxes(trial: TrialResult) -> Iterator[Drawing]:
    if cells := [cell for cell in trial.ordered if "boxes" in cell.explanation][:_MOST_PANELS]:
        caption = (
            "The boxes of a fit on all rows, on the two features that best part the classes."
            " Grey rows had no label."
        )
        yield Drawing("boxes", caption, boxes_figure(trial, cells), shows_rows=True)


def boxes_figure(trial: TrialResult, cells: Sequence[CellResult]) -> Figure:
    classes = trial.rows.classes
    # With more classes than styles, a legend would give two of them one key.
    legend = classes if len(classes) <= MOST_SERIES else ()
    figure, axes = panels(len(cells), width=2.8, height=2.8, legend=legend, lines=False)
    for panel, cell in zip(axes, cells, strict=True):
        _draw(panel, cell)
    return figure


def _draw(axes: Axes, cell: CellResult) -> None:
    found = cell.explanation["boxes"]
    points, labels = found["points"], found["point_labels"]
    margin = _MARGIN * np.ptp(points, axis=0)
    (left, bottom), (right, top) = (found["low"] - margin).T, (found["high"] + margin).T
    outlines = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
    axes.plot(*points[labels == UNLABELLED].T, ".", color=GREY, markersize=2.5)
    for place, code in enumerate(cell.explanation["present"]):
        look = series_style(code)
        look.update(linestyle="", markersize=2.8, markeredgewidth=0)
        own = list(outlines.transpose(2, 0, 1)[found["labels"] == place])
        fill = to_rgba(look["color"], 0.12)
        axes.add_collection(PolyCollection(own, facecolor=fill, edgecolor=look["color"], lw=0.6))
        axes.plot(*points[labels == place].T, **look)
    x_name, y_name = (short(name) for name in found["names"])
    title = f"{short(cell.label, 34)}: {len(found['labels']):,} boxes"
    axes.set(xlabel=x_name, ylabel=y_name, title=title)
