"""Plots of results against a swept option, the share of labels, iteration, split and time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Floats
from medbench.core.options import Options
from medbench.report.blocks import Figure
from medbench.report.cohort_words import glossary, setting
from medbench.report.figures.style import (
    COLOURS,
    GREY,
    MAX_SERIES,
    curve_style,
    list_panel,
    panel_over_legend,
    series_style,
    short,
)
from medbench.report.result_tables import selections
from medbench.report.wording import metric_name
from medbench.spec.entries import options_text

_LABELS = "share of labels (%)"
_MAX_FIGURES = 4


def _settings(result: CellResult, several_shares: bool) -> Options:
    reducer = result.cell.reducer
    shares: Options = {_LABELS: round(100 * result.cell.labelled, 6)} if several_shares else {}
    swept = {f"{reducer.series} {key}": value for key, value in reducer.swept.items()}
    return shares | swept | result.cell.model.swept


def sweeps(cohort: CohortResult) -> Iterator[Figure]:
    several_shares = len(cohort.cv.labelled) > 1
    varied = {key: None for cell in cohort.cells for key in _settings(cell, several_shares)}
    for number, option in enumerate(list(varied)[:_MAX_FIGURES], start=1):
        lines: dict[str, dict[Any, float]] = {}
        for result in cohort.ranked:
            if option in (settings := _settings(result, several_shares)):
                value, cell = settings.pop(option), result.cell
                name = f"{cell.reducer.series} + {cell.model.series}".removeprefix("none + ")
                name += f" ({options_text(settings)})" if settings else ""
                key = value if type(value) in (int, float) else str(value)
                lines.setdefault(name, {})[key] = 100 * cohort.value(result)
        if lines:
            name = "labels" if option == _LABELS else f"sweep{number}"
            yield _sweep(name, option, lines, cohort)


def _sweep(
    name: str, option: str, lines: dict[str, dict[Any, float]], cohort: CohortResult
) -> Figure:
    n_lines, lines = len(lines), dict(list(lines.items())[:MAX_SERIES])
    seen = {value for line in lines.values() for value in line}
    numeric = not any(isinstance(value, str) for value in seen)
    values = sorted(seen, key=None if numeric else str)
    index_of = {value: value if numeric else index for index, value in enumerate(values)}
    figure, axes = panel_over_legend({x: series_style(at) for at, x in enumerate(lines)})
    for index, line in enumerate(lines.values()):
        xs = [value for value in values if value in line]
        axes.plot([index_of[x] for x in xs], [line[x] for x in xs], **series_style(index))
    geometric = numeric and values[0] > 0 and values[len(values) // 2] < values[-1] / 4
    if geometric:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    if geometric or not numeric or len(values) <= 6:
        ticks = values[:: len(values) // 7 + 1]
        axes.set_xticks(
            [index_of[x] for x in ticks],
            [f"{x:g}" if numeric else short(str(x), 10) for x in ticks],
        )
    what = metric_name(cohort.metric, capital=True)
    axes.set(xlabel=short(option), ylabel=f"{what} (%)")
    caption = f"{what} by {option}, {setting(cohort)}."
    if len(lines) < n_lines:
        caption += f" The best {len(lines)} of {n_lines} lines are shown."
    if option != _LABELS:
        caption += " Picking the best value from this plot is optimistic; nested tuning is not."
    return Figure(name, caption, figure)


def _mean_curve(cell: CellResult) -> Floats | None:
    """The mean convergence curve over the splits. A fit that stopped early keeps its last value."""
    curves = [fit.curve for fit in cell.fits if fit.curve is not None and len(fit.curve)]
    if not curves:
        return None
    length = max(map(len, curves))
    mean: Floats = np.mean([np.pad(x, (0, length - len(x)), mode="edge") for x in curves], axis=0)
    return mean


def convergence(cohort: CohortResult) -> Iterator[Figure]:
    curves = [(x.label, curve) for x in cohort.ranked if (curve := _mean_curve(x)) is not None]
    if not (curves := curves[:MAX_SERIES]):
        return
    figure, axes = panel_over_legend({x: curve_style(at) for at, (x, _) in enumerate(curves)}, 2.0)
    for index, (_, curve) in enumerate(curves):
        axes.plot(np.arange(1, len(curve) + 1), curve, **curve_style(index))
    axes.set(xlabel="Iteration", ylabel="Error", ylim=(0, None))
    means = ": means over splits" if cohort.design.n_splits > 1 else ""
    yield Figure(
        "convergence", f"The error that each method minimises {setting(cohort)}{means}.", figure
    )


def feature_stability(cohort: CohortResult) -> Iterator[Figure]:
    for number, (result, model) in enumerate(list(selections(cohort))[:_MAX_FIGURES], start=1):
        shares = dict(list(result.selected.items())[:15])
        figure, axes = list_panel([*map(glossary(cohort).name, shares)], width=2.4)
        axes.barh(range(len(shares)), [100 * x for x in shares.values()], 0.65, color=COLOURS[0])
        title = result.label if model else cohort.label(result.cell.reducer.label, result.cell)
        axes.set(xlabel="Splits that selected it (%)", xlim=(0, 100), title=short(title, 32))
        caption = (
            f"The predictors that {title} chose most often {setting(cohort)}, of"
            f" {len(result.selected):,} ever chosen."
        )
        yield Figure(f"features{number}", caption, figure)


def against_time(cohort: CohortResult) -> Iterator[Figure]:
    if len(cells := cohort.ranked) < 2:
        return
    seconds = np.array([cell.mean("train_seconds") for cell in cells])
    values = 100 * np.array([cohort.value(cell) for cell in cells])
    looks = {
        x.label: series_style(at) | {"linestyle": ""} for at, x in enumerate(cells[:MAX_SERIES])
    }
    figure, axes = panel_over_legend(looks, 2.0)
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
    caption = (
        f"Performance {setting(cohort)}, with 95% confidence intervals, against the time to reduce,"
        " tune and fit."
    )
    if len(cells) > MAX_SERIES:
        caption += " Grey dots are the other models."
    yield Figure("time", caption, figure)
