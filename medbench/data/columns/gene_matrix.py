"""Merges a gene matrix's repeated names, and joins its labels from a second file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.errors import DataError, listing
from medbench.data.cells.numbers import as_numbers
from medbench.data.cells.text_values import MISSING, as_text, fold
from medbench.data.columns.features import WIDE, infer_features
from medbench.data.readers import read_table
from medbench.data.readers.gct import CLS_ROWS
from medbench.data.readers.request import reading_stop, samples_are_columns
from medbench.data.source import File, Matrix, Source
from medbench.data.table import Table, column_name, objects
from medbench.stats.counts import defined_mean

_PREFIX_COLUMN = "sample prefix"
_NUMBERED = re.compile(r"(\D+?)[\W_]*\d.*")
_MAX_PREFIXES = 10
_TRANSPOSED = "Its samples seem to be its columns."


def with_unique_names(
    table: Table, merge: bool, missing: frozenset[str], roles: Sequence[str] = ()
) -> Table:
    """The table with repeated columns averaged, if `merge` allows it and none has a role."""
    repeated = [name for name, count in Counter(table.names).items() if count > 1]
    if not repeated:
        return table
    # A role that names a field leaves the gene of that name free.
    named = (x if table.index(x) is None else table.resolve(x, "label") for x in roles)
    reserved = {column_name(x).casefold() for x in named if x not in table.extras}
    exact = table.extras.union(table.roles.values())
    if clash := [name for name in repeated if name in exact or name.casefold() in reserved]:
        raise DataError(
            f"{table.origin} has several columns named '{clash[0]}', and a label or another role"
            " is never averaged. Rename all but one."
        )
    if not merge:
        cause = f"It has repeated headers: {listing(repeated)}."
        if table.line_word != "column" and len(table.names) < WIDE:
            raise DataError(
                f"{table.origin}: {cause} Rename them or, if they are probes of one gene, add"
                " `duplicates: mean`."
            )
        advice = "If they are probes of one gene, add `duplicates: mean`."
        raise reading_stop(table.origin, "repeated", cause, advice, duplicates="mean")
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


def with_labels(table: Table, file: Matrix, labels: File, rows: Ints, n_read: int) -> Table:
    """The table, which has these `rows` of its file, with the columns of the `labels` file."""
    sheet = read_table(labels, [labels.id] if labels.id else [], verbatim=["*"])
    if sheet.line_word == CLS_ROWS:
        if len(sheet) != n_read:
            raise DataError(
                f"{sheet.origin} has {len(sheet):,} labels, but {table.origin} has {n_read:,}"
                f" samples.{'' if table.line_word == 'column' else ' Add `transpose: true`.'}"
            )
        return _with_columns(table, sheet.take(rows), sheet.names)
    if labels.id is None:
        raise DataError("`labels` needs `id`, the column of sample ids in that file.")
    sheet = with_unique_names(sheet, False, MISSING)
    sheet_id = sheet.resolve(labels.id, "labels.id")
    if not file.transpose and table.index(as_text(sheet[sheet_id][:1])[0]) is not None:
        raise samples_are_columns(table.origin, _TRANSPOSED)
    id_column = table.resolve(file.id or table.roles.get("id") or labels.id, "id")
    table = replace(table, roles=table.roles | {"id": id_column})
    return _joined_by_id(table, id_column, sheet, sheet_id)


def _joined_by_id(table: Table, id_column: str, sheet: Table, sheet_id: str) -> Table:
    ids, sheet_ids = as_text(table[id_column]), as_text(sheet[sheet_id])
    for origin, names in ((table.origin, ids), (sheet.origin, sheet_ids)):
        if twice := [name for name, count in Counter(map(fold, names)).items() if count > 1]:
            raise DataError(f"{origin} has a sample id more than once: {listing(twice)}.")
    row_of = {fold(name): row for row, name in enumerate(sheet_ids)}
    if absent := [name for name in ids if fold(name) not in row_of]:
        raise DataError(
            f"{sheet.origin} has no row for these samples of {table.origin}: {listing(absent)}."
            f" Add them, or leave them out with `exclude: {{{id_column}: [...]}}`."
        )
    rows = np.array([row_of[fold(name)] for name in ids])
    return _with_columns(table, sheet.take(rows), [x for x in sheet.names if x != id_column])


def _with_columns(table: Table, sheet: Table, names: list[str]) -> Table:
    """The table with the sheet's columns, never features, in place of fields of their names."""
    if clash := set(names) & set(table.names) - table.extras:
        raise DataError(f"{table.origin} and {sheet.origin} both have a column '{min(clash)}'.")
    kept = [index for index, name in enumerate(table.names) if name not in names]
    label = {"label": sheet.roles["label"]} if "label" in sheet.roles else {}
    return replace(
        table,
        names=[*(table.names[x] for x in kept), *names],
        cells=[*(table.cells[x] for x in kept), *(sheet[name] for name in names)],
        extras=table.extras.union(names),
        roles=table.roles | label,
    ).noting(*sheet.findings)


def with_a_way_to_labels(table: Table, source: Source) -> Table:
    """The table if it has a label; otherwise stops, and says where the labels can come from."""
    label = source.label or table.roles.get("label")
    if label is not None and table.index(label) is not None:
        return table
    if table.line_word != "column":
        if not source.transpose and _has_genes_in_rows(table):
            raise samples_are_columns(table.origin, _TRANSPOSED)
        return table
    matches = [_NUMBERED.fullmatch(name) for name in table.cells[0]]
    prefixes = [match[1] for match in matches if match]
    if len(prefixes) == len(table) and 1 < len(set(prefixes)) <= min(_MAX_PREFIXES, len(table) / 2):
        table = table.with_extras({_PREFIX_COLUMN: objects(prefixes)})
    if label is not None:
        return table
    choices = [
        f"'{name}' ({listing(levels, 3)})"
        for name in table.names
        if name in table.extras
        and 1 < len(levels := sorted(set(as_text(table[name])))) <= len(table) / 2
    ]
    add_label = f"Add `label` (`init --label`), one of: {listing(choices, 12)}. Or add"
    raise DataError(
        f"{table.origin} needs its samples' classes. {add_label if choices else 'Add'} `labels`"
        " (`init --labels`): a CLS file, or a table of sample ids and classes."
    )


def _has_genes_in_rows(table: Table) -> bool:
    """Whether it is many named rows of numbers alone, with no column that could be a class."""
    if len(table) < 100 or len(table.names) < 7 or not table.cells[0].dtype.hasobject:
        return False
    if as_numbers(table.cells[0][:100], table.decimal, MISSING) is not None:
        return False
    columns = (as_numbers(cells[:1000], table.decimal, MISSING) for cells in table.cells[-6:])
    distinct = (len(set(cells[:1000].tolist())) for cells in table.cells[:WIDE])
    return all(x is not None for x in columns) and min(distinct) > _MAX_PREFIXES
