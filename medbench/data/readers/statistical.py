"""SPSS, Stata and SAS files, with their value labels and declared missing codes."""

from collections.abc import Mapping
from datetime import date, time
from typing import IO, Any

import numpy as np

from medbench.core.findings import Finding
from medbench.data.readers.request import Request, optional_library
from medbench.data.readers.times import duration_note, iso_text
from medbench.data.readers.value_labels import apply_value_labels
from medbench.data.table import Cells, Table, column_name, counted_table, objects


def read_statistical(kind: str, stream: IO[bytes], request: Request) -> Table:
    """`kind` ends the name of pyreadstat's function."""
    library = optional_library("pyreadstat", "An SPSS, Stata or SAS file", "stats")
    encoding = {"encoding": request.file.encoding} if request.file.encoding else {}

    def read(**options: Any) -> Any:
        stream.seek(0)
        return getattr(library, f"read_{kind}")(stream, output_format="dict", **encoding, **options)

    about = read(metadataonly=True)[1]
    request.limits.check_cells((about.number_rows or 0) * about.number_columns)
    # Some of these formats do not state their length.
    unstated = request.limits.cells // max(about.number_columns, 1) + 1
    columns, about = read(row_limit=0 if about.number_rows else unstated)
    request.limits.check_cells(sum(map(len, columns.values())))
    notes: list[Finding] = []
    # As times of day, these would wrap at 24 hours.
    if clocks := [name for name, values in columns.items() if isinstance(_first(values), time)]:
        columns |= read(usecols=clocks, disable_datetime_conversion=True)[0]
        notes += [duration_note(x, "milliseconds" if kind == "dta" else "seconds") for x in clocks]
    for name, stored in about.readstat_variable_types.items():
        if stored == "float" and isinstance(_first(columns[name]), float):
            # Stata's 4-byte 5.1 would otherwise be 5.0999999, and match no code.
            columns[name] = np.array(columns[name], np.float32).astype(str).astype(float).tolist()
    labels = about.variable_value_labels
    if kind == "sas7bdat":
        labels = _catalogue_labels(library, about.variable_to_label, request)
    cells = {
        name: _cells(name, x, labels.get(name, {}), request, notes) for name, x in columns.items()
    }
    categories = frozenset(
        column_name(x) for x in labels if x in cells and cells[x].dtype.hasobject
    )
    return counted_table(list(cells), list(cells.values()), categories=categories).noting(*notes)


def _catalogue_labels(library: Any, formats: Mapping[str, str], request: Request) -> dict[str, Any]:
    """SAS keeps value labels in a second file."""
    assert request.file.path is not None
    for stem in (request.file.path.stem, "formats"):
        if (path := request.file.path.with_name(f"{stem}.sas7bcat")).is_file():
            sets = library.read_sas7bcat(path, output_format="dict")[1].value_labels
            return {name: sets[form] for name, form in formats.items() if form in sets}
    return {}


def _first(values: list[Any]) -> Any:
    return next((value for value in values if value is not None and value == value), None)


def _cells(
    name: str, values: list[Any], labels: Mapping[Any, str], request: Request, notes: list[Finding]
) -> Cells:
    first = _first(values)
    if isinstance(first, date):
        return objects([iso_text(x) if isinstance(x, date) else "" for x in values])
    if isinstance(first, str):
        return objects([labels.get(x, x) if isinstance(x, str) else "" for x in values])
    numbers = np.array(values, dtype=np.float64)
    return apply_value_labels(name, numbers, labels, request, notes) if labels else numbers
