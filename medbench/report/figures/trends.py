"""How results move: with a swept option, the share of labels, the iteration and the split."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.ticker import NullLocator

from medbench.core.arrays import Floats
from medbench.report.analysis import TrialResult
from medbench.report.cells import CellResult
from medbench.report.figures.style import (
    COLOURS,
    MOST_SERIES,
    Drawing,
    list_panel,
    panels,
    series_style,
    short,
)
from medbench.report.tables import selections
from medbench.report.wording import metric_name
from medbench.spec.entries import options_text

_LABELS = "share of labels (%)"
_MOST_FIGURES = 4


def _settings(result: CellResult, several_shares: bool) -> dict[str, Any]:
    shares = {_LABELS: round(100 * result.cell.labelled, 6)} if several_shares else {}
    return shares | result.cell.swept


def sweeps(trial: TrialResult) -> Iterator[Drawing]:
    several_shares = len(trial.trial.cv["labelled"]) > 1
    varied = {key: None for cell in trial.cells for key in _settings(cell, several_shares)}
    for number, option in enumerate(list(varied)[:_MOST_FIGURES], start=1):
        lines: dict[str, dict[Any, float]] = {}
        for result in trial.ranked:
            if option in (settings := _settings(result, several_shares)):
                value, cell = settings.pop(option), result.cell
                name = f"{cell.reducer_series} + {cell.model_series}".removeprefix("none + ")
                name += f" ({options_text(settings)})" if settings else ""
                key = value if type(value) in (int, float) else str(value)
                lines.setdefault(name, {})[key] = 100 * trial.merit(result)
        if lines:
            name = "labels" if option == _LABELS else f"sweep{number}"
            yield _sweep(name, option, dict(list(lines.items())[:MOST_SERIES]), trial.metric)


def _sweep(name: str, option: str, lines: dict[str, dict[Any, float]], metric: str) -> Drawing:
    found = {value for line in lines.values() for value in line}
    numeric = not any(isinstance(value, str) for value in found)
    values = sorted(found, key=None if numeric else str)
    place_of = {value: value if numeric else place for place, value in enumerate(values)}
    figure, (axes,) = panels(legend=list(lines))
    for place, line in enumerate(lines.values()):
        own = [value for value in values if value in line]
        axes.plot([place_of[x] for x in own], [line[x] for x in own], **series_style(place))
    geometric = numeric and values[0] > 0 and values[len(values) // 2] < values[-1] / 4
    if geometric:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    if geometric or not numeric or len(values) <= 6:
        ticks = values[:: len(values) // 7 + 1]
        axes.set_xticks(
            [place_of[x] for x in ticks],
            [f"{x:g}" if numeric else short(str(x), 10) for x in ticks],
        )
    what = metric_name(metric, capital=True)
    axes.set(xlabel=short(option), ylabel=f"{what} (%)")
    warning = " Picking the best value from this plot is optimistic; nested tuning is not."
    return Drawing(name, f"{what} by {option}." + warning * (option != _LABELS), figure)


def mean_curve(cell: CellResult, artifact: str = "curve") -> Floats | None:
    """Over the splits. A fit that stopped early keeps its last value."""
    curves = [x for outcome in cell.outcomes if len(x := outcome.artifacts.get(artifact, ()))]
    if not curves:
        return None
    length = max(map(len, curves))
    mean: Floats = np.mean([np.pad(x, (0, length - len(x)), mode="edge") for x in curves], axis=0)
    return mean


def convergence(trial: TrialResult) -> Iterator[Drawing]:
    found = [(x.label, curve) for x in trial.ranked if (curve := mean_curve(x)) is not None]
    if not (found := found[:MOST_SERIES]):
        return
    figure, (axes,) = panels(height=2.0, legend=[label for label, _ in found])
    for place, (_, curve) in enumerate(found):
        axes.plot(np.arange(1, len(curve) + 1), curve, **series_style(place), markevery=0.3)
    axes.set(xlabel="Iteration", ylabel="Error", ylim=(0, None))
    yield Drawing("convergence", "The error that each method minimises: means over splits.", figure)


def feature_stability(trial: TrialResult) -> Iterator[Drawing]:
    for number, (result, model) in enumerate(list(selections(trial))[:_MOST_FIGURES], start=1):
        shares = dict(list(result.selected.items())[:15])
        figure, axes = list_panel(list(shares), width=2.4)
        axes.barh(range(len(shares)), [100 * x for x in shares.values()], 0.65, color=COLOURS[0])
        title = result.label if model else result.cell.reducer + " (leaky)" * result.cell.leaky
        axes.set(xlabel="Splits that selected it (%)", xlim=(0, 100), title=short(title, 32))
        caption = (
            f"The features that {title} chose most often, of {len(result.selected):,} ever chosen."
        )
        yield Drawing(f"features{number}", caption, figure)
