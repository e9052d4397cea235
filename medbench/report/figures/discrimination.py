"""Figures of the best cells' errors: ROC and precision-recall curves, and confusion matrices."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure as Canvas

from medbench.analysis.cohorts import CohortResult
from medbench.report.blocks import Figure
from medbench.report.figures.style import (
    DPI,
    GREY,
    MAX_SERIES,
    panels,
    series_style,
    short,
    text_inches,
)
from medbench.stats.counts import ratio
from medbench.stats.curves import GRID, ranking_curves

_MAX_MATRICES = 3
_MAX_WRITTEN_CLASSES = 12


def roc_and_precision(cohort: CohortResult) -> Iterator[Figure]:
    by_cell = {x.label: ranking_curves(x.predictions) for x in cohort.ranked[:MAX_SERIES]}
    curves = {label: pair for label, pair in by_cell.items() if pair is not None}
    if not curves:
        return
    figure, (roc, precision) = panels(2, width=2.4, height=2.4, legend=list(curves))
    roc.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for index, (tpr, ppv) in enumerate(curves.values()):
        roc.plot(np.append(0, GRID), np.append(0, tpr), **series_style(index), markevery=0.3)
        precision.plot(GRID, ppv, **series_style(index), markevery=0.3)
    ticks = (0, 0.5, 1)
    square = {"xlim": (-0.02, 1.02), "ylim": (0, 1.02), "xticks": ticks, "yticks": ticks}
    roc.set(xlabel="1 − specificity", ylabel="Sensitivity", **square)
    precision.set(xlabel="Recall (sensitivity)", ylabel="Precision (PPV)", **square)
    averaged = {"splits": cohort.design.part.any(), "classes": cohort.outcome.positive is None}
    over = " and ".join(name for name in averaged if averaged[name])
    means = f": means over {over}" if over else ""
    yield Figure("roc", f"ROC and precision-recall curves of the best cells{means}.", figure)


def confusion_matrices(cohort: CohortResult) -> Iterator[Figure]:
    """Draws confusion matrices as text on one bare axis, several times faster than ticks."""
    if not (cells := cohort.ranked[:_MAX_MATRICES]):
        return
    names = [short(name, 20) for name in cohort.outcome.classes]
    count = len(names)
    cell_size = max(min(0.62, 1.9 / count), 0.3 if count <= _MAX_WRITTEN_CLASSES else 0.13)
    cells = cells[: max(1, int(8 // (count * cell_size)))]
    side, margin = count * cell_size, text_inches(names) + 0.45
    pitch = max(side, text_inches([short(cell.label, 32) for cell in cells])) + 0.3
    upright = text_inches(names) < cell_size
    rotation = 0 if upright else 90
    width, height = margin + len(cells) * pitch, side + 0.35 + (0.5 if upright else margin)
    figure = Canvas(figsize=(width, height), dpi=DPI)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    centres = (np.arange(count) + 0.5) * cell_size
    edges = np.arange(count + 1) * cell_size
    for centre, name in zip(centres, names, strict=True):
        axes.text(-0.06, centre, name, ha="right", va="center")
    axes.text(0.15 - margin, side / 2, "Truth", rotation=90, ha="center", va="center", color=GREY)
    for index, cell in enumerate(cells):
        left, counts = index * pitch, cell.predictions.confusion_by_repeat.mean(axis=0)
        shares = np.nan_to_num(ratio(counts, counts.sum(axis=1, keepdims=True)))
        axes.pcolormesh(left + edges, edges, shares, cmap="Blues", vmin=0, vmax=1.15)
        axes.text(left, -0.08, short(cell.label, 32))
        axes.text(left + side / 2, height - 0.42, "Predicted", ha="center", color=GREY)
        for centre, name in zip(centres, names, strict=True):
            axes.text(left + centre, side + 0.06, name, ha="center", va="top", rotation=rotation)
        for row, column in np.argwhere(counts >= 0.05) if count <= _MAX_WRITTEN_CLASSES else ():
            value, ink = counts[row, column], "white" if shares[row, column] > 0.6 else "black"
            written = f"{value:.0f}" if value >= 100 else f"{round(value, 1):g}"
            axes.text(
                left + centres[column], centres[row], written, ha="center", va="center", color=ink
            )
    axes.set(xlim=(-margin, width - margin), ylim=(height - 0.35, -0.35))
    means = ": mean counts a repeat" if cohort.design.n_repeats > 1 else ""
    means += f", weighted for censoring, for the event{cohort.by_when}" if cohort.by_when else ""
    yield Figure("confusion", f"Confusion matrices of the best cells{means}.", figure)
