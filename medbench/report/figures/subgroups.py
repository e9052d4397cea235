"""The forest plot of one cell's subgroups and sites."""

import numpy as np

from medbench.analysis.subgroups import Breakdown
from medbench.report.blocks import Figure
from medbench.report.figures.style import COLOURS, GREY, list_panel
from medbench.report.wording import metric_name
from medbench.stats.evaluation import Estimate


def subgroup_forest(label: str, metric: str, overall: Estimate, parts: list[Breakdown]) -> Figure:
    levels = [(f"{x.variable}: {y.name}", y.estimate(metric)) for x in parts for y in x.levels]
    figure, axes = list_panel(["All", *(name for name, _ in levels)])
    value, _, low, high = 100 * np.array([overall, *(estimate for _, estimate in levels)]).T
    axes.axvline(value[0], color=GREY, linestyle="--", linewidth=1)
    axes.hlines(range(len(value)), low, high, colors=COLOURS[0])
    axes.plot(value, range(len(value)), "o", color=COLOURS[0])
    for row in np.flatnonzero(np.isnan(value)).tolist():
        axes.text(
            0.01,
            row,
            "too few events",
            transform=axes.get_yaxis_transform(),
            va="center",
            color=GREY,
        )
    name = metric_name(metric, capital=True)
    axes.set_xlabel(f"{name} (%)")
    return Figure("subgroups", f"{name} of {label} in each subgroup, with 95% intervals.", figure)
