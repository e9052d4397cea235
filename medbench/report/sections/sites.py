"""The main model across sites: how it transfers, its average, and what to expect at a new site."""

from collections.abc import Iterator
from math import isnan

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.sites import across_sites, sites_are_unseen, transfer
from medbench.report.blocks import Block, Heading, Line, Row, Table
from medbench.report.cohort_words import model_name, named, setting
from medbench.report.document import section
from medbench.report.sections.performance import measure_title
from medbench.report.wording import ABSENT, in_words, metric_name, percent, shown
from medbench.stats.evaluation import Estimate
from medbench.stats.meta_analysis import MIN_TO_PREDICT, Pooled

# With up to this many sites, the verdict says how little they show about another.
_FEW_SITES = 5


def site_lines(cohort: CohortResult) -> Iterator[Line]:
    yield from _transfer(cohort)
    leader = cohort.main
    if predicted := across_sites(cohort, leader).predicted:
        ranges = [f"{metric_name(x)} {_new_site_range(x, y, '%')}" for x, y in predicted.items()]
        kind = "95% prediction interval" + ("s" if len(ranges) > 1 else "")
        text = f"At a new site, expect {named(leader)} to have {in_words(ranges)} ({kind})."
        yield Line("Sites", text)


def _transfer(cohort: CohortResult) -> Iterator[Line]:
    if (result := transfer(cohort)) is None:
        return
    leader, name = named(cohort.main), metric_name(result.measure)

    def at(sites: list[str]) -> str:
        listed = in_words([f"{x} ({name} {percent(result.estimates[x].value)}%)" for x in sites])
        return f"{'site' if len(sites) == 1 else 'sites'} {listed}"

    is_new = sites_are_unseen(cohort)
    if result.reversed:
        fails = "fails to transfer: it " * is_new
        text = f"{leader} {fails}is worse than chance at {at(result.reversed)}."
        yield Line("Sites", text, warns=True)
    if result.failed:
        fails = "fails to transfer to" if is_new else "fails at"
        text = f"{leader} {fails} {at(result.failed)}, though it works elsewhere."
        yield Line("Sites", text, warns=True)
    count = cohort.design.n_folds
    if cohort.design.scheme == "sites" and count <= _FEW_SITES and len(result.estimates) > 1:
        values = sorted(estimate.value for estimate in result.estimates.values())
        text = (
            f"Only {count} sites were tested, which says little about another; at these,"
            f" the {name} of {leader} ran from {percent(values[0])}% to {percent(values[-1])}%."
        )
        yield Line("Sites", text)


def _new_site_range(measure: str, pooled: Pooled, percent_sign: str = "") -> str:
    """Formats the prediction interval, as in "0.84 to 1.21"."""
    limits = pooled.new_lo, pooled.new_hi
    texts = (percent(x) + percent_sign if measure == "auc" else f"{x:z.2f}" for x in limits)
    return ABSENT if isnan(pooled.new_lo) else " to ".join(texts)


@section(62, only="files")
def site_table(cohort: CohortResult) -> Iterator[Block]:
    if not cohort.ranked or not (pooled := across_sites(cohort, cohort.main).pooled):
        return
    rows: list[Row] = []
    for name, x in pooled.items():
        figures = shown(name, Estimate(x.estimate, lo=x.lo, hi=x.hi)), _new_site_range(name, x)
        rows.append([measure_title(name), str(x.n_sites), *figures, f"{100 * x.i2:.0f}"])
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
    header = ["Measure", "Sites", "Average site", "A new site", "I², %"]
    who = model_name(cohort, cohort.main)
    yield Heading("Sites")
    yield Table(
        header, rows, caption, title=f"Performance of {who} across sites, {setting(cohort)}."
    )
