"""For cells that give probabilities: calibration, and the decision curve."""

from collections.abc import Iterator

import numpy as np

from medbench.analysis.cohorts import CohortResult
from medbench.report.blocks import Figure
from medbench.report.figures.style import GREY, MAX_SERIES, panels, series_style
from medbench.stats.curves import GRID, forecasts, net_benefit, reliability


def calibration_and_decision(cohort: CohortResult) -> Iterator[Figure]:
    cells = [cell for cell in cohort.ranked if cell.has_probabilities][:MAX_SERIES]
    if not cells:
        return
    one_class = cohort.rows.positive is not None
    figure, axes = panels(1 + one_class, width=2.4, height=2.4, legend=[x.label for x in cells])
    axes[0].plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for index, cell in enumerate(cells):
        axes[0].plot(*reliability(cell.predictions), **series_style(index))
    axes[0].set(
        xlabel="Predicted probability", ylabel="Observed share", xlim=(0, 1.02), ylim=(0, 1.02)
    )
    if not one_class:
        yield Figure("calibration", "Calibration of the likeliest class's probability.", figure)
        return
    thresholds, outcome = GRID[1:-5], cohort.design.y_true == cohort.rows.positive
    everyone = net_benefit(np.ones(len(outcome)), outcome, thresholds)
    axes[1].plot(thresholds, everyone, color=GREY, linewidth=0.8)
    axes[1].axhline(0, color=GREY, linewidth=0.8)
    for index, cell in enumerate(cells):
        benefit = net_benefit(*forecasts(cell.predictions), thresholds)
        axes[1].plot(thresholds, benefit, **series_style(index), markevery=0.3)
    top = max(float(outcome.mean()), 0.01)
    axes[1].set(
        xlabel="Threshold probability",
        ylabel="Net benefit",
        xlim=(0, 1),
        ylim=(-0.15 * top, 1.05 * top),
    )
    caption = "Calibration, and the decision curve, whose grey lines treat everyone and nobody."
    yield Figure("calibration", caption, figure)
