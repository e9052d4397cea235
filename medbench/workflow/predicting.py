"""The `predict` command: applies a saved pipeline to new rows."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.findings import Finding
from medbench.core.splitting import by_first_appearance
from medbench.core.truth import Truth
from medbench.data.columns.patients import patient_codes
from medbench.data.source import Codes
from medbench.engine.task import one_thread
from medbench.report.sheet import Sheet
from medbench.stats.aggregation import ByPatient
from medbench.stats.predictions import Design, PredictionSet
from medbench.storage.saved_model import SavedModel, load_model
from medbench.workflow.new_rows import model_input, open_new, patients_of

if TYPE_CHECKING:
    from pandas import DataFrame


class Applied(NamedTuple):
    table: Sheet
    findings: list[Finding]


def apply_model(
    file: str | os.PathLike[str],
    data: Any,
    missing: Codes = (),
    *,
    force: bool = False,
    group: str | None = None,
    **file_keys: Any,
) -> Applied:
    saved = load_model(Path(file))
    pipeline, rule = saved.pipeline, saved.study.aggregate
    new = open_new(saved, data, missing, verbatim=[group], file_keys=file_keys)
    X, keys, findings, warnings = model_input(saved, new, force=force)
    with one_thread():
        predicted, scores = pipeline.predict(pipeline.prepare(X))
    are_risks = pipeline.gives_probabilities
    if rule is not None and (patients := patients_of(saved, new.table, group)) is not None:
        codes = patient_codes(patients)
        codes = by_first_appearance(codes, int(codes.max()) + 1)[0]
        merged = _merged(saved, codes, predicted, scores)
        first, sizes = np.unique(codes, return_index=True, return_counts=True)[1:]
        keys = {"row": new.rows[first], "id": patients[first], "n_rows": sizes}
        predicted, scores, are_risks = merged.y_pred, merged.scores, merged.kind == "probability"
        of_patient: list[dict[str, None]] = [{} for _ in first]
        for code, warning in zip(codes.tolist(), warnings, strict=True):
            of_patient[code][warning] = None
        warnings = ["; ".join(filter(None, x)) for x in of_patient]
        note = f"Each patient has one prediction, the {rule} of their rows'."
        findings.append(Finding("aggregate", note))
    columns = {
        "predicted": np.array(saved.classes, dtype=object)[predicted],
        **{f"score_{name}": scores[:, code] for code, name in enumerate(saved.classes)},
        "warning": warnings,
    }
    if not are_risks:
        note = "The scores rank rows; they are not probabilities (see `calibrate`)."
        findings.append(Finding("not_probabilities", note))
    return Applied(Sheet([keys | columns]), findings)


def _merged(saved: SavedModel, patients: Ints, predicted: Ints, scores: Floats) -> PredictionSet:
    pipeline, rule, zeros = saved.pipeline, saved.study.aggregate, np.zeros_like(patients)
    assert rule is not None
    design = Design(
        scheme="test set",
        truth=Truth.unweighted(zeros, len(saved.classes), saved.training.positive),
        split=zeros,
        patient=patients,
        repeat=zeros[:1],
    )
    rows = PredictionSet(
        design, predicted, scores, "probability" if pipeline.gives_probabilities else "score"
    )
    return ByPatient(design, patients)(rows, rule, [pipeline.reported_decision])


def predict(
    file: str | os.PathLike[str], data: Any, *, force: bool = False, **file_keys: Any
) -> "DataFrame":
    """Classify a file's or a DataFrame's rows. `file_keys` are a dataset's, such as `sheet`.

    A column in other units, coded otherwise or mostly empty is an error, unless `force`.
    """
    return apply_model(file, data, force=force, **file_keys).table.frame()
