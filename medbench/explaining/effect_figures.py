"""Figures of odds ratios, and of the sizes of contributions."""

import numpy as np
from matplotlib.ticker import LogLocator, NullLocator

from medbench.core.glossary import Glossary
from medbench.explaining.additive import Linear
from medbench.explaining.contributions import Contributions
from medbench.explaining.equation_tables import ratios, subject
from medbench.explaining.terms import odds_ratios
from medbench.report.blocks import Figure
from medbench.report.figures.style import COLOURS, GREY, list_panel

MAX_LINES = 30
# Past this, as under separation, an odds ratio is off the axis.
_WIDEST = 1e3


def ratio_figure(linear: Linear) -> Figure | None:
    """A forest plot on a log scale, from the largest ratio down. Several classes have none."""
    if len(linear.targets) > 1 or not (found := ratios(linear)):
        return None
    largest = sorted(found, key=lambda x: -abs(x.logs[0, 0]))[:MAX_LINES]
    largest.sort(key=lambda x: -x.logs[0, 0])
    caption = f"{subject(linear, 0)}, from the largest to the smallest."
    if any(not np.isnan(x.logs[1, 0]) for x in largest):
        caption += " Lines are 95% intervals."
    if len(largest) < len(found):
        caption += f" These are the {len(largest)} furthest from 1."
    names = [f"{x.name}, {x.comparison}" for x in largest]
    # Each line has a ratio, its low end and its high end.
    values = odds_ratios(np.array([x.logs[:, 0] for x in largest]))
    figure, axes = list_panel(names, 2.2)
    ends = np.append(values[~np.isnan(values)], [0.8, 1.25]).clip(1 / _WIDEST, _WIDEST)
    axes.hlines(range(len(names)), values[:, 1], values[:, 2], colors=COLOURS[0])
    axes.scatter(values[:, 0], range(len(names)), color=COLOURS[0], s=22, zorder=3)
    axes.axvline(1, color=GREY, linestyle="--", linewidth=1)
    axes.set(
        xscale="log", xlim=(ends.min() / 1.1, ends.max() * 1.1), xlabel=linear.about.ratio_name
    )
    spread = ends.max() / ends.min()
    subs = (1,) if spread > 200 else (1, 2, 5) if spread > 6 else (1, 1.5, 2, 3, 4, 6, 8)
    axes.xaxis.set_major_locator(LogLocator(subs=subs))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    return Figure("odds_ratios", caption, figure)


def contributions_figure(contributions: Contributions, total: str, glossary: Glossary) -> Figure:
    sizes = np.nanmean(np.abs(contributions.parts), axis=(0, 1))
    names = [glossary.name(x) for x in contributions.features]
    names += ["Predictors in combination"] * contributions.interacts
    order = np.argsort(-sizes, kind="stable")[:MAX_LINES]
    figure, axes = list_panel([names[at] for at in order], 2.6)
    axes.barh(range(len(order)), sizes[order], height=0.6, color=COLOURS[0])
    axes.set_xlabel(f"Mean size of contribution ({total})")
    caption = "How far each predictor moves these patients' scores, up or down, on average."
    if len(order) < len(names):
        caption += f" These are the largest {len(order)} of {len(names):,}."
    return Figure("contributions", caption, figure)
