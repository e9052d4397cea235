"""New rows as a saved model's input, checked against what its training saw."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Floats, Texts
from medbench.core.errors import DataError, MedbenchError, suggestion
from medbench.core.files import stem_of
from medbench.core.findings import Finding, StopError
from medbench.core.options import Options, options_of
from medbench.core.originals import Originals
from medbench.data.aligned_cohorts import new_features
from medbench.data.cells.text_values import MISSING
from medbench.data.checks.expected import Expected
from medbench.data.checks.mismatch import Mismatch, mismatch
from medbench.data.checks.other_platform import other_platform
from medbench.data.columns.patients import role_values
from medbench.data.columns.roles import IMAGE_PATH, Roles, columns_named, row_names
from medbench.data.remedies import as_options
from medbench.data.schema import NewRows, Schema
from medbench.data.source import Codes, Matrix, Names, all_codes
from medbench.data.table import Table
from medbench.report.sheet import SheetRows
from medbench.storage.saved_model import SavedModel

_CORRECT_IT = "Correct the file, give a code to --missing or, if its values are right, add --force."
_REMEMBERED = ("id", "transpose", "duplicates", "comment", "header")


class ModelInput(NamedTuple):
    # In all of training's columns. Those that the model never reads are gaps.
    X: Floats
    # The `row` and `id` columns of an output.
    keys: SheetRows
    findings: list[Finding]
    warnings: list[str]
    # The rows that are to get no result.
    withheld: Bools
    # The columns that the model reads, before any `align`.
    as_read: Floats
    originals: Originals | None


def name_of(data: Any) -> str:
    return "cohort" if hasattr(data, "iloc") else stem_of(Path(data))


def open_new(
    saved: SavedModel,
    data: Any,
    missing: Codes = (),
    *,
    verbatim: Sequence[str | None] = (),
    exclude: dict[str, Names] | None = None,
    file_keys: Options,
) -> NewRows:
    """Opens a file or a DataFrame by the model's schema."""
    file, columns = _file(saved, data, file_keys), saved.columns
    if len(saved.needed) < len(columns):
        columns = columns.take(saved.needed)
    new = Schema(saved.layout, columns, saved.classes, saved.development.label).read(
        file, missing=missing, exclude=exclude, verbatim=[file.id, saved.layout.group, *verbatim]
    )
    # These only refuse a name that the table lacks.
    columns_named(new.as_read, tuple(all_codes(missing)), "missing")
    columns_named(new.as_read, tuple(exclude or ()), "exclude")
    columns_named(new.as_read, (file.id,) if file.id and file_keys.get("id") else (), "id")
    return new


def _file(saved: SavedModel, data: Any, file_keys: Options) -> Matrix:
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


def model_input(
    saved: SavedModel, new: NewRows, *, force: bool, withhold: bool = False
) -> ModelInput:
    """The rows' predictors. A column that is not the one that training had stops, unless forced.

    With `withhold`, and unless forced, rows with a value far outside training's range are marked.
    """
    table, needed = new.table, saved.needed
    try:
        features, as_read = new_features(new, saved.alignment, force=force)
    except StopError as error:
        raise StopError(table.origin, [as_options(x) for x in error.stops]) from None
    checked, withheld = Mismatch({}, [], [""] * len(table)), np.zeros(len(table), dtype=bool)
    if saved.columns.image_shape is None:
        any_scale = saved.pipeline.takes_any_scale & ~saved.columns.is_always[needed]
        expected = Expected.of(saved.training, needed, any_scale=any_scale)
        checked = mismatch(features, expected)
        if saved.pipeline.takes_any_scale:
            checked.notes.extend(other_platform(features.X, saved.training, needed))
        # Another platform has other tails, and an aligned cohort was checked by its own range.
        if withhold and not force and saved.alignment is None:
            withheld |= expected.far_values(features.X).any(axis=1)
    findings = [*table.findings, *features.findings, *checked.notes]
    stops = [Finding("mismatch", f"'{name}' {x}.", "stop") for name, x in checked.causes.items()]
    findings += stop_unless_forced(table.origin, stops, force=force)[:6]
    warned = np.array([bool(x) for x in checked.warnings], dtype=bool) & ~withheld & (not stops)
    for code, marked, what, advice in (
        ("withheld", withheld, "Rows left without a result", f" {_CORRECT_IT}"),
        ("warned_rows", warned, "Rows with a warning", ""),
    ):
        if len(rows := np.flatnonzero(marked)):
            which = f"{len(rows):,} ({table.where(rows)}), such as '{checked.warnings[rows[0]]}'"
            findings.append(Finding(code, f"{what}: {which}.{advice}"))
    X = features.X
    if len(needed) < len(saved.columns):
        X = np.full((len(table), len(saved.columns)), np.nan)
        X[:, needed] = features.X
    if withheld.any():
        # A model need not be able to score such values at all, as for the log of a negative one.
        X = np.where(withheld[:, None], np.nan, X)
    named = (new.file.id, table.roles.get("id"), saved.layout.group)
    id_column = next((name for name in named if name and table.index(name) is not None), None)
    ids = row_names(table, id_column) if id_column else ""
    keys: SheetRows = {"row": new.rows, "id": ids}
    return ModelInput(X, keys, findings, checked.warnings, withheld, as_read, features.originals)


def stop_unless_forced(
    origin: str, stops: list[Finding], *, force: bool, closing: str = _CORRECT_IT
) -> list[Finding]:
    """Raises the stops or, under `force`, turns each into a caveat."""
    if stops and not force:
        raise StopError(origin, stops, closing=closing)
    return [Finding(x.code, f"Forced: {x.message}", "caveat") for x in stops]


def patients_of(saved: SavedModel, table: Table, group: str | None) -> Texts | None:
    """Each row's patient, by the given column or else as in training."""
    name, pattern = group or saved.layout.group, saved.development.group_pattern
    if name == IMAGE_PATH and table.index(name) is None:
        name = saved.layout.image
    if (name := name or table.roles.get("group")) is None:
        return None
    if name in (saved.layout.image, IMAGE_PATH):
        name = table.roles.get("image") or name
    if table.index(name) is None:
        other = "" if saved.aggregate else ", or `--group none` if each has one row"
        raise DataError(
            f"{table.origin} has no column '{name}' to tell its patients apart. Add `--group"
            f" COLUMN`{other}."
        )
    pattern = pattern if group in (None, saved.layout.group) else ""
    return role_values([table], Roles.only(group=name), "group", MISSING, pattern)
