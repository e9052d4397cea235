"""Finds a model's cross-validated figures in its spec's results folder, for `fit` to save."""

from dataclasses import replace
from pathlib import Path

from medbench.analysis.runs import Analysis
from medbench.core.errors import MedbenchError
from medbench.core.findings import Finding
from medbench.data.dataset import Dataset
from medbench.engine.plan import planned_cohorts
from medbench.records.run import Cohort, Performance
from medbench.report.verdict.held_up import performance_of
from medbench.spec.experiment import DatasetEntry, Experiment
from medbench.storage.store import open_store


def development_figures(
    experiment: Experiment, entry: DatasetEntry, dataset: Dataset, name: str, folder: Path
) -> tuple[Performance | None, list[Finding]]:
    """The figures of the cell with this name, or else a note that says how to get them."""
    try:
        return _current_figures(experiment, entry, dataset, name, folder), []
    except MedbenchError as error:
        note = (
            "The model holds no cross-validated figures, so `validate` cannot say whether it held"
            f" up. {error}"
        )
        return None, [Finding("no_figures", note)]


def _current_figures(
    experiment: Experiment, entry: DatasetEntry, dataset: Dataset, name: str, folder: Path
) -> Performance:
    if entry.cv.scheme == "fixed":
        raise MedbenchError("Its spec has only a fixed test set.")
    advice = "Run the spec first, and then `fit` again; --results names another folder."
    if not folder.is_dir():
        raise MedbenchError(f"There are no results in {folder}. {advice}")
    with open_store(folder) as store:
        run = store.run()
        # Keys are made from the data, the options, the splits and the code.
        plain = replace(experiment, permutations=0, reference=None)
        planned, _ = next(planned_cohorts(plain, entry, dataset))
        if not (keys := _keys(planned, name)):
            raise MedbenchError("Its spec does not test it fairly on all the labels.")
        for record in (x for x in run.cohorts if _keys(x, name) == keys):
            (cohort,) = Analysis(replace(run, cohorts=[record]), store.results).cohorts
            if cell := next((x for x in cohort.ranked if x.cell.keys == keys), None):
                return performance_of(cohort, cell)
    raise MedbenchError(f"The results in {folder} are of other data, options or code. {advice}")


def _keys(cohort: Cohort, name: str) -> list[str]:
    fair = (x for x in cohort.cells if x.labelled == 1 and not x.leaky)
    return next((x.keys for x in fair if x.name == name), [])
