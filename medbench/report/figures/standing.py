"""How the cells stand: the forest plot, accuracy against time, and ranks across datasets."""

from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Across
from medbench.analysis.verdicts import chance_level
from medbench.report.blocks import Figure
from medbench.report.figures.style import (
    COLOURS,
    GREY,
    MAX_SERIES,
    forest_panel,
    mark,
    panels,
    series_style,
)
from medbench.report.wording import metric_name

_MAX_LINES = 40


def _of_the_best(shown: int, total: int) -> str:
    return f" The best {shown} of {total} cells are shown." if shown < total else ""


def forest(cohort: CohortResult) -> Iterator[Figure]:
    leaky = [cell for cell in cohort.cells if cell.cell.leaky and not np.isnan(cohort.value(cell))]
    cells = cohort.ranked[:_MAX_LINES] + leaky[:10]
    if not cells:
        return
    value, _, low, high = 100 * np.array([cell.estimate(cohort.metric) for cell in cells]).T
    colours = [GREY if cell.cell.leaky else COLOURS[0] for cell in cells]
    figure, axes = forest_panel([cell.label for cell in cells], value, low, high, colours)
    caption = f"{metric_name(cohort.metric, capital=True)} with 95% intervals."
    if (level := chance_level(cohort, cohort.metric)) is not None:
        mark(axes, 100 * level)
        caption += " The dashed line is chance."
    axes.set_xlabel(f"{metric_name(cohort.metric, capital=True)} (%)")
    yield Figure("forest", caption + _of_the_best(_MAX_LINES, len(cohort.ranked)), figure)


def against_time(cohort: CohortResult) -> Iterator[Figure]:
    if len(cells := cohort.ranked) < 2:
        return
    seconds = np.array([cell.mean("train_seconds") for cell in cells])
    values = 100 * np.array([cohort.value(cell) for cell in cells])
    figure, (axes,) = panels(height=2.0, legend=[x.label for x in cells[:MAX_SERIES]], lines=False)
    axes.plot(seconds[MAX_SERIES:], values[MAX_SERIES:], ".", color=GREY)
    for index in range(min(len(cells), MAX_SERIES)):
        estimate, look = cells[index].estimate(cohort.metric), series_style(index)
        axes.vlines(seconds[index], 100 * estimate.lo, 100 * estimate.hi, look["color"], lw=0.8)
        axes.plot(seconds[index], values[index], **look, markersize=6)
    axes.set_xscale("log")
    axes.set_xlim(seconds.min() / 2.5, seconds.max() * 2.5)
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1, 3) if seconds.max() < 50 * seconds.min() else (1,))
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
    axes.margins(y=0.12)
    axes.set(
        xlabel="Training seconds a split", ylabel=f"{metric_name(cohort.metric, capital=True)} (%)"
    )
    caption = "Performance, with 95% intervals, against the time to reduce, tune and fit."
    if len(cells) > MAX_SERIES:
        caption += " Grey dots are the other cells."
    yield Figure("time", caption, figure)


def critical_difference(across: Across) -> Iterator[Figure]:
    if (test := across.friedman) is None:
        return
    order = np.argsort(test.mean_ranks, kind="stable")[:_MAX_LINES]
    ranks, critical = test.mean_ranks[order], test.critical_difference
    low, high = ranks - critical / 2, ranks + critical / 2
    figure, axes = forest_panel([across.labels[index] for index in order], ranks, low, high)
    axes.axvspan(low[0], high[0], color=COLOURS[0], alpha=0.1, lw=0)
    axes.set_xlabel(f"Mean rank over {len(across.datasets)} datasets (1 is best)")
    caption = (
        f"Critical-difference diagram. Each bar spans Nemenyi's difference ({critical:.2f}),"
        " so two cells differ at the 5% level when their bars do not overlap."
    )
    caption += _of_the_best(len(order), len(across.labels))
    yield Figure("critical_difference", caption, figure)
