"""What gene matrices need: repeated names merged, and labels joined from a second file."""

from collections import Counter
from dataclasses import replace

import numpy as np

from medbench.core.errors import DataError, listing
from medbench.data.columns.features import infer_features
from medbench.data.columns.text_values import as_text, fold
from medbench.data.table import Table
from medbench.stats.counts import defined_mean


def with_unique_names(table: Table, merge: bool, missing: frozenset[str]) -> Table:
    repeated = [name for name, count in Counter(table.names).items() if count > 1]
    if not repeated:
        return table
    if not merge:
        raise DataError(
            f"{table.origin} has repeated headers: {listing(repeated)}. Rename them or, if they"
            " are probes of one gene, add `duplicates: mean`."
        )
    indices: dict[str, list[int]] = {}
    for index, name in enumerate(table.names):
        indices.setdefault(name, []).append(index)
    cells = {name: table.cells[first] for name, (first, *_) in indices.items()}
    for name in repeated:
        names = [f"{name} ({copy + 1})" for copy in range(len(indices[name]))]
        copies = replace(table, names=names, cells=[table.cells[x] for x in indices[name]])
        X = infer_features(copies, names, missing, numeric=names).checked(table).X
        cells[name] = defined_mean(X, axis=1)
    return replace(table, names=list(cells), cells=list(cells.values()))


def join_labels(table: Table, own_id: str, sheet: Table, sheet_id: str) -> Table:
    """Add the sheet's columns to the matrix, by sample id. None of them becomes a feature."""
    ids, sheet_ids = as_text(table[own_id]), as_text(sheet[sheet_id])
    for origin, names in ((table.origin, ids), (sheet.origin, sheet_ids)):
        if twice := [name for name, count in Counter(map(fold, names)).items() if count > 1]:
            raise DataError(f"{origin} has a sample id more than once: {listing(twice)}.")
    row_of = {fold(name): row for row, name in enumerate(sheet_ids)}
    if absent := [name for name in ids if fold(name) not in row_of]:
        raise DataError(
            f"{sheet.origin} has no row for these samples of {table.origin}: {listing(absent)}."
            f" Add them, or leave them out with `exclude: {{{own_id}: [...]}}`."
        )
    rows = np.array([row_of[fold(name)] for name in ids])
    added = [name for name in sheet.names if name != own_id]
    if clash := [name for name in added if name in set(table.names)]:
        raise DataError(f"{table.origin} and {sheet.origin} both have a column '{clash[0]}'.")
    return replace(
        table,
        names=[*table.names, *added],
        cells=[*table.cells, *(sheet[name][rows] for name in added)],
        extras=table.extras | set(added),
    )
