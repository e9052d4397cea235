"""A saved model's risks and cut-off, updated on a later cohort. The model itself is untouched."""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import DataError
from medbench.data.checksums import Checksums
from medbench.data.dataset import Dataset
from medbench.engine.decisions import DecisionPlan, HeldOut
from medbench.report.wording import percent
from medbench.storage.saved_model import SavedModel
from medbench.workflow.running import Results

_MIN_PATIENTS_OF_A_CLASS = 10
# Risks whose logs have a smaller SD are all alike: the best slope was not above 0.
_FLAT = 0.01


class NotRecalibratedError(DataError):
    """The validation was written, as `results`, but no copy of the model was."""

    results: Results


def why_not_recalibrated(auc: float, risks: Floats) -> str:
    """The reason to write no copy, from the model's AUC and the copy's risks for the same rows."""
    if auc <= 0.5:
        fault = f"it does not rank these patients the right way (AUC {percent(auc)}%)"
    elif np.log(np.maximum(risks, 1e-12)).std(axis=0).max() < _FLAT:
        fault = "its scores do not rise with the outcome in these patients"
    else:
        return ""
    return f"The model was not recalibrated: {fault}, and recalibration cannot mend that."


def recalibrated(
    saved: SavedModel, prepared: Floats, dataset: Dataset, checksums: Checksums
) -> SavedModel:
    """A new intercept and slope, and the spec's decision rule on them, from the labelled rows."""
    pipeline, about = saved.pipeline, saved.provenance
    for name, count in zip(saved.classes, dataset.patients_by_class(), strict=True):
        if count < _MIN_PATIENTS_OF_A_CLASS:
            raise DataError(
                f"Recalibrating needs at least {_MIN_PATIENTS_OF_A_CLASS} patients of each class,"
                f" and {dataset.name} has {count} of '{name}'."
            )
    outcome = dataset.outcome.renumbered(pipeline.numbering)
    truth = outcome.truth(np.flatnonzero(outcome.known))
    entry = replace(about.model, calibrate=True)
    plan = DecisionPlan(entry, pipeline.model, saved.development.metric, truth)
    rows = HeldOut(truth, outcome.known, pipeline.merge, dataset.merged_patients)
    decision, merge = rows.decisions(plan, pipeline.model.outputs(prepared))
    cut = (merge or decision).cut
    chosen = about.chosen if cut is None else about.chosen | {"threshold": cut[1]}
    return replace(
        saved,
        pipeline=replace(pipeline, **decision._asdict(), merge=merge),
        provenance=replace(about, chosen=chosen),
        fitted_to=(*saved.fitted_to, checksums),
        recalibrated_on=f"{dataset.name} ({len(truth):,} rows)",
    )
