"""Fits a run's linear models once more, on all their training rows, for their equations."""

from collections.abc import Iterator

from medbench.core.classifier import Classifier
from medbench.core.digests import digest
from medbench.core.protocols import HasTerms, IsLinear
from medbench.engine.plan import Plan
from medbench.records.fits import Explanation, Failure, TaskResult
from medbench.records.run import Cell, Cohort
from medbench.spec.building import build_model
from medbench.spec.experiment import Experiment
from medbench.storage.store import Store
from medbench.workflow.fitting import final_model

# A dataset's first cells that get one. A longer sweep is a search, and not a model to report.
_MAX_EQUATIONS = 20


def add_equations(store: Store, experiment: Experiment, plan: Plan, *, fresh: bool) -> None:
    """Stores the model that `fit` would save, and adds its key to each such cell of the plan."""
    done = set() if fresh else store.finished_keys()
    for entry in experiment.datasets:
        cohort = next(x for x in plan.cohorts if x.dataset == entry.title)
        for cell in [*_cells_with_equations(cohort)][:_MAX_EQUATIONS]:
            dataset = plan.datasets[entry.title]
            # The model holds its names, which decide no fit and so are in no fit's key.
            named = entry.title, cell.name, repr(dataset.glossary), repr(dataset.follow_up)
            cell.explanation_keys.append(key := digest(cell.keys[0], "equation", *named))
            if key in done:
                continue
            result: TaskResult
            try:
                saved = final_model(experiment, entry, dataset, cell.reducer, cell.model)
                result = Explanation(saved.pipeline.numbering.dataset_codes, [saved])
            except ValueError as error:
                result = Failure(str(error))
            store.add({key: result})


def _cells_with_equations(cohort: Cohort) -> Iterator[Cell]:
    if cohort.data is None or cohort.data.images:
        return
    for cell in (x for x in cohort.cells if x.labelled == 1 and not x.leaky):
        can_be_saved = not any(x.is_plugin for x in (*cell.reducer.steps, cell.model.step))
        if can_be_saved and has_equation(build_model(cell.model.step, 0)):
            yield cell


def has_equation(model: Classifier) -> bool:
    return isinstance(model, IsLinear | HasTerms)
