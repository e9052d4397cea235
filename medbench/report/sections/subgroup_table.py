"""The leading cell in each subgroup and at each site."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.sites import across_sites
from medbench.analysis.subgroups import MIN_EVENTS, Breakdown, breakdowns
from medbench.core.privacy import RARE
from medbench.report.blocks import Block, Figure, Heading, Interval, Table
from medbench.report.cohort_words import SITE, glossary, level_name, main_cell, model_name, setting
from medbench.report.document import section
from medbench.report.sections.performance import abbreviations, measure_title
from medbench.report.wording import metric_name, natural_order, p_text, shown

_MAX_LEVELS = 30


def _breakdowns(cohort: CohortResult) -> list[Breakdown]:
    parts = breakdowns(cohort, main_cell(cohort)) if cohort.ranked else []
    if parts and cohort.rows.sites is not None and parts[-1].variable == SITE:
        parts[-1].levels.sort(key=lambda x: (x.name == RARE, natural_order(x.name)))
    return [part for part in parts if len(part.levels) <= _MAX_LEVELS + 2]


@section(60, only="files")
def subgroup_table(cohort: CohortResult) -> Iterator[Block]:
    if not (parts := _breakdowns(cohort)):
        return
    cell, words = main_cell(cohort), glossary(cohort)
    names = list(dict.fromkeys([cohort.metric, "sensitivity", "specificity"]))
    if cell.has_probabilities and cohort.outcome.positive is not None:
        names.append("oe_ratio")
    rows: list[list[str | Interval]] = []
    indented = set[int]()
    for part in parts:
        p = p_text(part.p_difference(cohort.metric))
        rows.append([words.with_unit(part.variable), *[""] * (len(names) + 2), p])
        for x in part.levels:
            indented.add(len(rows))
            counts, figures = (
                (f"{x.n_patients:,}", f"{x.n_events:,}"),
                (shown(y, x.estimate(y)) for y in names),
            )
            rows.append([level_name(cohort, part, x), *counts, *figures, ""])
    events = "Events" if cohort.outcome.positive is not None else "Outside the commonest class"
    header = ["Subgroup", "Patients", events, *map(measure_title, names), "p"]
    note = (
        "Values are estimates (95% confidence interval). Each p tests for a difference in"
        f" {metric_name(cohort.metric)} between one variable's levels, unadjusted. A level with"
        f" under {MIN_EVENTS} events or non-events has no estimate.{abbreviations(names)}"
    )
    title = f"Performance of {model_name(cohort, cell)} in each subgroup, {setting(cohort)}."
    yield Heading("Subgroups")
    yield Table(header, rows, note, title=title, indented=indented)


@section(61, only="report")
def subgroup_figure(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.forests import subgroup_forest

    parts = _breakdowns(cohort)
    if parts and parts[-1].variable == SITE and across_sites(cohort, main_cell(cohort)).pooled:
        # The sites have forest plots of their own.
        parts.pop()
    if any(level.is_large_enough for part in parts for level in part.levels):
        yield subgroup_forest(cohort, main_cell(cohort), parts)
