"""What the leading cell's metric loses without each feature."""

import numpy as np

from medbench.analysis.importance import Importance
from medbench.report.blocks import Figure
from medbench.report.figures.style import forest_panel, mark
from medbench.report.wording import metric_name

_MAX_LINES = 20


def importance_figure(importance: Importance, metric: str) -> Figure:
    names = list(importance.falls)[:_MAX_LINES]
    fall, low, high = 100 * np.array([importance.falls[name][:3] for name in names]).T
    figure, axes = forest_panel(names, fall, low, high)
    mark(axes, 0)
    axes.set_xlabel(f"Fall in {metric_name(metric)} when shuffled (points)")
    caption = "Permutation importance on held-out rows, with 95% intervals."
    if len(names) < len(importance.falls):
        caption += f" These are the first {len(names)}; importance.csv has {len(importance.falls)}."
    return Figure("importance", caption, figure)
