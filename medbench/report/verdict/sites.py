"""The verdict's lines on how the leader transfers from site to site."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.sites import across_sites, transfer
from medbench.report.blocks import Line
from medbench.report.sections.sites import new_site_range
from medbench.report.wording import in_words, metric_name, percent

# With up to this many sites, the verdict says how little they show about another.
_FEW_SITES = 5


def by_site(cohort: CohortResult) -> Iterator[Line]:
    yield from _transfer(cohort)
    leader = cohort.ranked[0]
    if predicted := across_sites(cohort, leader).predicted:
        ranges = [f"{metric_name(x)} {new_site_range(x, y, '%')}" for x, y in predicted.items()]
        kind = "95% prediction interval" + ("s" if len(ranges) > 1 else "")
        text = f"At a new site, expect {leader.label} to have {in_words(ranges)} ({kind})."
        yield Line("Sites", text)


def _transfer(cohort: CohortResult) -> Iterator[Line]:
    if (result := transfer(cohort)) is None:
        return
    leader, name = cohort.ranked[0].label, metric_name(result.measure)

    def at(sites: list[str]) -> str:
        listed = in_words([f"{x} ({name} {percent(result.estimates[x].value)}%)" for x in sites])
        return f"{'site' if len(sites) == 1 else 'sites'} {listed}"

    if result.reversed:
        text = f"{leader} fails to transfer: it is worse than chance at {at(result.reversed)}."
        yield Line("Sites", text, warns=True)
    if result.failed:
        text = f"{leader} fails to transfer to {at(result.failed)}, though it works elsewhere."
        yield Line("Sites", text, warns=True)
    if (count := cohort.design.n_folds) <= _FEW_SITES and len(result.estimates) > 1:
        values = sorted(estimate.value for estimate in result.estimates.values())
        text = (
            f"Only {count} sites were tested, which says little about another; at these,"
            f" the {name} of {leader} ran from {percent(values[0])}% to {percent(values[-1])}%."
        )
        yield Line("Sites", text)
