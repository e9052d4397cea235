"""The figures of `explain`."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from medbench.explaining.contributions import Contributions
from medbench.explaining.curves import Curve
from medbench.explaining.terms import Term, odds_ratios
from medbench.report.blocks import Figure
from medbench.report.figures.style import (
    COLOURS,
    GREY,
    MAX_SERIES,
    list_panel,
    panels,
    series_style,
    short,
)

MAX_LINES, MAX_CURVES, _MAX_LEVELS = 30, 24, 8
# Past this, as under separation, an odds ratio is off the axis.
_WIDEST = 1e3


def odds_ratio_figure(terms: Sequence[Term], outcome: str) -> Figure:
    figure, axes = list_panel([term.name for term in terms])
    ratios = odds_ratios(np.array([[x.coefficients[0], *x.limits[:, 0]] for x in terms]))
    fills = ["white" if term.kind == "reference" else COLOURS[0] for term in terms]
    ends = np.append(ratios[~np.isnan(ratios)], [0.8, 1.25]).clip(1 / _WIDEST, _WIDEST)
    axes.hlines(range(len(terms)), ratios[:, 1], ratios[:, 2], colors=COLOURS[0])
    axes.scatter(ratios[:, 0], range(len(terms)), c=fills, edgecolors=COLOURS[0], s=22, zorder=3)
    axes.axvline(1, color=GREY, linestyle="--", linewidth=1)
    axes.set(xscale="log", xlim=(ends.min() / 1.1, ends.max() * 1.1))
    axes.set_xlabel(f"Odds ratio for '{short(outcome, 30)}'")
    spread = ends.max() / ends.min()
    subs = (1,) if spread > 200 else (1, 2, 5) if spread > 6 else (1, 1.25, 1.5, 2, 3, 4, 6, 8)
    axes.xaxis.set_major_locator(LogLocator(subs=subs))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
    caption = (
        "Odds ratios. A number's is for one unit, so it depends on the unit and is no measure of"
        " importance. An open mark is a reference level."
    )
    return Figure("odds_ratios", caption, figure)


def curves_figure(curves: Sequence[Curve], classes: Sequence[str], against: str) -> Figure:
    shown, count = curves[:MAX_CURVES], min(len(classes), MAX_SERIES)
    legend = classes[:count] if count > 1 else ()
    figure, axes = panels(len(shown), width=2.0, height=1.45, columns=4, legend=legend)
    heights = [x.log_odds for x in shown] + [x.at_gap for x in shown if x.at_gap is not None]
    low, high = min(x.min() for x in heights), max(x.max() for x in heights)
    margin = 0.08 * (high - low) + 0.01
    for index, (panel, curve) in enumerate(zip(axes, shown, strict=True)):
        panel.axhline(0, color=GREY, linewidth=0.6)
        _draw_curve(panel, curve, count)
        panel.set(title=short(curve.name, 32), ylim=(low - margin, high + margin))
        if index % 4 == 0:
            panel.set_ylabel("Log odds")
    caption = (
        f"What each feature adds to the log odds against {against}, on one scale, the largest"
        " first. A curve covers the central 98% of training, and a dotted line is a gap."
    )
    if len(shown) < len(curves):
        caption += f" curves.csv has the other {len(curves) - len(shown):,}."
    return Figure("curves", caption, figure)


def _draw_curve(axes: Axes, curve: Curve, n_classes: int) -> None:
    x, heights = curve.values, curve.log_odds
    if curve.levels:
        kept = np.sort(np.argsort(-np.abs(heights).max(axis=1), kind="stable")[:_MAX_LEVELS])
        x, heights = np.arange(len(kept), dtype=float), heights[kept]
        labels = [short(curve.levels[at], 32 // len(x) if len(x) < 5 else 10) for at in kept]
        tilt = {"rotation": 30, "ha": "right", "fontsize": 7} if len(x) > 4 else {}
        axes.set_xticks(x, labels, minor=False, **tilt)
        axes.set_xlim(-0.5, len(x) - 0.5)
        if len(kept) < len(curve.levels):
            note = f"{len(kept)} of {len(curve.levels)} levels"
            axes.text(1, 1, note, transform=axes.transAxes, ha="right", va="top", color=GREY)
    elif len(x) <= 5:
        axes.set_xticks(x, [f"{value:.4g}" for value in x])
    else:
        axes.locator_params(axis="x", nbins=4)
    for at in range(n_classes):
        look = series_style(at)
        if curve.levels:
            look["linestyle"] = ""
        elif len(x) > 10:
            look["marker"] = ""
        axes.plot(x, heights[:, at], **look)
        if curve.at_gap is not None:
            axes.axhline(curve.at_gap[at], color=look["color"], linestyle=":", linewidth=1)


def contributions_figure(contributions: Contributions) -> Figure:
    sizes, names = contributions.mean_sizes(), contributions.features
    if contributions.interactions is not None:
        sizes = np.append(sizes, np.abs(contributions.interactions).mean())
        names = [*names, "(interactions)"]
    order = np.argsort(-sizes, kind="stable")[:MAX_LINES]
    figure, axes = list_panel([names[at] for at in order])
    axes.barh(range(len(order)), sizes[order], height=0.6, color=COLOURS[0])
    axes.set_xlabel(
        f"Mean size of contribution ({'log odds' if contributions.is_exact else 'score'})"
    )
    caption = "How far each feature moves these patients' scores, up or down, on average."
    if len(order) < len(names):
        caption += f" These are the largest {len(order)} of {len(names):,}."
    return Figure("contributions", caption, figure)
