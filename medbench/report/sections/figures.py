"""The figures. They are imported late, since a run without a report never loads matplotlib."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.report.blocks import Figure
from medbench.report.document import section


@section(40, only="report")
def cohort_figures(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures import boxes, errors, probabilities, standing, trends

    if cohort.record.error:
        return
    yield from standing.forest(cohort)
    yield from standing.against_time(cohort)
    yield from errors.roc_and_precision(cohort)
    yield from errors.confusion_matrices(cohort)
    yield from probabilities.calibration_and_decision(cohort)
    yield from trends.sweeps(cohort)
    yield from trends.convergence(cohort)
    yield from trends.feature_stability(cohort)
    yield from boxes.hyperboxes(cohort)


@section(20, "closing", only="report")
def critical_difference(analysis: Analysis) -> Iterator[Figure]:
    from medbench.report.figures import standing

    if analysis.ranking:
        yield standing.critical_difference(analysis.ranking)
