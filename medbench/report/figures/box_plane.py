"""Hyperboxes over the rows that they were fitted to, on two features."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure as Canvas

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.samples import UNLABELLED
from medbench.models.hyperbox.explanation import BoxPlane
from medbench.report.blocks import Figure
from medbench.report.figures.style import GREY, MAX_SERIES, panels, series_style, short

_MAX_PANELS = 6
# A box of one row has no size, so each is drawn this share of the axis larger.
_MARGIN = 0.012


def hyperboxes(cohort: CohortResult) -> Iterator[Figure]:
    if cells := [cell for cell in cohort.ordered if cell.explained(BoxPlane)][:_MAX_PANELS]:
        caption = (
            "The boxes of a fit on all rows, on the two features that best part the classes."
            " Grey rows had no label."
        )
        yield Figure("boxes", caption, boxes_figure(cohort, cells), shows_rows=True)


def boxes_figure(cohort: CohortResult, cells: Sequence[CellResult]) -> Canvas:
    classes = cohort.outcome.classes
    # With more classes than styles, a legend would give two of them one key.
    legend = classes if len(classes) <= MAX_SERIES else ()
    figure, axes = panels(len(cells), width=2.8, height=2.8, legend=legend, lines=False)
    for panel, cell in zip(axes, cells, strict=True):
        _draw(panel, cell)
    return figure


def _draw(axes: Axes, cell: CellResult) -> None:
    (plane,) = cell.explained(BoxPlane)
    points, labels = plane.points, plane.point_labels
    margin = _MARGIN * np.ptp(points, axis=0)
    (left, bottom), (right, top) = (plane.low - margin).T, (plane.high + margin).T
    outlines = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
    axes.plot(*points[labels == UNLABELLED].T, ".", color=GREY, markersize=2.5)
    for index, code in enumerate(cell.present):
        look = series_style(code)
        look.update(linestyle="", markersize=2.8, markeredgewidth=0)
        boxes = list(outlines.transpose(2, 0, 1)[plane.labels == index])
        fill = to_rgba(look["color"], 0.12)
        axes.add_collection(PolyCollection(boxes, facecolor=fill, edgecolor=look["color"], lw=0.6))
        axes.plot(*points[labels == index].T, **look)
    x_name, y_name = (short(name) for name in plane.names)
    title = f"{short(cell.label, 34)}: {len(plane.labels):,} boxes"
    axes.set(xlabel=x_name, ylabel=y_name, title=title)
