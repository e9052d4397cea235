"""The calibration plot and the decision curve, for models that give probabilities."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.report.blocks import Figure
from medbench.report.cohort_words import model_name, setting
from medbench.report.figures.style import GREY, MAX_SERIES, curve_style, panel_over_legend
from medbench.report.wording import in_words, shown
from medbench.stats.curves import THRESHOLDS, calibration_curve, forecasts, net_benefit, treat_all

_MAX_BANDS = 3
_RULES: dict[str, dict[str, Any]] = {
    "Treat all": {"color": GREY, "linestyle": "--", "linewidth": 0.9},
    "Treat none": {"color": GREY, "linewidth": 0.9},
}


def _with_risks(cohort: CohortResult) -> list[CellResult]:
    return [cell for cell in cohort.ranked if cell.has_probabilities][:MAX_SERIES]


def calibration_plot(cohort: CohortResult) -> Iterator[Figure]:
    if not (cells := _with_risks(cohort)):
        return
    figure, axes = panel_over_legend({x.label: curve_style(at) for at, x in enumerate(cells)})
    _calibration(axes, cells)
    what = "" if cohort.outcome.positive is not None else " of the likeliest class's probability"
    caption = (
        f"Smoothed calibration curves{what} {setting(cohort)}, with 95% confidence bands. The"
        f" diagonal is ideal, and the bars show the predictions of {model_name(cohort, cells[0])}."
    )
    slopes = [(x.label, shown("calibration_slope", x.estimate("calibration_slope"))) for x in cells]
    listed = in_words([f"{x.value} for {label}" for label, x in slopes if x.limits], MAX_SERIES)
    alt = "Observed against predicted risk." + f" The calibration slope is {listed}." * bool(listed)
    yield Figure("calibration", caption, figure, alt=alt)


def decision_curve(cohort: CohortResult) -> Iterator[Figure]:
    if not (cells := _with_risks(cohort)) or cohort.outcome.positive is None:
        return
    figure, axes = panel_over_legend(
        {x.label: curve_style(at) for at, x in enumerate(cells)} | _RULES
    )
    _decision_curve(axes, cells)
    caption = (
        f"Decision curves {setting(cohort)}. At a given threshold, the highest curve is the most"
        " useful."
    )
    names = in_words([cell.label for cell in cells], MAX_SERIES)
    alt = f"Net benefit against the threshold for {names}, beside treating all and treating none."
    yield Figure("decision_curve", caption, figure, alt=alt)


def _calibration(axes: Axes, cells: list[CellResult]) -> None:
    risks = [forecasts(cell.predictions)[0] for cell in cells]
    top = min(1.0, 0.05 + 1.25 * max(float(np.quantile(risk, 0.99)) for risk in risks))
    counts, edges = np.histogram(risks[0], 30, (0, top))
    axes.stairs(0.15 * top * counts / counts.max(initial=1), edges, fill=True, color="#d5d9df")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for index, cell in enumerate(cells):
        if (curve := calibration_curve(cell.evaluation)) is not None:
            look = curve_style(index)
            axes.plot(curve.risk, curve.observed, **look)
            if index < _MAX_BANDS:
                axes.fill_between(
                    curve.risk, curve.lo, curve.hi, color=look["color"], alpha=0.13, lw=0
                )
    axes.set(xlabel="Predicted risk", ylabel="Observed risk", xlim=(0, top), ylim=(0, top))


def _decision_curve(axes: Axes, cells: list[CellResult]) -> None:
    truth = forecasts(cells[0].predictions)[1]
    prevalence = max(truth.prevalence, 0.01)
    thresholds = THRESHOLDS[max(0.3, min(0.95, 4 * prevalence)) >= THRESHOLDS]
    everyone = treat_all(truth.prevalence, thresholds)
    axes.plot(thresholds, everyone, **_RULES["Treat all"])
    axes.axhline(0, **_RULES["Treat none"])
    for index, cell in enumerate(cells):
        risk = forecasts(cell.predictions)[0]
        benefit = [net_benefit(risk, truth, threshold).value for threshold in thresholds]
        axes.plot(thresholds, benefit, **curve_style(index))
    axes.set(
        xlabel="Threshold probability",
        ylabel="Net benefit",
        xlim=(0, thresholds[-1]),
        ylim=(-0.15 * prevalence, 1.05 * prevalence),
    )
