"""The `predict` command: applies a saved pipeline to new rows."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from medbench.core.findings import Finding
from medbench.core.splitting import by_first_appearance
from medbench.data.columns.patients import patient_codes
from medbench.data.source import Codes
from medbench.engine.embedding import prepare_rows
from medbench.report.sheet import Sheet
from medbench.storage.saved_model import load_model
from medbench.workflow.new_rows import model_input, name_of, open_new, patients_of

if TYPE_CHECKING:
    from pandas import DataFrame


class Applied(NamedTuple):
    table: Sheet
    findings: list[Finding]
    # The model and the rows, by name.
    subjects: tuple[str, str]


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
    pipeline, rule = saved.pipeline, saved.aggregate
    new = open_new(saved, data, missing, verbatim=[group], file_keys=file_keys)
    rows = model_input(saved, new, force=force, withhold=True)
    keys, findings, warnings, withheld = rows.keys, rows.findings, rows.warnings, rows.withheld
    patients = None if rule is None else patients_of(saved, new.table, group)
    codes = None if patients is None else patient_codes(patients)
    # No saved model predicts through SciPy's own BLAS, so unlike a fit this need not load it first.
    with threadpool_limits(1):
        predicted, scores = pipeline.predict(prepare_rows(pipeline, rows.X, rows.originals), codes)
    are_risks = pipeline.gives_probabilities if codes is None else pipeline.reports_risks
    if patients is not None and codes is not None:
        codes = by_first_appearance(codes, int(codes.max()) + 1)[0]
        first, sizes = np.unique(codes, return_index=True, return_counts=True)[1:]
        keys = {"row": new.rows[first], "id": patients[first], "n_rows": sizes}
        predicted, scores = predicted[first], scores[first]
        withheld = np.bincount(codes, withheld) > 0
        of_patient: list[dict[str, None]] = [{} for _ in first]
        for code, warning in zip(codes.tolist(), warnings, strict=True):
            of_patient[code][warning] = None
        warnings = ["; ".join(filter(None, x)) for x in of_patient]
        note = f"Each patient has one prediction, the {rule} of their rows'."
        findings.append(Finding("aggregate", note))
    scores = np.where(withheld[:, None], np.nan, scores)
    columns = {
        "predicted": np.array([*saved.classes, None])[np.where(withheld, -1, predicted)],
        **{f"score_{name}": scores[:, code] for code, name in enumerate(saved.classes)},
        "warning": warnings,
    }
    if (follow_up := saved.development.follow_up) is not None:
        findings.append(Finding("horizon", f"Each prediction is of the event {follow_up.by_when}."))
    if not are_risks:
        note = "The scores rank rows; they are not probabilities (see `calibrate`)."
        findings.append(Finding("not_probabilities", note))
    return Applied(Sheet([keys | columns]), findings, (saved.title, name_of(data)))


def predict(
    file: str | os.PathLike[str], data: Any, *, force: bool = False, **file_keys: Any
) -> "DataFrame":
    """Classify a file's or a DataFrame's rows. `file_keys` are a dataset's, such as `sheet`.

    A column in other units, coded otherwise or mostly empty is an error, and a row with a value
    far outside training's range is left without a prediction, unless `force`.
    """
    return apply_model(file, data, force=force, **file_keys).table.frame()
