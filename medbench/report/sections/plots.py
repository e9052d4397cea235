"""The figures. They are imported late, since a run without a report never loads matplotlib."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.report.blocks import Block, Figure, Heading
from medbench.report.document import section


@section(40, only="report")
def discrimination_plots(cohort: CohortResult) -> Iterator[Block | Figure]:
    from medbench.report.figures import discrimination, forests

    if not cohort.record.error:
        yield Heading("Discrimination")
        yield from forests.forest(cohort)
        yield from discrimination.roc_and_precision(cohort)
        yield from discrimination.confusion_matrices(cohort)


@section(80, only="report")
def about_the_fits(cohort: CohortResult) -> Iterator[Block | Figure]:
    from medbench.report.figures import box_plane, trends

    drawers = (trends.feature_stability, trends.sweeps, trends.convergence, trends.against_time)
    if figures := [figure for draw in drawers for figure in draw(cohort)]:
        yield Heading("The fits")
        yield from figures
    yield from box_plane.hyperboxes(cohort)


@section(20, "closing", only="report")
def critical_difference(analysis: Analysis) -> Iterator[Figure]:
    from medbench.report.figures import forests

    if analysis.across:
        yield from forests.critical_difference(analysis.across)
