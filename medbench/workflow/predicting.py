"""`predict`: apply a saved pipeline to new rows."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import MedbenchError
from medbench.core.files import write_atomically
from medbench.data.loading import features_like
from medbench.data.opening import open_table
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


def apply_model(file: str | os.PathLike[str], data: Any, **file_keys: Any) -> Applied:
    saved = load_model(Path(file))
    reading, columns, pipeline = saved.reading, saved.columns, saved.pipeline
    place = {"frame": data} if hasattr(data, "iloc") else {"path": Path(data)}
    layout = {key: reading[key] for key in ("id", "transpose", "duplicates", "comment")}
    given = {key: value for key, value in file_keys.items() if value is not None}
    missing = missing_spellings(reading["missing"])
    hints = [reading["image"]] if reading["image"] else columns.names[:3].tolist()
    table, rows = open_table(Matrix(**layout | given | place), hints, missing)
    features = features_like(table, columns, reading["image"], missing)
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
