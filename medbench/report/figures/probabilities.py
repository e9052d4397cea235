"""The calibration plot and the decision curve, for cells that give probabilities."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.report.blocks import Figure
from medbench.report.figures.style import GREY, MAX_SERIES, panels, series_style
from medbench.stats.curves import THRESHOLDS, calibration_curve, forecasts, net_benefit, treat_all

_MAX_BANDS = 3


def calibration_and_decision(cohort: CohortResult) -> Iterator[Figure]:
    cells = [cell for cell in cohort.ranked if cell.has_probabilities][:MAX_SERIES]
    if not cells:
        return
    one_class = cohort.outcome.positive is not None
    rules = {"Treat all": "--", "Treat none": "-"} if one_class else {}
    figure, axes = panels(
        2 if one_class else 1,
        width=2.4,
        height=2.4,
        legend=[cell.label for cell in cells],
        more={
            name: Line2D([], [], color=GREY, lw=0.9, ls=dashes) for name, dashes in rules.items()
        },
    )
    _calibration(axes[0], cells)
    what = f"risks{cohort.by_when}" if one_class else "probabilities of the likeliest class"
    caption = (
        f"Smooth calibration curves of the {what}, with 95% bands for the best cells. The bars are"
        f" the spread of those of {cells[0].label}."
    )
    if one_class:
        _decision_curve(axes[1], cells)
        caption += " On the right is the decision curve."
    yield Figure("calibration", caption, figure)


def _calibration(axes: Axes, cells: list[CellResult]) -> None:
    risks = [forecasts(cell.predictions)[0] for cell in cells]
    top = min(1.0, 0.05 + 1.25 * max(float(np.quantile(risk, 0.99)) for risk in risks))
    counts, edges = np.histogram(risks[0], 30, (0, top))
    axes.stairs(0.15 * top * counts / counts.max(initial=1), edges, fill=True, color="#d5d9df")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for index, cell in enumerate(cells):
        if (curve := calibration_curve(cell.evaluation)) is not None:
            look = series_style(index)
            axes.plot(curve.risk, curve.observed, **look, markevery=0.3)
            if index < _MAX_BANDS:
                axes.fill_between(
                    curve.risk, curve.lo, curve.hi, color=look["color"], alpha=0.13, lw=0
                )
    axes.set(xlabel="Predicted probability", ylabel="Observed share", xlim=(0, top), ylim=(0, top))


def _decision_curve(axes: Axes, cells: list[CellResult]) -> None:
    truth = forecasts(cells[0].predictions)[1]
    prevalence = max(truth.prevalence, 0.01)
    thresholds = THRESHOLDS[max(0.3, min(0.95, 4 * prevalence)) >= THRESHOLDS]
    everyone = treat_all(truth.prevalence, thresholds)
    axes.plot(thresholds, everyone, color=GREY, linestyle="--", linewidth=0.9)
    axes.axhline(0, color=GREY, linewidth=0.9)
    for index, cell in enumerate(cells):
        risk = forecasts(cell.predictions)[0]
        benefit = [net_benefit(risk, truth, threshold).value for threshold in thresholds]
        axes.plot(thresholds, benefit, **series_style(index), markevery=0.3)
    axes.set(
        xlabel="Threshold probability",
        ylabel="Net benefit",
        xlim=(0, thresholds[-1]),
        ylim=(-0.15 * prevalence, 1.05 * prevalence),
    )
