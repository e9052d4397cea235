"""Forest plots: of the models, their ranks across datasets, subgroups, sites and importances."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.importance import Importance
from medbench.analysis.runs import Across
from medbench.analysis.sites import AcrossSites
from medbench.analysis.subgroups import Breakdown
from medbench.analysis.verdicts import chance_level
from medbench.core.arrays import Floats
from medbench.report.blocks import Figure
from medbench.report.cohort_words import glossary, level_name, model_name, setting
from medbench.report.figures.style import COLOURS, GREY, forest_panel, mark
from medbench.report.wording import in_words, metric_name, natural_order
from medbench.stats.evaluation import Estimate

_MAX_LINES, _MAX_FEATURES = 40, 20


def _of_the_best(shown: int, total: int) -> str:
    return f" The best {shown} of {total} models are shown." if shown < total else ""


def _alt(axes: Axes, labels: list[str], values: Floats) -> str:
    pairs = [f"{x} {y:.3g}" for x, y in zip(labels, values, strict=True) if not np.isnan(y)]
    return f"Dot plot with intervals. {axes.get_xlabel()}: {in_words(pairs, 12)}."


def forest(cohort: CohortResult) -> Iterator[Figure]:
    leaky = [cell for cell in cohort.cells if cell.cell.leaky and not np.isnan(cohort.value(cell))]
    cells = cohort.ranked[:_MAX_LINES] + leaky[:10]
    if not cells:
        return
    value, _, low, high = 100 * np.array([cell.estimate(cohort.metric) for cell in cells]).T
    colours = [GREY if cell.cell.leaky else COLOURS[0] for cell in cells]
    figure, axes = forest_panel([cell.label for cell in cells], value, low, high, colours)
    caption = f"{metric_name(cohort.metric, capital=True)} of each model {setting(cohort)},"
    caption += " with 95% confidence intervals."
    if (level := chance_level(cohort, cohort.metric)) is not None:
        mark(axes, 100 * level)
        caption += " The dashed line is chance."
    axes.set_xlabel(f"{metric_name(cohort.metric, capital=True)} (%)")
    caption += _of_the_best(_MAX_LINES, len(cohort.ranked))
    yield Figure("forest", caption, figure, alt=_alt(axes, [x.label for x in cells], value))


def critical_difference(across: Across) -> Iterator[Figure]:
    if (test := across.friedman) is None:
        return
    order = np.argsort(test.mean_ranks, kind="stable")[:_MAX_LINES]
    ranks, critical = test.mean_ranks[order], test.critical_difference
    low, high = ranks - critical / 2, ranks + critical / 2
    figure, axes = forest_panel(labels := [across.labels[x] for x in order], ranks, low, high)
    axes.axvspan(low[0], high[0], color=COLOURS[0], alpha=0.1, lw=0)
    axes.set_xlabel(f"Mean rank over {len(across.datasets)} datasets (1 is best)")
    caption = (
        f"Critical-difference diagram. Each bar spans Nemenyi's difference ({critical:.2f}),"
        " so two models differ at the 5% level when their bars do not overlap."
    )
    caption += _of_the_best(len(order), len(across.labels))
    yield Figure("critical_difference", caption, figure, alt=_alt(axes, labels, ranks))


def subgroup_forest(cohort: CohortResult, cell: CellResult, parts: list[Breakdown]) -> Figure:
    metric, words = cohort.metric, glossary(cohort)
    levels = [(x, level) for x in parts for level in x.levels]
    labels = ["All", *(f"{words.name(x.variable)}: {level_name(cohort, x, y)}" for x, y in levels)]
    estimates = [cell.estimate(metric), *(level.estimate(metric) for _, level in levels)]
    value, _, low, high = 100 * np.array(estimates).T
    figure, axes = forest_panel(labels, value, low, high)
    mark(axes, value[0])
    by_line = axes.get_yaxis_transform()
    for row in np.flatnonzero(np.isnan(value)).tolist():
        axes.text(0.01, row, "too few events", transform=by_line, va="center", color=GREY)
    name = metric_name(metric, capital=True)
    axes.set_xlabel(f"{name} (%)")
    caption = (
        f"{name} of {model_name(cohort, cell)} in each subgroup, {setting(cohort)}, with 95%"
        " confidence intervals. The dashed line is that of all the patients."
    )
    return Figure("subgroups", caption, figure, alt=_alt(axes, labels, value))


def site_forest(cohort: CohortResult, summary: AcrossSites, measure: str) -> Figure:
    """Draws one measure at each site, at the average site, and as predicted for a new one."""
    pooled, name = summary.pooled[measure], metric_name(measure, capital=True)
    lines = [(site, x.estimate(measure)) for site, x in summary.sites.items()]
    lines = [(site, x) for site, x in lines if x.lo < x.hi]
    lines.sort(key=lambda line: natural_order(line[0]))
    caption = (
        f"{name} of {model_name(cohort, cohort.main)} at each site, {setting(cohort)}, with"
        f" 95% confidence intervals. I² is {pooled.i2:.0%}."
    )
    if len(lines) > _MAX_LINES:
        caption += f" The first {_MAX_LINES} sites are shown; per_site.csv has the rest."
    lines = lines[:_MAX_LINES]
    n_sites = len(lines)
    lines.append(("Average site", Estimate(pooled.estimate, lo=pooled.lo, hi=pooled.hi)))
    if measure in summary.predicted:
        lines.append(("A new site", Estimate(lo=pooled.new_lo, hi=pooled.new_hi)))
        caption += " The last line is the 95% prediction interval."
    unit, level = (100, 0.5) if measure == "auc" else (1, 1)
    value, _, low, high = unit * np.array([x for _, x in lines]).T
    colours = [COLOURS[line >= n_sites] for line in range(len(lines))]
    figure, axes = forest_panel(labels := [site for site, _ in lines], value, low, high, colours)
    axes.axhline(n_sites - 0.5, color=GREY, linewidth=0.5)
    mark(axes, unit * level)
    axes.set_xlabel(f"{name} (%)" if measure == "auc" else name)
    caption += f" The dashed line is {'chance' if measure == 'auc' else 'the ideal'}."
    return Figure(f"sites_{measure}", caption, figure, alt=_alt(axes, labels, value))


def importance_figure(cohort: CohortResult, importance: Importance) -> Figure:
    names = list(importance.falls)[:_MAX_FEATURES]
    fall, low, high = 100 * np.array([importance.falls[name][:3] for name in names]).T
    figure, axes = forest_panel(labels := [*map(glossary(cohort).name, names)], fall, low, high)
    mark(axes, 0)
    axes.set_xlabel(f"Fall in {metric_name(cohort.metric)} when shuffled (points)")
    caption = (
        f"Permutation importance of the predictors of {model_name(cohort, cohort.refitted)}"
        f" {setting(cohort)}, with 95% confidence intervals."
    )
    if len(names) < len(importance.falls):
        caption += f" These are the first {len(names)}; importance.csv has {len(importance.falls)}."
    return Figure("importance", caption, figure, alt=_alt(axes, labels, fall))
