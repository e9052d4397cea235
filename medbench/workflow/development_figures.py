"""Finds a model's cross-validated figures in its spec's results folder, for `fit` to save."""

from dataclasses import replace
from pathlib import Path

from medbench.analysis.runs import Analysis
from medbench.core.errors import MedbenchError
from medbench.core.findings import Finding
from medbench.engine.plan import make_plan
from medbench.records.run import Cohort, Performance
from medbench.report.verdict.held_up import performance_of
from medbench.spec.experiment import Experiment
from medbench.storage.store import open_store


def development_figures(
    experiment: Experiment, dataset: str, name: str, folder: Path
) -> tuple[Performance | None, list[Finding]]:
    """The figures of the cell with this name, or else a note that says how to get them."""
    entries = tuple(x for x in experiment.datasets if x.title == dataset)
    try:
        return _current_figures(replace(experiment, datasets=entries), name, folder), []
    except MedbenchError as error:
        note = (
            "The model holds no cross-validated figures, so `validate` cannot say whether it held"
            f" up. {error}"
        )
        return None, [Finding("no_figures", note)]


def _current_figures(experiment: Experiment, name: str, folder: Path) -> Performance:
    if experiment.datasets[0].cv.scheme == "fixed":
        raise MedbenchError("Its spec has only a fixed test set.")
    advice = "Run the spec first, and then `fit` again; --results names another folder."
    if not folder.is_dir():
        raise MedbenchError(f"There are no results in {folder}. {advice}")
    with open_store(folder) as store:
        run = store.run()
        # Keys are made from the data, the options, the splits and the code.
        planned = make_plan(replace(experiment, permutations=0, reference=None)).cohorts[0]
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
