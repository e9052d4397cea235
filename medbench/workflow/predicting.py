"""`predict`: apply a saved pipeline to new rows."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import MedbenchError, suggestion
from medbench.core.files import write_atomically
from medbench.core.findings import Finding
from medbench.core.names import matching
from medbench.core.options import Options, options_of
from medbench.data.columns.missing import blanked, general_codes
from medbench.data.columns.mixed_decimals import with_either_mark
from medbench.data.columns.predictors import category_names, features_like
from medbench.data.columns.roles import row_names
from medbench.data.columns.text_values import missing_spellings
from medbench.data.opening import open_table
from medbench.data.readers.grid import SAMPLE_COLUMN
from medbench.data.source import Matrix
from medbench.engine.task import one_thread
from medbench.report.sheet import Rows, Sheet
from medbench.storage.saved_model import FileLayout, SavedModel, load_model

if TYPE_CHECKING:
    from pandas import DataFrame


_REMEMBERED = ("id", "transpose", "duplicates", "comment", "header")


class Applied(NamedTuple):
    table: Sheet
    findings: list[Finding]


class NewRows(NamedTuple):
    X: Floats
    # The `row` and `id` columns of an output.
    keys: Rows
    findings: list[Finding]


def read_rows(
    saved: SavedModel, data: Any, missing: Sequence[str] = (), **file_keys: Any
) -> NewRows:
    """A file's or a DataFrame's rows, in the columns that training had."""
    trained, columns = saved.layout, saved.columns
    absent = missing_spellings([*general_codes(trained.missing), *map(str, missing)])
    layout = _layout(trained, data, file_keys)
    hints = [trained.image] if trained.image else columns.names[:3].tolist()
    # A gene matrix's columns of annotations are left out again, but never a patient.
    own_id = trained.id or SAMPLE_COLUMN
    exclude = {x: y for x, y in (trained.exclude or {}).items() if x == own_id and layout.transpose}
    verbatim = [*category_names(columns), *filter(None, (trained.id, trained.group))]
    table, rows = open_table(layout, hints, absent, exclude, verbatim=verbatim)
    table = with_either_mark(blanked(table, trained.missing), trained.mixed_decimals)
    keep = {table.names[index] for name in trained.keep for index in matching(name, table.names)}
    features = features_like(table, columns, trained.image, absent, trained.width, keep)
    named = (trained.id, table.roles.get("id"), trained.group)
    id_column = next((name for name in named if name and table.index(name) is not None), None)
    findings = [*table.findings, *features.findings]
    if len(empty := np.flatnonzero(np.isnan(features.X).mean(axis=1) > 0.5)):
        note = f"Over half the features are missing in {table.where(empty)}."
        findings.append(Finding("empty_rows", note))
    ids = row_names(table, id_column) if id_column else ""
    return NewRows(features.X, {"row": rows, "id": ids}, findings)


def apply_model(
    file: str | os.PathLike[str], data: Any, missing: Sequence[str] = (), **file_keys: Any
) -> Applied:
    saved = load_model(Path(file))
    pipeline = saved.pipeline
    X, keys, findings = read_rows(saved, data, missing, **file_keys)
    with one_thread():
        predicted, scores = pipeline.predict(pipeline.prepare(X))
    columns = {
        "predicted": np.array(saved.classes, dtype=object)[predicted],
        **{f"score_{name}": scores[:, code] for code, name in enumerate(saved.classes)},
    }
    if not pipeline.gives_probabilities:
        note = "The scores rank rows; they are not probabilities (see `calibrate`)."
        findings.append(Finding("not_probabilities", note))
    return Applied(Sheet([keys | columns]), findings)


def _layout(trained: FileLayout, data: Any, file_keys: Options) -> Matrix:
    if not hasattr(data, "iloc") and not isinstance(data, str | os.PathLike):
        raise MedbenchError("The new rows must be a file or a DataFrame, which name their columns.")
    for key in set(file_keys) - set(options_of(Matrix)):
        raise MedbenchError(f"Unknown key '{key}'. {suggestion(key, options_of(Matrix))}")
    keys = {key: getattr(trained, key) for key in _REMEMBERED}
    keys |= {key: value for key, value in file_keys.items() if value is not None}
    keys |= {"frame": data} if hasattr(data, "iloc") else {"path": Path(data)}
    return Matrix(**keys, usual_decimal=trained.decimal)


def predict(file: str | os.PathLike[str], data: Any, **file_keys: Any) -> "DataFrame":
    """Classify a file's or a DataFrame's rows. `file_keys` are a dataset's, such as `sheet`."""
    return apply_model(file, data, **file_keys).table.frame()


def write_predictions(table: Sheet, path: Path) -> None:
    """Earlier predictions, with just these columns, are replaced; any other file is not."""
    content = table.csv()
    if path.exists():
        with path.open("rb") as stream:
            if stream.readline() != content[: content.index(b"\n") + 1]:
                raise MedbenchError(
                    f"{path} exists and holds something else. Choose another --out."
                )
    write_atomically(path, content)
