"""`predict`: apply a saved pipeline to new rows."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints, Texts
from medbench.core.errors import DataError, MedbenchError, suggestion
from medbench.core.findings import Finding, StopError
from medbench.core.names import matching
from medbench.core.options import Options, options_of
from medbench.core.splitting import by_first_appearance
from medbench.data.checks.mismatch import Mismatch, mismatch
from medbench.data.columns.missing import blanked, general_codes
from medbench.data.columns.patients import patient_codes, role_values
from medbench.data.columns.predictors import category_names, features_like
from medbench.data.columns.respelling import respelled
from medbench.data.columns.roles import IMAGE_PATH, Roles, columns_named, row_names
from medbench.data.columns.text_values import MISSING, missing_spellings
from medbench.data.opening import open_table
from medbench.data.readers.grid import SAMPLE_COLUMN
from medbench.data.remedies import as_options
from medbench.data.source import ALL_FEATURES, Matrix, Missing, Names
from medbench.data.table import Table
from medbench.engine.task import one_thread
from medbench.report.sheet import Sheet, SheetRows
from medbench.stats.aggregation import ByPatient
from medbench.stats.balancing import Decision
from medbench.stats.predictions import Design, PredictionSet
from medbench.storage.saved_model import SavedModel, load_model
from medbench.workflow.saved_inputs import expected_by, needed_by

if TYPE_CHECKING:
    from pandas import DataFrame

# Codes for a gap, as the spec's `missing` has them.
Codes = Sequence[object] | Mapping[str, Sequence[object]]

_REMEMBERED = ("id", "transpose", "duplicates", "comment", "header")


class Applied(NamedTuple):
    table: Sheet
    findings: list[Finding]


class NewTable(NamedTuple):
    # As the file has it, and with the codes for gaps emptied.
    as_read: Table
    table: Table
    rows: Ints
    id: str | None
    absent: frozenset[str]


class NewRows(NamedTuple):
    # In all of training's columns. Those that the model never reads are gaps.
    X: Floats
    # The `row` and `id` columns of an output.
    keys: SheetRows
    findings: list[Finding]
    warnings: list[str]


def all_codes(*given: Codes | Missing) -> dict[str, Names]:
    merged: dict[str, Names] = {}
    for codes in given:
        for name, own in (codes if isinstance(codes, Mapping) else {ALL_FEATURES: codes}).items():
            listed = [own] if isinstance(own, str | int | float) else own
            merged[name] = (*merged.get(name, ()), *map(str, listed))
    return merged


def open_new(
    saved: SavedModel,
    data: Any,
    missing: Codes,
    file_keys: Options,
    roles: Sequence[str | None] = (),
    exclude: dict[str, Names] | None = None,
) -> NewTable:
    """`roles` names further columns whose text must stay as it was typed."""
    trained, columns = saved.layout, needed_by(saved.pipeline, saved.columns)[1]
    codes = all_codes(trained.missing, missing)
    absent, layout = missing_spellings(general_codes(codes)), _layout(saved, data, file_keys)
    hints = [trained.image] if trained.image else columns.names[:3].tolist()
    # A gene matrix's columns of annotations are left out again, but never a patient.
    own_id = trained.id or SAMPLE_COLUMN
    usual = {x: y for x, y in (trained.exclude or {}).items() if x == own_id and layout.transpose}
    verbatim = [*category_names(columns), *filter(None, (layout.id, trained.group, *roles))]
    as_read, rows = open_table(
        layout, hints, absent, all_codes(usual, exclude or {}), verbatim=verbatim
    )
    own_id_stated = (layout.id,) if layout.id and file_keys.get("id") else ()
    for key, names in (
        ("missing", all_codes(missing)),
        ("exclude", exclude),
        ("id", own_id_stated),
    ):
        columns_named(as_read, tuple(names or ()), key)
    table = respelled(blanked(as_read, codes), trained.detection_limits, trained.mixed_decimals)
    return NewTable(as_read, table, rows, layout.id, absent)


def kept_columns(saved: SavedModel, table: Table) -> frozenset[str]:
    names = table.names
    return frozenset(names[x] for name in saved.layout.keep for x in matching(name, names))


def stop_unless_forced(table: Table, stops: list[Finding], *, force: bool) -> list[Finding]:
    """Under `force`, each stop becomes a caveat."""
    if stops and not force:
        closing = "Correct the file or, if its values are right, add --force."
        raise StopError(table.origin, stops, closing=closing)
    return [Finding(x.code, f"Forced: {x.message}", "caveat") for x in stops]


def rows_of(saved: SavedModel, new: NewTable, *, force: bool) -> NewRows:
    """Stops at a column that is not the one that training had, unless forced."""
    trained, table = saved.layout, new.table
    needed, columns = needed_by(saved.pipeline, saved.columns)
    keep = kept_columns(saved, table)
    try:
        features = features_like(table, columns, trained.image, new.absent, trained.width, keep)
    except StopError as error:
        raise StopError(table.origin, [as_options(x) for x in error.stops]) from None
    checked = Mismatch([], [], [""] * len(table))
    if columns.image_shape is None:
        checked = mismatch(features, expected_by(saved, needed))
    findings = [*table.findings, *features.findings, *checked.notes]
    findings += stop_unless_forced(table, checked.stops, force=force)[:6]
    if len(warned := np.flatnonzero([bool(x) for x in checked.warnings])) and not checked.stops:
        first = checked.warnings[warned[0]]
        note = f"Rows with a warning: {len(warned):,} ({table.where(warned)}), such as '{first}'."
        findings.append(Finding("warned_rows", note))
    X = features.X
    if len(needed) < len(saved.columns):
        X = np.full((len(table), len(saved.columns)), np.nan)
        X[:, needed] = features.X
    named = (new.id, table.roles.get("id"), trained.group)
    id_column = next((name for name in named if name and table.index(name) is not None), None)
    ids = row_names(table, id_column) if id_column else ""
    return NewRows(X, {"row": new.rows, "id": ids}, findings, checked.warnings)


def read_rows(
    saved: SavedModel, data: Any, missing: Codes = (), force: bool = False, **file_keys: Any
) -> NewRows:
    """A file's or a DataFrame's rows, in the columns that training had."""
    return rows_of(saved, open_new(saved, data, missing, file_keys), force=force)


def patients_of(saved: SavedModel, table: Table, group: str | None) -> Texts | None:
    """Each row's patient, by the given column or else as in training."""
    name, pattern = group or saved.layout.group, saved.study.group_pattern
    if name == IMAGE_PATH and table.index(name) is None:
        name = saved.layout.image
    if (name := name or table.roles.get("group")) is None:
        return None
    if name in (saved.layout.image, IMAGE_PATH):
        name = table.roles.get("image") or name
    if table.index(name) is None:
        other = "" if saved.study.aggregate else ", or `--group none` if each has one row"
        raise DataError(
            f"{table.origin} has no column '{name}' to tell its patients apart. Add `--group"
            f" COLUMN`{other}."
        )
    own = pattern if group in (None, saved.layout.group) else ""
    return role_values([table], Roles.only(group=name), "group", MISSING, own)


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
    new = open_new(saved, data, missing, file_keys, [group])
    X, keys, findings, warnings = rows_of(saved, new, force=force)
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
        own: list[dict[str, None]] = [{} for _ in first]
        for code, warning in zip(codes.tolist(), warnings, strict=True):
            own[code][warning] = None
        warnings = ["; ".join(filter(None, x)) for x in own]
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
    assert rule is not None and saved.training is not None
    design = Design(
        n_classes=len(saved.classes),
        positive=saved.training.positive,
        scheme="test set",
        y_true=zeros,
        split=zeros,
        patient=patients,
        repeat=zeros[:1],
    )
    rows = PredictionSet(
        design, predicted, scores, "probability" if pipeline.gives_probabilities else "score"
    )
    return ByPatient(design, patients)(rows, rule, [Decision(None, *pipeline.reported_rule())])


def _layout(saved: SavedModel, data: Any, file_keys: Options) -> Matrix:
    if not hasattr(data, "iloc") and not isinstance(data, str | os.PathLike):
        raise MedbenchError("The new rows must be a file or a DataFrame, which name their columns.")
    if key := min(set(file_keys) - set(options_of(Matrix)), default=None):
        raise MedbenchError(f"Unknown key '{key}'. {suggestion(key, options_of(Matrix))}")
    keys = {key: getattr(saved.layout, key) for key in _REMEMBERED}
    if len(saved.columns.image_shape or ()) == 3:
        keys["channels"] = "colour"
    keys |= {key: value for key, value in file_keys.items() if value is not None}
    keys |= {"frame": data} if hasattr(data, "iloc") else {"path": Path(data)}
    return Matrix(**keys, usual_decimal=saved.layout.decimal)


def predict(
    file: str | os.PathLike[str], data: Any, *, force: bool = False, **file_keys: Any
) -> "DataFrame":
    """Classify a file's or a DataFrame's rows. `file_keys` are a dataset's, such as `sheet`.

    A column in other units, coded otherwise or mostly empty is an error, unless `force`.
    """
    return apply_model(file, data, force=force, **file_keys).table.frame()
