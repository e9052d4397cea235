"""Opens a file as one table with unique names, its labels joined and its rows chosen."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.errors import DataError
from medbench.data.catalogue import catalogue_table
from medbench.data.columns.gene_matrix import with_a_way_to_labels, with_labels, with_unique_names
from medbench.data.columns.labels import check_values_occur
from medbench.data.columns.roles import holds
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
    on_read: Callable[[Table], object] = lambda table: None,
) -> tuple[Table, Ints]:
    """The table, and each kept row's position in the file.

    `hints` help to find the header. For new rows, `verbatim` names what training read as text.
    `on_read` gets the table before any row is left out.
    """
    # With a test file, an excluded value may occur in that file alone.
    must_occur = isinstance(file, Source) and file.test is None
    if isinstance(file, Source) and file.name:
        table = catalogue_table(file.name)
    else:
        table = _read(file, hints, missing, [*verbatim, *(exclude or ())])
    on_read(table)
    n_read = len(table)
    rows, pending = np.arange(len(table)), dict(exclude or {})

    def leave_out(names: list[str]) -> None:
        nonlocal table, rows
        unwanted = np.zeros(len(table), dtype=bool)
        for name in names:
            values, column = pending.pop(name), table.resolve(name, "exclude")
            values = tuple(x for x in values if x not in table.annotations)
            if must_occur:
                check_values_occur(table, column, values, "exclude")
            unwanted |= holds(table[column], values)
        if unwanted.all():
            raise DataError(f"`exclude` leaves no rows of {table.origin}.")
        if unwanted.any():
            table, rows = table.take(~unwanted), rows[~unwanted]

    leave_out([name for name in pending if table.index(name) is not None])
    if file.labels is not None:
        table = with_labels(table, file, file.labels, rows, n_read)
    # Only the training file must have each column that `exclude` names.
    leave_out([x for x in pending if isinstance(file, Source) or table.index(x) is not None])
    return replace(table, excluded=n_read - len(rows)), rows


def _read(
    file: Matrix, hints: Sequence[str], missing: frozenset[str], verbatim: list[str]
) -> Table:
    named = [file.label, file.id, file.labels.id if file.labels else None]
    # In new rows, what training read as numbers stays so, whichever of their values have labels.
    numeric: Names = ("*",)
    if isinstance(file, Source):
        named += [file.site, *file.columns_by_role().values(), file.image]
        verbatim, numeric = [*verbatim, *file.categorical], file.numeric
    roles = [name for name in named if name]
    table = read_table(
        file, hints, transpose=file.transpose, verbatim=[*verbatim, *roles], numeric=numeric
    )
    if isinstance(file, Source) and file.labels is None:
        table = with_a_way_to_labels(table, file)
    return with_unique_names(table, file.duplicates == "mean", missing, roles)
