"""Turns a table's feature columns into one matrix, or says what stops that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Bools, Floats, Ints, extremes, row_blocks
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding, StopError
from medbench.core.originals import Originals
from medbench.core.samples import Columns
from medbench.data.cells.numbers import as_numbers, numbers_among
from medbench.data.cells.text_values import Coded, as_text, code_text, recode, with_initials_merged
from medbench.data.cells.units import without_unit
from medbench.data.columns import diagnosis
from medbench.data.table import Cells, Table, objects

WIDE = 500
_BLOCK_ROWS = 2048
# Past this, squares and their sums overflow.
_LARGEST = 1e100
# A column with one of these marks and otherwise empty cells is a tick box, and has this level too.
_TICKS = frozenset({"x", "✓", "✔", "√", "☑", "✗", "×", "y", "yes", "checked"})
_UNTICKED = "(blank)"


@dataclass
class Features:
    X: Floats
    columns: Columns
    problems: dict[str, Finding] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    # Of new rows: for each category, the rows whose level training never saw. They are gaps in X.
    unseen: dict[int, Ints] = field(default_factory=dict)
    originals: Originals | None = None

    def checked(self, table: Table) -> "Features":
        if self.problems:
            raise StopError(table.origin, list(self.problems.values()))
        return self


def infer_features(
    table: Table,
    names: Sequence[str],
    missing: frozenset[str],
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    keep: Collection[str] = (),
) -> Features:
    """Each column is numbers if it can be, and otherwise a category."""
    features = Features(np.empty(0), Columns(np.array(names, dtype=np.str_)))
    by_column = _read_in_blocks(table, names, missing)
    for index, name in enumerate(names):
        declared = name in categorical or (name in table.categories and name not in numeric)
        if not declared and index in by_column:
            continue
        if not declared and (values := as_numbers(table[name], table.decimal, missing)) is not None:
            by_column[index] = values
            if name not in keep and (
                problem := diagnosis.mark_problem(table, name, values)
                or (name not in numeric and diagnosis.zeros_problem(name, table[name]))
            ):
                features.problems[name] = problem
            continue
        coded, verdict = code_text(table[name], missing), None
        if not declared:
            verdict = "numbers" if name in numeric else diagnosis.diagnose(coded.levels)
        if verdict == "numbers" and (name in numeric or name not in keep):
            if (values := _measurements(features, table, name, missing)) is not None:
                by_column[index] = values
                continue
        elif name not in keep:
            coded = _with_unticked(with_initials_merged(coded), table[name])
        by_column[index] = np.where(coded.codes < 0, np.nan, coded.codes)
        features.columns.levels[index] = coded.levels
        if coded.merged:
            # The spellings are not shown, since a level may be one patient's.
            note = f"In '{name}', spellings that differ by case, padding or shortening are one."
            features.findings.append(Finding("merged_spellings", note))
        if verdict and name in keep and name not in numeric:
            note = (
                f"'{name}' looks like {verdict}, but is kept as {len(coded.levels):,} categories."
            )
            features.findings.append(Finding("kept_as_category", note))
        elif verdict == "dates":
            features.problems[name] = diagnosis.date_problem(name, coded.levels[0])
    return _finished(features, by_column, table, missing)


def _measurements(
    features: Features, table: Table, name: str, missing: frozenset[str]
) -> Floats | None:
    """A column's numbers without their unit and flags. Adds a note, or else what stops that."""
    texts = as_text(table[name])
    numbers, unit = without_unit([x for x in texts if x.strip() not in missing], name)
    bare = replace(table, names=[name], cells=[objects([numbers.get(x, x) for x in texts])])
    if (values := as_numbers(bare[name], table.decimal, missing)) is None:
        features.problems[name] = diagnosis.number_problem(bare, name, missing)
    elif problem := diagnosis.mark_problem(bare, name, values):
        features.problems[name] = problem
    else:
        what = f"the unit '{unit}'" if unit else "flags such as H and L"
        note = f"In {table.origin}, '{name}' is read as numbers, without {what}."
        features.findings.append(Finding("units", note))
    return values


def _with_unticked(coded: Coded, cells: Cells) -> Coded:
    """A tick box with its empty cells as a level. Any other column stays as it is."""
    if len(coded.levels) != 1 or coded.levels[0].casefold() not in _TICKS:
        return coded
    if not (empty := _are_empty(cells)).any():
        return coded
    codes = np.select([empty, coded.codes == 0], [0, 1], -1)
    return Coded(codes, (_UNTICKED, *coded.levels), coded.merged)


