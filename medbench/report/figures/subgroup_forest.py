"""The forest plot of one cell's subgroups and sites."""

import numpy as np

from medbench.analysis.subgroups import Breakdown
from medbench.report.blocks import Figure
from medbench.report.figures.style import GREY, forest_panel, mark
from medbench.report.wording import metric_name
from medbench.stats.evaluation import Estimate


def subgroup_forest(label: str, metric: str, overall: Estimate, parts: list[Breakdown]) -> Figure:
    levels = [(f"{x.variable}: {y.name}", y.estimate(metric)) for x in parts for y in x.levels]
    value, _, low, high = 100 * np.array([overall, *(estimate for _, estimate in levels)]).T
    figure, axes = forest_panel(["All", *(name for name, _ in levels)], value, low, high)
    mark(axes, value[0])
    by_line = axes.get_yaxis_transform()
    for row in np.flatnonzero(np.isnan(value)).tolist():
        axes.text(0.01, row, "too few events", transform=by_line, va="center", color=GREY)
    name = metric_name(metric, capital=True)
    axes.set_xlabel(f"{name} (%)")
    return Figure("subgroups", f"{name} of {label} in each subgroup, with 95% intervals.", figure)
