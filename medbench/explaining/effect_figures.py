"""Figures of odds ratios, and of the sizes of contributions."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from medbench.explaining.contributions import Contributions
from medbench.explaining.terms import Term, odds_ratios
from medbench.report.blocks import Figure
from medbench.report.figures.style import COLOURS, GREY, list_panel, short

MAX_LINES = 30
# Past this, as under separation, an odds ratio is off the axis.
_WIDEST = 1e3


def odds_ratio_figure(
    terms: Sequence[Term], outcome: str, steps: Mapping[str, float], ratio: str
) -> Figure:
    """A forest plot of odds or hazard ratios. `steps` gives the units that some of them are for."""
    units = [steps.get(x.feature, 1.0) if x.formula == "x" else 1.0 for x in terms]
    names = [
        x.name if n == 1 else f"{x.name}, per {n:g}" for x, n in zip(terms, units, strict=True)
    ]
    figure, axes = list_panel(names)
    log_odds = np.array([[x.coefficients[0], *x.limits[:, 0]] for x in terms])
    ratios = odds_ratios(log_odds * np.array(units)[:, None])
    fills = ["white" if term.kind == "reference" else COLOURS[0] for term in terms]
    ends = np.append(ratios[~np.isnan(ratios)], [0.8, 1.25]).clip(1 / _WIDEST, _WIDEST)
    axes.hlines(range(len(terms)), ratios[:, 1], ratios[:, 2], colors=COLOURS[0])
    axes.scatter(ratios[:, 0], range(len(terms)), c=fills, edgecolors=COLOURS[0], s=22, zorder=3)
    axes.axvline(1, color=GREY, linestyle="--", linewidth=1)
    axes.set(xscale="log", xlim=(ends.min() / 1.1, ends.max() * 1.1))
    axes.set_xlabel(f"{ratio} for '{short(outcome, 30)}'")
    spread = ends.max() / ends.min()
    subs = (1,) if spread > 200 else (1, 2, 5) if spread > 6 else (1, 1.25, 1.5, 2, 3, 4, 6, 8)
    axes.xaxis.set_major_locator(LogLocator(subs=subs))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
    caption = (
        f"{ratio}s. A number's is for one unit or, after “per”, for about its interquartile range"
        " in training. An open mark is a reference level."
    )
    return Figure("odds_ratios", caption, figure)


def contributions_figure(contributions: Contributions, total: str) -> Figure:
    sizes, names = contributions.mean_sizes(), contributions.features
    if contributions.interactions is not None:
        sizes = np.append(sizes, np.abs(contributions.interactions[contributions.given]).mean())
        names = [*names, "(interactions)"]
    order = np.argsort(-sizes, kind="stable")[:MAX_LINES]
    figure, axes = list_panel([names[at] for at in order])
    axes.barh(range(len(order)), sizes[order], height=0.6, color=COLOURS[0])
    axes.set_xlabel(f"Mean size of contribution ({total})")
    caption = "How far each feature moves these patients' scores, up or down, on average."
    if len(order) < len(names):
        caption += f" These are the largest {len(order)} of {len(names):,}."
    return Figure("contributions", caption, figure)
