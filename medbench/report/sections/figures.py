"""The figures. They are imported late, since a run without a report never loads matplotlib."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.report.blocks import Block, Figure, Heading
from medbench.report.document import section


@section(40, only="report")
def discrimination(cohort: CohortResult) -> Iterator[Block | Figure]:
    from medbench.report.figures import errors, standing

    if not cohort.record.error:
        yield Heading("Discrimination")
        yield from standing.forest(cohort)
        yield from errors.roc_and_precision(cohort)
        yield from errors.confusion_matrices(cohort)


@section(80, only="report")
def about_the_fits(cohort: CohortResult) -> Iterator[Block | Figure]:
    from medbench.report.figures import boxes, standing, trends

    drawers = (trends.feature_stability, trends.sweeps, trends.convergence, standing.against_time)
    if figures := [figure for draw in drawers for figure in draw(cohort)]:
        yield Heading("The fits")
        yield from figures
    yield from boxes.hyperboxes(cohort)


@section(20, "closing", only="report")
def critical_difference(analysis: Analysis) -> Iterator[Figure]:
    from medbench.report.figures import standing

    if analysis.across:
        yield from standing.critical_difference(analysis.across)
