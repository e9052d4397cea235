"""The leading cell at the average site, and what to expect of it at a new one."""

from collections.abc import Iterator
from math import isnan

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.sites import AcrossSites, across_sites, sites_are_unseen
from medbench.report.blocks import Block, Figure, Heading, Interval, Table
from medbench.report.cohort_words import model_name, setting
from medbench.report.document import section
from medbench.report.sections.performance import measure_title
from medbench.report.wording import ABSENT, percent, shown
from medbench.stats.evaluation import Estimate
from medbench.stats.meta_analysis import MIN_TO_PREDICT, Pooled


def _of_leader(cohort: CohortResult) -> AcrossSites:
    return across_sites(cohort, cohort.ranked[0]) if cohort.ranked else AcrossSites({}, {})


def new_site_range(measure: str, pooled: Pooled, percent_sign: str = "") -> str:
    """Formats the prediction interval, as in "0.84 to 1.21"."""
    if isnan(pooled.new_lo):
        return ABSENT
    limits = pooled.new_lo, pooled.new_hi
    return " to ".join(
        percent(x) + percent_sign if measure == "auc" else f"{x:z.2f}" for x in limits
    )


@section(62, only="files")
def site_table(cohort: CohortResult) -> Iterator[Block]:
    if not (pooled := _of_leader(cohort).pooled):
        return
    rows: list[list[str | Interval]] = [
        [
            measure_title(name),
            str(x.n_sites),
            shown(name, Estimate(x.estimate, lo=x.lo, hi=x.hi)),
            new_site_range(name, x),
            f"{100 * x.i2:.0f}",
        ]
        for name, x in pooled.items()
    ]
    new = "There is no interval for a new site, since the model trained on patients of these sites."
    if sites_are_unseen(cohort):
        new = (
            "Only the 95% prediction interval is for a new site, and it needs"
            f" {MIN_TO_PREDICT} sites or more."
        )
    caption = (
        f"Random-effects summary, with a 95% interval for the average site. {new} I² is the share"
        " of the spread between sites that is beyond chance. Sites with too few patients or events"
        " for an interval are left out."
    )
    title = (
        f"Performance of {model_name(cohort, cohort.ranked[0])} across sites, {setting(cohort)}."
    )
    yield Heading("Sites")
    yield Table(
        ["Measure", "Sites", "Average site", "A new site", "I², %"], rows, caption, title=title
    )


@section(63, only="report")
def site_figures(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.forests import site_forest

    summary = _of_leader(cohort)
    for measure in summary.pooled:
        yield site_forest(cohort, summary, measure)
