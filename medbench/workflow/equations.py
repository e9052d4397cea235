"""Fits a run's linear models once more, on all their training rows, for their equations."""

from collections.abc import Callable, Iterator
from functools import partial

from medbench.core.classifier import Classifier
from medbench.core.digests import digest
from medbench.core.protocols import HasTerms, IsLinear
from medbench.engine.jobs import LocalJob
from medbench.engine.plan import Plan
from medbench.records.fits import Explanation, Failure, TaskResult
from medbench.records.run import Cell, Cohort
from medbench.spec.building import build_model
from medbench.spec.experiment import Experiment
from medbench.storage.saved_model import SavedModel
from medbench.workflow.fitting import final_model

# A dataset's first cells that get one. A longer sweep is a search, and not a model to report.
_MAX_EQUATIONS = 20


def equation_jobs(experiment: Experiment, plan: Plan) -> dict[str, LocalJob]:
    """By key, the fits of the models that `fit` would save. Each key is added to its cell."""
    jobs: dict[str, LocalJob] = {}
    for entry in experiment.datasets:
        cohort = next(x for x in plan.cohorts if x.dataset == entry.title)
        for cell in [*_cells_with_equations(cohort)][:_MAX_EQUATIONS]:
            dataset = plan.datasets[entry.title]
            # The model holds its names, which decide no fit and so are in no fit's key.
            named = entry.title, cell.name, repr(dataset.glossary), repr(dataset.follow_up)
            cell.explanation_keys.append(key := digest(cell.keys[0], "equation", *named))
            fit = partial(final_model, experiment, entry, dataset, cell.reducer, cell.model)
            jobs[key] = partial(_result, key, fit)
    return jobs


def _result(key: str, fit: Callable[[], SavedModel]) -> dict[str, TaskResult]:
    try:
        saved = fit()
    except ValueError as error:
        return {key: Failure(str(error))}
    return {key: Explanation(saved.pipeline.numbering.dataset_codes, [saved])}


def _cells_with_equations(cohort: Cohort) -> Iterator[Cell]:
    if cohort.data is None or cohort.data.images:
        return
    for cell in (x for x in cohort.cells if x.labelled == 1 and not x.leaky):
        can_be_saved = not any(x.is_plugin for x in (*cell.reducer.steps, cell.model.step))
        if can_be_saved and has_equation(build_model(cell.model.step, 0)):
            yield cell


def has_equation(model: Classifier) -> bool:
    return isinstance(model, IsLinear | HasTerms)
