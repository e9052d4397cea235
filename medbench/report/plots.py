"""Where each figure goes. Only a run with a report imports this, and with it matplotlib."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.analysis.sites import across_sites
from medbench.analysis.subgroups import SITE
from medbench.core.follow_up import FollowUp
from medbench.report.blocks import Figure, Heading
from medbench.report.cohort_words import row_noun
from medbench.report.document import section
from medbench.report.figures import box_plane, discrimination, forests, probabilities, trends
from medbench.report.figures.flow import flow_figure
from medbench.report.figures.incidence import by_risk_group
from medbench.report.sections.participants import described, flow_ends, left_out
from medbench.report.sections.subgroups import shown_breakdowns
from medbench.report.wording import counted

# This many are as easily compared in their table as in a figure.
_FEW_MODELS = 3


def _under(heading: str, *figures: Figure) -> list[Heading | Figure]:
    return [Heading(heading), *figures] if figures else []


@section(21, "opening", only="report")
def critical_difference(analysis: Analysis) -> Iterator[Figure]:
    if analysis.across:
        yield from forests.critical_difference(analysis.across)


@section(11, only="report", once=True)
def flow(cohort: CohortResult) -> Iterator[Figure]:
    if people := described(cohort):
        start = f"{counted(people.n_read, row_noun(cohort))} in the data"
        yield flow_figure(start, left_out(cohort, people), flow_ends(cohort))


@section(38, only="report")
def forest(cohort: CohortResult) -> Iterator[Figure]:
    if len(cohort.cells) > _FEW_MODELS:
        yield from forests.forest(cohort)


# Each is a section of its own, so that a validation's figure stands beside development's.
section(40, only="report")(discrimination.roc_curves)
section(41, only="report")(probabilities.calibration_plot)
section(42, only="report")(probabilities.decision_curve)


@section(43, only="report")
def risk_groups(cohort: CohortResult) -> Iterator[Figure]:
    if cohort.ranked and isinstance(cohort.outcome, FollowUp):
        yield by_risk_group(cohort, cohort.main, cohort.outcome)


@section(61, only="report")
def subgroups(cohort: CohortResult) -> Iterator[Figure]:
    parts = shown_breakdowns(cohort)
    if parts and parts[-1].variable == SITE and across_sites(cohort, cohort.main).pooled:
        # The sites have forest plots of their own.
        parts.pop()
    if any(level.is_large_enough for part in parts for level in part.levels):
        yield forests.subgroup_forest(cohort, cohort.main, parts)


@section(63, only="report")
def sites(cohort: CohortResult) -> Iterator[Figure]:
    if cohort.ranked:
        summary = across_sites(cohort, cohort.main)
        yield from (forests.site_forest(cohort, summary, measure) for measure in summary.pooled)


@section(75, only="report")
def sweeps(cohort: CohortResult) -> list[Heading | Figure]:
    return _under("Options", *trends.sweeps(cohort))


@section(40, "supplement", only="report")
def errors(cohort: CohortResult) -> list[Heading | Figure]:
    drawers = (discrimination.precision_curves, discrimination.confusion_matrices)
    return _under("More on performance", *(x for draw in drawers for x in draw(cohort)))


@section(55, "supplement", only="report")
def importance(cohort: CohortResult) -> Iterator[Figure]:
    if cohort.importance is not None and cohort.importance.falls:
        yield forests.importance_figure(cohort, cohort.importance)


@section(80, "supplement", only="report")
def about_the_fits(cohort: CohortResult) -> Iterator[Heading | Figure]:
    drawers = (trends.feature_stability, trends.convergence, trends.against_time)
    yield from _under("The fits", *(x for draw in drawers for x in draw(cohort)))
    yield from box_plane.hyperboxes(cohort)
