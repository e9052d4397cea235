"""`predict`: apply a saved pipeline to new rows."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import MedbenchError, suggestion
from medbench.core.files import write_atomically
from medbench.core.options import options_of
from medbench.data.loading import features_like
from medbench.data.opening import open_table
from medbench.data.readers.grid import SAMPLE_COLUMN
from medbench.data.roles import row_names
from medbench.data.source import Matrix
from medbench.data.table import Table
from medbench.data.text_values import missing_spellings
from medbench.engine.task import one_thread
from medbench.report.sheet import Sheet
from medbench.workflow.saved_model import load_model

if TYPE_CHECKING:
    from pandas import DataFrame


class Applied(NamedTuple):
    table: Sheet
    notes: list[str]


def apply_model(
    file: str | os.PathLike[str], data: Any, missing: Sequence[str] = (), **file_keys: Any
) -> Applied:
    saved = load_model(Path(file))
    reading, columns, pipeline = saved.reading, saved.columns, saved.pipeline
    absent = missing_spellings([*reading["missing"], *map(str, missing)])
    layout = _layout(reading, data, file_keys)
    hints = [reading["image"]] if reading["image"] else columns.names[:3].tolist()
    # A gene matrix's columns of annotations are left out again, but never a patient.
    own_id = reading["id"] or SAMPLE_COLUMN
    exclude = {
        x: y for x, y in (reading["exclude"] or {}).items() if x == own_id and layout.transpose
    }
    table, rows = open_table(layout, hints, absent, exclude)
    features = features_like(table, columns, reading["image"], absent, reading["width"])
    with one_thread():
        predicted, scores = pipeline.decide(pipeline.prepare(features.X))
    named = (reading["id"], table.roles.get("id"), reading["group"])
    id_column = next((name for name in named if name and table.place(name) is not None), None)
    sheet = Sheet(
        [
            {
                "row": rows,
                "id": row_names(table, id_column) if id_column else "",
                "predicted": np.array(saved.classes, dtype=object)[predicted],
                **{f"score_{name}": scores[:, code] for code, name in enumerate(saved.classes)},
            }
        ]
    )
    notes = [*features.notes, *_empty_rows(features.X, table)]
    if not pipeline.gives_probabilities:
        notes.append("The scores rank rows; they are not probabilities (see `calibrate`).")
    return Applied(sheet, notes)


def _layout(reading: dict[str, Any], data: Any, file_keys: dict[str, Any]) -> Matrix:
    if not hasattr(data, "iloc") and not isinstance(data, str | os.PathLike):
        raise MedbenchError("The new rows must be a file or a DataFrame, which name their columns.")
    for key in set(file_keys) - set(options_of(Matrix)):
        raise MedbenchError(f"Unknown key '{key}'. {suggestion(key, options_of(Matrix))}")
    keys = {key: reading[key] for key in ("id", "transpose", "duplicates", "comment")}
    keys |= {key: value for key, value in file_keys.items() if value is not None}
    keys |= {"frame": data} if hasattr(data, "iloc") else {"path": Path(data)}
    return Matrix(**keys, usual_decimal=reading["decimal"])


def _empty_rows(X: Floats, table: Table) -> list[str]:
    empty = np.flatnonzero(np.isnan(X).mean(axis=1) > 0.5)
    return [f"Over half the features are missing in {table.where(empty)}."] * bool(len(empty))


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
