"""Figures of the best models' errors: ROC and precision-recall curves, and confusion matrices."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Floats
from medbench.report.blocks import Figure
from medbench.report.cohort_words import class_names, glossary, setting
from medbench.report.figures.style import (
    DPI,
    GREY,
    MAX_SERIES,
    curve_style,
    panel_over_legend,
    short,
    text_inches,
)
from medbench.report.wording import in_words, metric_name, percent
from medbench.stats.counts import ratio
from medbench.stats.curves import GRID, ranking_curves

_MAX_MATRICES = 3
_MAX_WRITTEN_CLASSES = 12


def _curves(cohort: CohortResult) -> dict[CellResult, tuple[Floats, Floats]]:
    by_cell = {x: ranking_curves(x.predictions) for x in cohort.ranked[:MAX_SERIES]}
    return {cell: pair for cell, pair in by_cell.items() if pair is not None}


def _square(cells: Iterable[CellResult], x_name: str, y_name: str) -> tuple[Canvas, Axes]:
    figure, axes = panel_over_legend({x.label: curve_style(at) for at, x in enumerate(cells)})
    ticks = (0, 0.5, 1)
    axes.set(xlim=(-0.02, 1.02), ylim=(0, 1.02), xticks=ticks, yticks=ticks)
    axes.set(xlabel=x_name, ylabel=y_name)
    return figure, axes


def _caption(cohort: CohortResult, kind: str) -> str:
    averaged = {"splits": cohort.design.part.any(), "classes": cohort.outcome.positive is None}
    over = " and ".join(name for name in averaged if averaged[name])
    return f"{kind} {setting(cohort)}{f': means over {over}' * bool(over)}."


def _alt(kind: str, measure: str, cells: Iterable[CellResult]) -> str:
    values = in_words([f"{percent(x.evaluation.value(measure))}% for {x.label}" for x in cells], 7)
    return f"{kind}. The {metric_name(measure)} is {values}."


def roc_curves(cohort: CohortResult) -> Iterator[Figure]:
    if curves := _curves(cohort):
        figure, axes = _square(curves, "1 − specificity", "Sensitivity")
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        for index, (tpr, _) in enumerate(curves.values()):
            axes.plot(np.append(0, GRID), np.append(0, tpr), **curve_style(index))
        kind = "Receiver operating characteristic curves"
        caption = f"{_caption(cohort, kind)} The diagonal is chance."
        yield Figure("roc", caption, figure, alt=_alt(kind, "auc", curves))


def precision_curves(cohort: CohortResult) -> Iterator[Figure]:
    if curves := _curves(cohort):
        figure, axes = _square(curves, "Recall (sensitivity)", "Precision (PPV)")
        for index, (_, ppv) in enumerate(curves.values()):
            axes.plot(GRID, ppv, **curve_style(index))
        kind = "Precision-recall curves"
        alt = _alt(kind, "average_precision", curves)
        yield Figure("precision_recall", _caption(cohort, kind), figure, alt=alt)


def confusion_matrices(cohort: CohortResult) -> Iterator[Figure]:
    """Draws confusion matrices as text on one bare axis, several times faster than ticks."""
    if not (cells := cohort.ranked[:_MAX_MATRICES]):
        return
    shared = f"{glossary(cohort).name(glossary(cohort).outcome)}: "
    names = [short(name.removeprefix(shared), 20) for name in class_names(cohort)]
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
    means += ", weighted for censoring" if cohort.by_when else ""
    yield Figure("confusion", f"Confusion matrices {setting(cohort)}{means}.", figure)
