"""The figures. They are imported late, since a run without a report never loads matplotlib."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.report.blocks import Block, Figure, Heading
from medbench.report.document import section

# This many are as easily compared in their table as in a figure.
_FEW_MODELS = 3


@section(38, only="report")
def forest(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures import forests

    if len(cohort.cells) > _FEW_MODELS:
        yield from forests.forest(cohort)


@section(40, only="report")
def roc(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.discrimination import roc_curves

    return roc_curves(cohort)


@section(41, only="report")
def calibration(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.probabilities import calibration_plot

    return calibration_plot(cohort)


@section(42, only="report")
def decisions(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.probabilities import decision_curve

    return decision_curve(cohort)


@section(40, "supplement", only="report")
def errors(cohort: CohortResult) -> Iterator[Block | Figure]:
    from medbench.report.figures.discrimination import confusion_matrices, precision_curves

    if figures := [*precision_curves(cohort), *confusion_matrices(cohort)]:
        yield Heading("More on performance")
        yield from figures


@section(75, only="report")
def sweeps(cohort: CohortResult) -> Iterator[Block | Figure]:
    from medbench.report.figures import trends

    if figures := [*trends.sweeps(cohort)]:
        yield Heading("Options")
        yield from figures


@section(80, "supplement", only="report")
def about_the_fits(cohort: CohortResult) -> Iterator[Block | Figure]:
    from medbench.report.figures import box_plane, trends

    drawers = (trends.feature_stability, trends.convergence, trends.against_time)
    if figures := [figure for draw in drawers for figure in draw(cohort)]:
        yield Heading("The fits")
        yield from figures
    yield from box_plane.hyperboxes(cohort)


@section(21, "opening", only="report")
def critical_difference(analysis: Analysis) -> Iterator[Figure]:
    from medbench.report.figures import forests

    if analysis.across:
        yield from forests.critical_difference(analysis.across)
