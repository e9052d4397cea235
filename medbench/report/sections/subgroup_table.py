"""The leading cell in each subgroup and at each site."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.subgroups import MIN_EVENTS, Breakdown, breakdowns
from medbench.report.blocks import Block, Figure, Heading, Interval, Table
from medbench.report.document import section
from medbench.report.wording import metric_name, p_text, shown

_MAX_LEVELS = 30


def _breakdowns(cohort: CohortResult) -> list[Breakdown]:
    parts = breakdowns(cohort, cohort.ranked[0]) if cohort.ranked else []
    return [part for part in parts if len(part.levels) <= _MAX_LEVELS + 2]


@section(60, only="files")
def subgroup_table(cohort: CohortResult) -> Iterator[Block]:
    if not (parts := _breakdowns(cohort)):
        return
    names = list(dict.fromkeys([cohort.metric, "sensitivity", "specificity"]))
    if cohort.ranked[0].has_probabilities and cohort.outcome.positive is not None:
        names.append("oe_ratio")
    rows: list[list[str | Interval]] = [
        [
            f"{part.variable}: {level.name}",
            f"{level.n_patients:,}",
            f"{level.n_events:,}",
            *(shown(name, level.estimate(name)) for name in names),
            p_text(part.p_difference(cohort.metric)) if level is part.levels[0] else "",
        ]
        for part in parts
        for level in part.levels
    ]
    events = "Events" if cohort.outcome.positive is not None else "Outside the commonest class"
    header = ["Level", "Patients", events, *(metric_name(x, capital=True) for x in names), "p"]
    caption = (
        f"With 95% intervals. Each p tests for a difference in {metric_name(cohort.metric)} between"
        f" one variable's levels, unadjusted. A level with under {MIN_EVENTS} events or non-events"
        " has no estimate."
    )
    yield Heading(f"{cohort.ranked[0].label} by subgroup")
    yield Table(header, rows, caption)


@section(61, only="report")
def subgroup_figure(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.forests import subgroup_forest

    parts = _breakdowns(cohort)
    if any(level.is_large_enough for part in parts for level in part.levels):
        leader = cohort.ranked[0]
        yield subgroup_forest(leader.label, cohort.metric, leader.estimate(cohort.metric), parts)
