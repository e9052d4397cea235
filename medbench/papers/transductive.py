"""Refits a semi-supervised model with the test rows among its unlabelled ones."""

from dataclasses import replace

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.errors import RunError
from medbench.core.outcome import Outcome
from medbench.core.samples import UNLABELLED, Samples
from medbench.engine.schemes import Split
from medbench.engine.seeds import Purpose, generator
from medbench.engine.task import Task, run_task
from medbench.engine.training import training_settings
from medbench.records.fits import FitResult
from medbench.records.run import SplitRecord
from medbench.spec.experiment import Experiment


def visible_labels(outcome: Outcome, split: SplitRecord, share: float, seed: int) -> Outcome:
    """All rows, with only the labels that the engine's own fit on this split had."""
    train = np.delete(np.arange(len(outcome.y)), split.test)
    rng = generator(seed, Purpose.HIDE, split.repeat, split.fold)
    y = np.full_like(outcome.y, UNLABELLED)
    y[train] = outcome.take(train).with_labels_hidden(share, rng).y
    return replace(outcome, y=y)


def transductive(
    experiment: Experiment, data: Samples, cohort: CohortResult, cell: CellResult
) -> CellResult:
    """The cell on the same splits and labels, where each fit also has the test rows' features.

    No spec can ask for this, since it says nothing of new patients. The rows must have no groups.
    """
    settings, fits = training_settings(experiment, cohort.cv, None), []
    for split in cohort.record.splits:
        outcome = visible_labels(cohort.outcome, split, cell.cell.labelled, experiment.seed)
        rows = Split(
            split.repeat, split.fold, split.test, np.ones(len(data), bool), tests_own_rows=True
        )
        task = Task(rows, outcome, 1, (), False, (("", cell.cell.model),), settings)
        if not isinstance(fit := run_task(data, task)[""], FitResult):
            raise RunError(f"{cohort.name}, {cell.label}: {fit}")
        fits.append(fit)
    return CellResult(cell.cell, cell.label, join=cell.join, fits=fits)
