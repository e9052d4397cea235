"""From file keys to one table with unique names, its labels joined and its rows chosen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.errors import DataError
from medbench.data.catalogue import catalogue_table
from medbench.data.columns.gene_matrix import join_labels, with_unique_names
from medbench.data.columns.labels import check_values_occur
from medbench.data.columns.roles import holds
from medbench.data.columns.text_values import as_text
from medbench.data.readers import read_table
from medbench.data.source import Matrix, Names, Source
from medbench.data.table import Table


def open_table(
    file: Matrix,
    hints: Sequence[str],
    missing: frozenset[str],
    exclude: dict[str, Names] | None = None,
    *,
    verbatim: Sequence[str] = (),
) -> tuple[Table, Ints]:
    """The table, and each kept row's place in the file. `hints` help to find the header."""
    own = isinstance(file, Source)
    # With a test file, an excluded value may occur in that file alone.
    must_occur = isinstance(file, Source) and file.test is None
    if isinstance(file, Source) and file.name:
        table = catalogue_table(file.name)
    else:
        table = read_table(file, hints, transpose=file.transpose)
        table = with_unique_names(table, file.duplicates == "mean", missing)
    n_read = len(table)
    rows, pending = np.arange(len(table)), dict(exclude or {})

    def leave_out(names: list[str]) -> None:
        nonlocal table, rows
        unwanted = np.zeros(len(table), dtype=bool)
        for name in names:
            values, column = pending.pop(name), table.resolve(name, "exclude")
            if must_occur:
                check_values_occur(table, column, values, "exclude")
            unwanted |= holds(table[column], values)
        if unwanted.all():
            raise DataError(f"`exclude` leaves no rows of {table.origin}.")
        if unwanted.any():
            table, rows = table.take(~unwanted), rows[~unwanted]

    leave_out([name for name in pending if table.index(name) is not None])
    if file.labels is not None:
        if file.labels.id is None:
            raise DataError("`labels` needs `id`, the column of sample ids in that file.")
        sheet = read_table(file.labels, [file.labels.id])
        sheet = with_unique_names(sheet, False, missing)
        sheet_id = sheet.resolve(file.labels.id, "labels.id")
        if not file.transpose and table.index(as_text(sheet[sheet_id])[0]) is not None:
            raise DataError(f"The samples of {table.origin} are columns. Add `transpose: true`.")
        own_id = table.resolve(file.id or table.roles.get("id") or file.labels.id, "id")
        table.roles["id"] = own_id
        table = join_labels(table, own_id, sheet, sheet_id)
    leave_out(list(pending) if own else [x for x in pending if table.index(x) is not None])
    return replace(table, excluded=n_read - len(rows)), rows
