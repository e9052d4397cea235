"""How the cells stand: the forest plot, accuracy against time, and ranks across datasets."""

from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from medbench.report.analysis import Ranking, TrialResult
from medbench.report.cells import TIMES
from medbench.report.figures.style import (
    COLOURS,
    GREY,
    MOST_SERIES,
    Drawing,
    list_panel,
    panels,
    series_style,
)
from medbench.report.verdict import chance_level
from medbench.report.wording import metric_name

_MOST_LINES = 40


def _of_the_best(shown: int, total: int) -> str:
    return f" The best {shown} of {total} cells are shown." * (shown < total)


def forest(trial: TrialResult) -> Iterator[Drawing]:
    leaky = [cell for cell in trial.cells if cell.cell.leaky and not np.isnan(trial.merit(cell))]
    cells = trial.ranked[:_MOST_LINES] + leaky[:10]
    if not cells:
        return
    figure, axes = list_panel([cell.label for cell in cells])
    value, _, low, high = 100 * np.array([cell.estimate(trial.metric) for cell in cells]).T
    colours = [GREY if cell.cell.leaky else COLOURS[0] for cell in cells]
    axes.hlines(range(len(cells)), low, high, colors=colours)
    axes.scatter(value, range(len(cells)), c=colours, s=22, zorder=3)
    caption = f"{metric_name(trial.metric, capital=True)} with 95% intervals."
    if (level := chance_level(trial, trial.metric)) is not None:
        axes.axvline(100 * level, color=GREY, linestyle="--", linewidth=1)
        caption += " The dashed line is the majority baseline."
    axes.set_xlabel(f"{metric_name(trial.metric, capital=True)} (%)")
    yield Drawing("forest", caption + _of_the_best(_MOST_LINES, len(trial.ranked)), figure)


def against_time(trial: TrialResult) -> Iterator[Drawing]:
    if len(cells := trial.ranked) < 2:
        return
    seconds = np.array([sum(cell.mean(time) for time in TIMES) for cell in cells])
    merits = 100 * np.array([trial.merit(cell) for cell in cells])
    figure, (axes,) = panels(height=2.0, legend=[x.label for x in cells[:MOST_SERIES]], lines=False)
    axes.plot(seconds[MOST_SERIES:], merits[MOST_SERIES:], ".", color=GREY)
    for place in range(min(len(cells), MOST_SERIES)):
        estimate, look = cells[place].estimate(trial.metric), series_style(place)
        axes.vlines(seconds[place], 100 * estimate.lo, 100 * estimate.hi, look["color"], lw=0.8)
        axes.plot(seconds[place], merits[place], **look, markersize=6)
    axes.set_xscale("log")
    axes.set_xlim(seconds.min() / 2.5, seconds.max() * 2.5)
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1, 3) if seconds.max() < 50 * seconds.min() else (1,))
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
    axes.margins(y=0.12)
    axes.set(xlabel="Seconds a split", ylabel=f"{metric_name(trial.metric, capital=True)} (%)")
    caption = "Performance, with 95% intervals, against the time to reduce, tune, fit and predict."
    yield Drawing(
        "time", caption + " Grey dots are the other cells." * (len(cells) > MOST_SERIES), figure
    )


def critical_difference(ranking: Ranking) -> Drawing:
    order = np.argsort(ranking.test.mean_ranks, kind="stable")[:_MOST_LINES]
    ranks, reach = ranking.test.mean_ranks[order], ranking.test.critical_difference
    figure, axes = list_panel([ranking.labels[place] for place in order])
    axes.scatter(ranks, range(len(ranks)), color=COLOURS[0], s=22, zorder=3)
    axes.hlines(range(len(ranks)), ranks - reach / 2, ranks + reach / 2, colors=COLOURS[0])
    axes.axvspan(ranks[0] - reach / 2, ranks[0] + reach / 2, color=COLOURS[0], alpha=0.1, lw=0)
    axes.set_xlabel(f"Mean rank over {ranking.n_datasets} datasets (1 is best)")
    caption = (
        f"Critical-difference diagram. Each bar spans Nemenyi's difference ({reach:.2f}),"
        " so two cells differ at the 5% level when their bars do not overlap."
    )
    return Drawing(
        "critical_difference", caption + _of_the_best(len(order), len(ranking.labels)), figure
    )
