"""The tables that set models against the reference, the leader, and treating everyone."""

from collections.abc import Iterator

import numpy as np

from medbench.analysis.added_value import added_sets, added_value, clinical_threshold
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.contests import Contest
from medbench.report.blocks import Block, Heading, Interval, Paragraph, Table
from medbench.report.cohort_words import setting
from medbench.report.document import section
from medbench.report.sections.added_value import added_value_finding
from medbench.report.sections.performance import MAX_CELLS, abbreviations
from medbench.report.wording import ABSENT, metric_name, p_text, shown, with_interval
from medbench.stats.curves import net_benefit_estimate, treat_all

_MAX_COMPARISONS = 20
_USUAL_THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)


@section(48, only="files")
def against_the_reference(cohort: CohortResult) -> Iterator[Block]:
    for contest in (x for x in cohort.contests if x.with_reference):
        yield from _added_value(cohort, contest)


def _added_value(cohort: CohortResult, contest: Contest) -> Iterator[Block]:
    values = added_value(cohort, contest)[:_MAX_COMPARISONS]
    reference = values[0].contrast.b
    header = ["Model", "AUC, points", "Brier score", "Net benefit, per 100", "Adjusted p"]
    rows: list[list[str | Interval]] = [
        [
            x.contrast.a.label,
            with_interval(x.auc),
            shown("brier", x.brier) if x.brier else ABSENT,
            with_interval(x.net_benefit) if x.net_benefit else ABSENT,
            p_text(x.contrast.p_adjusted),
        ]
        for x in values
    ]
    note = "Values are each model less the reference (95% confidence interval)."
    note += f" The p-value is for {metric_name(contest.measure)}."
    if any(x.net_benefit for x in values):
        note += f" Net benefit is at a risk of {clinical_threshold(cohort):.1%}{cohort.by_when}."
    elif not reference.has_probabilities:
        note += " The reference gives no risks; `calibrate: true` would give it some."
    sets = added_sets(cohort, contest)[:_MAX_COMPARISONS]
    is_tested = any(x.test.p is not None for x in sets)
    yield Heading("Added value" if is_tested else "Against the reference")
    if sets and cohort.internal is None:
        yield Paragraph(" ".join(added_value_finding(cohort, x) for x in sets))
    title = f"Change in performance from the reference, {reference.label}, {setting(cohort)}."
    yield Table(header, rows, note + abbreviations(["auc"]), title=title)


@section(22, "supplement", only="files")
def nearest_rivals(cohort: CohortResult) -> Iterator[Block]:
    for contest in (x for x in cohort.contests if not x.with_reference and x.with_leader):
        contrasts = contest.with_leader[:_MAX_COMPARISONS]
        rows: list[list[str | Interval]] = [
            [x.b.label, with_interval(x.comparison), p_text(x.comparison.p), p_text(x.p_adjusted)]
            for x in contrasts
        ]
        name, test = metric_name(contest.measure), contrasts[0].comparison.test
        yield Heading("More on performance")
        yield Table(
            ["Model", "Points behind", "p", "Adjusted p"],
            rows,
            f"Differences in {name} (95% confidence interval), by the {test} test.",
            title=f"The nearest rivals of {contest.leader.label} {setting(cohort)}.",
        )


@section(24, "supplement", only="files")
def net_benefit(cohort: CohortResult) -> Iterator[Block]:
    cells = [cell for cell in cohort.ranked if cell.has_probabilities][:MAX_CELLS]
    if not cells or cohort.outcome.positive is None or not cohort.is_whole_study:
        return
    main = clinical_threshold(cohort)
    main = round(main, 2) if main == cohort.prevalence else main
    nearest = sorted(set(_USUAL_THRESHOLDS) - {main}, key=lambda x: abs(x - main) / (x + main))[:3]
    thresholds = sorted(x for x in {main, *nearest} if 0 < x < 1)
    rows: list[list[str | Interval]] = [
        [cell.label, *(with_interval(net_benefit_estimate(cell.evaluation, x)) for x in thresholds)]
        for cell in cells
    ]
    everyone = treat_all(cohort.prevalence, np.array(thresholds))
    rows.append(["Treat all", *(f"{100 * benefit:z.1f}" for benefit in everyone)])
    yield Heading("More on performance")
    yield Table(
        ["Treating from a risk of", *(f"{100 * x:.4g}%" for x in thresholds)],
        rows,
        "True positives per 100 patients, less the weighted false ones (95% confidence interval).",
        title=f"Net benefit {setting(cohort)}.",
    )
