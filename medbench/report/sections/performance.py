"""The sections on predictive values, calibration, net benefit and added value."""

from collections.abc import Iterator

import numpy as np

from medbench.analysis.added_value import added_sets, added_value, clinical_threshold
from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.contests import Contest
from medbench.report.blocks import Block, Figure, Heading, Interval, Paragraph, Table
from medbench.report.document import section
from medbench.report.sections.added_value import added_value_finding
from medbench.report.wording import ABSENT, metric_name, p_text, shown, with_interval
from medbench.stats.curves import net_benefit_estimate, treat_all
from medbench.stats.measures import MEASURES

_MAX_CELLS, _MAX_COMPARISONS = 8, 20
_USUAL_THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)


def measures_table(cells: list[CellResult], table: str, caption: str) -> Iterator[Table]:
    names = [x for x, measure in MEASURES.items() if measure.table == table]
    cells = cells[:_MAX_CELLS]
    columns = {name: [shown(name, cell.estimate(name)) for cell in cells] for name in names}
    if columns := {x: y for x, y in columns.items() if any(z.value != ABSENT for z in y)}:
        header = ["Cell", *(metric_name(name, capital=True) for name in columns)]
        rows = zip([cell.label for cell in cells], *columns.values(), strict=True)
        yield Table(header, list(rows), caption)


@section(22, only="files")
def predictive_values(cohort: CohortResult) -> Iterator[Block]:
    if not cohort.record.error and cohort.outcome.positive is not None:
        caption = "Predictive values (%), which hold at this prevalence, and likelihood ratios."
        yield from measures_table(cohort.ranked, "decisions", caption)


@section(44, only="files")
def calibration(cohort: CohortResult) -> Iterator[Block]:
    if cells := [cell for cell in cohort.ranked if cell.has_probabilities]:
        caption = "With 95% intervals. Lower scores and losses are better."
        if cohort.outcome.positive is not None:
            caption += " Calibrated risks have a slope of 1, an intercept of 0 and an O:E of 1."
        if cohort.outcome.positive is not None and any(cell.has_forced_mean for cell in cells):
            caption += (
                " In cross-validation, fitting itself puts the last two near those values, so they"
                " are no evidence of calibration: that takes other patients."
            )
        if by_when := cohort.by_when:
            caption += f" The risks are of the event{by_when}."
        yield Heading("Calibration")
        yield from measures_table(cells, "calibration", caption)


@section(45, only="report")
def calibration_figure(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.probabilities import calibration_and_decision

    return calibration_and_decision(cohort)


@section(46, only="files")
def decision_curve(cohort: CohortResult) -> Iterator[Block]:
    cells = [cell for cell in cohort.ranked if cell.has_probabilities][:_MAX_CELLS]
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
    caption = "Net benefit: true positives per 100 patients, less the weighted false ones"
    caption += f", for the event{cohort.by_when}." if cohort.by_when else "."
    yield Table(
        ["Treating from a risk of", *(f"{100 * x:.4g}%" for x in thresholds)], rows, caption
    )


@section(48, only="files")
def comparisons(cohort: CohortResult) -> Iterator[Block]:
    for contest in cohort.contests:
        if contest.with_reference:
            yield from _added_value(cohort, contest)
        elif contest.with_leader:
            yield from _rivals(contest)


def _added_value(cohort: CohortResult, contest: Contest) -> Iterator[Block]:
    values = added_value(cohort, contest)[:_MAX_COMPARISONS]
    reference = values[0].contrast.b
    header = ["Cell", "AUC (points)", "Brier score", "Net benefit (per 100)", "Adjusted p"]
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
    caption = "Each cell less the reference, with 95% intervals."
    caption += f" The p-value is for {metric_name(contest.measure)}."
    if any(x.net_benefit for x in values):
        caption += f" Net benefit is at a risk of {clinical_threshold(cohort):.1%}{cohort.by_when}."
    elif not reference.has_probabilities:
        caption += " The reference gives no risks; `calibrate: true` would give it some."
    sets = added_sets(cohort, contest)[:_MAX_COMPARISONS]
    title = "Added value over" if any(x.test.p is not None for x in sets) else "Comparison with"
    yield Heading(f"{title} {reference.label}")
    yield Table(header, rows, caption)
    if sets:
        yield Paragraph(" ".join(added_value_finding(cohort, x) for x in sets))


def _rivals(contest: Contest) -> Iterator[Block]:
    contrasts = contest.with_leader[:_MAX_COMPARISONS]
    rows: list[list[str | Interval]] = [
        [x.b.label, with_interval(x.comparison), p_text(x.comparison.p), p_text(x.p_adjusted)]
        for x in contrasts
    ]
    name, test = metric_name(contest.measure, capital=True), contrasts[0].comparison.test
    yield Heading(f"The nearest rivals of {contest.leader.label}")
    yield Table(["Cell", "Points behind", "p", "Adjusted p"], rows, f"{name}, by the {test} test.")
