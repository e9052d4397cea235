"""SPSS, Stata and SAS files, with their value labels and declared missing codes."""

import codecs
import re
from collections.abc import Mapping
from typing import IO, Any

import numpy as np

from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.data.readers.request import UNKNOWN_CODE_PAGE, Request, optional_library
from medbench.data.readers.times import DURATIONS, dates, duration_note, time_unit
from medbench.data.readers.value_labels import apply_value_labels, labelled_texts
from medbench.data.table import Cells, Table, column_name, counted_table


def read_statistical(kind: str, stream: IO[bytes], request: Request) -> Table:
    """The table of a file that pyreadstat's function read_`kind` reads."""
    library = optional_library("pyreadstat", "An SPSS, Stata or SAS file", "stats")
    # A transport file records no code page, and a portable file has its own table of characters.
    encoding = request.file.encoding or (request.file.usual_encoding if kind == "xport" else None)
    fixed = {"output_format": "dict", "disable_datetime_conversion": True}
    if encoding and kind != "por":
        fixed["encoding"] = codecs.lookup(encoding).name

    def read(**options: Any) -> Any:
        stream.seek(0)
        try:
            return getattr(library, f"read_{kind}")(stream, **fixed, **options)
        except (UnicodeDecodeError, library.ReadstatError) as error:
            if re.search("codec|encoding", str(error)):
                raise DataError(UNKNOWN_CODE_PAGE) from None
            raise

    about = read(metadataonly=True)[1]
    request.limits.check_cells((about.number_rows or 0) * about.number_columns)
    # Some of these formats do not state their length.
    unstated = request.limits.cells // max(about.number_columns, 1) + 1
    columns, about = read(row_limit=0 if about.number_rows else unstated)
    request.limits.check_cells(sum(map(len, columns.values())))
    labels = about.variable_value_labels
    if kind == "sas7bdat":
        labels = _catalogue_labels(library, about.variable_to_label, request)
    notes: list[Finding] = []

    def cells_of(name: str, values: list[Any]) -> Cells:
        stored, meanings = about.readstat_variable_types[name], labels.get(name, {})
        if stored == "string":
            return labelled_texts([x if isinstance(x, str) else "" for x in values], meanings)
        numbers = np.array(values, dtype=np.float64)
        if (unit := time_unit(kind, about.original_variable_types[name])) in DURATIONS:
            notes.append(duration_note(name, unit))
        elif unit:
            return dates(kind, numbers, unit)
        if stored == "float":
            # Stata's 4-byte 5.1 would otherwise be 5.0999999, and match no code.
            numbers = numbers.astype(np.float32).astype(str).astype(float)
        return apply_value_labels(name, numbers, meanings, request, notes) if meanings else numbers

    cells = {name: cells_of(name, values) for name, values in columns.items()}
    named = (x for x in labels if x in cells and cells[x].dtype.hasobject)
    described = about.column_names_to_labels.items()
    return counted_table(
        list(cells),
        list(cells.values()),
        categories=frozenset(map(column_name, named)),
        descriptions={column_name(name): column_name(text) for name, text in described if text},
        encoding=encoding,
        findings=tuple(notes),
    )


def _catalogue_labels(library: Any, formats: Mapping[str, str], request: Request) -> dict[str, Any]:
    """The value labels, which SAS keeps in a second file."""
    assert request.file.path is not None
    for stem in (request.file.path.stem, "formats"):
        if (path := request.file.path.with_name(f"{stem}.sas7bcat")).is_file():
            sets = library.read_sas7bcat(path, output_format="dict")[1].value_labels
            return {name: sets[form] for name, form in formats.items() if form in sets}
    return {}
