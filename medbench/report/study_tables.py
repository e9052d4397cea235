"""The study's tables are now among those of `build_tables`."""

from medbench.analysis.cohorts import CohortResult
from medbench.report.sheet import Sheet


def study_tables(cohorts: list[CohortResult]) -> dict[str, Sheet]:
    return {}