def _are_empty(cells: Cells) -> Bools:
    return np.array([not text.strip() for text in as_text(cells)])


def match_features(
    table: Table, columns: Columns, missing: frozenset[str], keep: Collection[str] = ()
) -> Features:
    """Reads new rows as the training rows were read, matching columns by name."""
    names: list[str] = columns.names.tolist()
    if absent := [f"'{name}'" for name in names if table.index(name) is None]:
        raise DataError(f"{table.origin} lacks columns that training had: {listing(absent)}.")
    features = Features(np.empty(0), columns)
    by_column = _read_in_blocks(table, names, missing)
    for index, name in enumerate(names):
        if index in columns.levels:
            codes = recode(code_text(table[name], missing), columns.levels[index], unknown=-2)
            if _UNTICKED in columns.levels[index]:
                codes[_are_empty(table[name])] = columns.levels[index].index(_UNTICKED)
            by_column[index] = np.where(codes < 0, np.nan, codes)
            if len(unseen := np.flatnonzero(codes == -2)):
                features.unseen[index] = unseen
                note = (
                    f"In {table.origin}, '{name}' has a level that training never saw"
                    f" ({table.where(unseen)}); it counts as missing."
                )
                features.findings.append(Finding("unseen_level", note))
        elif index in by_column:
            continue
        elif (values := as_numbers(table[name], table.decimal, missing)) is not None:
            by_column[index] = values
            if name not in keep and (problem := diagnosis.mark_problem(table, name, values)):
                features.problems[name] = problem
        elif (codes := recode(code_text(table[name], missing), ("0", "1"), unknown=-2)).min() > -2:
            # Another program saved 0 and 1 as FALSE and TRUE.
            by_column[index] = np.where(codes < 0, np.nan, codes)
        else:
            values = _measurements(features, table, name, missing)
            by_column[index] = np.full(len(table), np.nan) if values is None else values
    return _finished(features, by_column, table, missing).checked(table)


def _read_in_blocks(
    table: Table, names: Sequence[str], missing: frozenset[str]
) -> dict[int, Floats]:
    """The runs of genes that are all numbers.

    A short column costs more to visit than to convert, and its cells lie far apart in memory.
    """
    by_column: dict[int, Floats] = {}
    for block in row_blocks(len(names), len(table), 20_000) if len(names) > WIDE else ():
        cells = [table[name] for name in names[block]]
        if all(column.dtype == np.float64 for column in cells):
            by_column.update(enumerate(cells, block.start))
        elif len({column.dtype for column in cells}) == 1:
            values = as_numbers(np.array(cells).T.ravel(), table.decimal, missing)
            if values is not None:
                by_column.update(enumerate(values.reshape(len(table), -1).T, block.start))
    return by_column


def _finished(
    features: Features, by_column: dict[int, Floats], table: Table, missing: frozenset[str]
) -> Features:
    columns = [by_column[index] for index in range(len(by_column))]
    codes = numbers_among(missing)
    X = None if codes else _matrix_behind(columns)
    X = features.X = _joined(columns, len(table)) if X is None else X
    # A code such as −999 is missing however it is stored or padded with zeros.
    for block in row_blocks(len(X), X.shape[1], CACHED_CELLS) if codes else ():
        X[block][np.isin(X[block], codes) & ~features.columns.categorical] = np.nan
    extreme = (np.abs(extremes(X)) > _LARGEST).any(axis=0)
    for index in np.flatnonzero(extreme)[:100]:
        name, rows = str(features.columns.names[index]), np.abs(X[:, index]) > _LARGEST
        features.problems[name] = diagnosis.size_problem(table, name, np.flatnonzero(rows))
    return features


def _matrix_behind(columns: list[Floats]) -> Floats | None:
    """A reader's own matrix, if these are all its columns in order. That saves a copy."""
    base = columns[0].base if columns else None
    if not isinstance(base, np.ndarray) or base.shape[1:] != (len(columns),):
        return None
    X: Floats = base[: len(columns[0])]
    pairs = zip(columns, X.T, strict=True)
    is_same = all(a.__array_interface__ == b.__array_interface__ for a, b in pairs)
    return X if is_same and X.flags.c_contiguous else None


def _joined(columns: list[Floats], n_rows: int) -> Floats:
    """A block of rows at a time, which keeps to the cache and to one copy."""
    X = np.empty((n_rows, len(columns)))
    for start in range(0, n_rows if columns else 0, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        X[rows] = np.array([column[rows] for column in columns]).T
    return X
