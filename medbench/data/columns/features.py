"""Turns a table's feature columns into one matrix, or says what stops that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding, StopError
from medbench.core.samples import Columns
from medbench.data.columns.diagnosis import date_problem, diagnose, number_problem
from medbench.data.columns.numbers import as_numbers, readings
from medbench.data.columns.text_values import code_text, recode
from medbench.data.table import Table

_WIDE = 500


@dataclass
class Features:
    X: Floats
    columns: Columns
    problems: dict[str, Finding] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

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
) -> Features:
    """Each column is numbers if it can be, and otherwise a category."""
    by_column = np.full((len(names), len(table)), np.nan)
    features = Features(by_column, Columns(np.array(names, dtype=np.str_)))
    plain = _read_in_blocks(table, names, missing, by_column)
    for index, name in enumerate(names):
        declared = name in categorical or (name in table.categories and name not in numeric)
        if not declared and plain[index]:
            continue
        if not declared and (values := as_numbers(table[name], table.decimal, missing)) is not None:
            by_column[index] = values
            continue
        coded = code_text(table[name], missing)
        verdict = None if declared else "numbers" if name in numeric else diagnose(coded.levels)
        if verdict == "dates":
            features.problems[name] = date_problem(name, coded.levels[0])
        elif verdict == "numbers":
            features.problems[name] = number_problem(table, name, missing)
        else:
            by_column[index] = np.where(coded.codes < 0, np.nan, coded.codes)
            features.columns.levels[index] = coded.levels
            features.findings += [same_value(f"'{name}'", ways) for ways in coded.merged[:3]]
    return _finished(features, table, missing)


def match_features(table: Table, columns: Columns, missing: frozenset[str]) -> Features:
    """Read new rows as the training rows were read, matching columns by name."""
    names: list[str] = columns.names.tolist()
    if absent := [f"'{name}'" for name in names if table.index(name) is None]:
        raise DataError(f"{table.origin} lacks columns that training had: {listing(absent)}.")
    by_column = np.full((len(names), len(table)), np.nan)
    features = Features(by_column, columns)
    plain = _read_in_blocks(table, names, missing, by_column)
    for index, name in enumerate(names):
        if plain[index] and index not in columns.levels:
            continue
        if index in columns.levels:
            codes = recode(code_text(table[name], missing), columns.levels[index], unknown=-2)
            by_column[index] = np.where(codes < 0, np.nan, codes)
            if len(unseen := np.flatnonzero(codes == -2)):
                note = (
                    f"In {table.origin}, '{name}' has a level that training never saw"
                    f" ({table.where(unseen)}); it counts as missing."
                )
                features.findings.append(Finding("unseen_level", note))
        elif (values := as_numbers(table[name], table.decimal, missing)) is not None:
            by_column[index] = values
        else:
            features.problems[name] = number_problem(table, name, missing)
    return _finished(features, table, missing)


def _read_in_blocks(
    table: Table, names: Sequence[str], missing: frozenset[str], by_column: Floats
) -> list[bool]:
    """Fill in the runs of genes that are all numbers, and say which those are.

    A short column costs more to visit than to convert, and its cells lie far apart in memory.
    """
    plain = [False] * len(names)
    for block in row_blocks(len(names), len(table), 20_000) if len(names) > _WIDE else ():
        cells = [table[name] for name in names[block]]
        if len({column.dtype for column in cells}) == 1:
            values = as_numbers(np.array(cells).T.ravel(), table.decimal, missing)
            if values is not None:
                by_column[block], plain[block] = (
                    values.reshape(len(table), -1).T,
                    [True] * len(cells),
                )
    return plain


def same_value(column: str, ways: Sequence[str]) -> Finding:
    spellings = listing([repr(way) for way in ways], 4)
    return Finding("merged_spellings", f"In {column}, {spellings} are read as one value.")


def _finished(features: Features, table: Table, missing: frozenset[str]) -> Features:
    by_column = features.X
    # A code such as −999 is missing however it is stored or padded with zeros.
    if codes := [value for text in missing for value in list(readings(text).values())[:1]]:
        by_column[np.isin(by_column, codes) & ~features.columns.categorical[:, None]] = np.nan
    # Past 1e100, squares and their sums overflow.
    extreme = np.abs(by_column) > 1e100
    for index in np.flatnonzero(extreme.any(axis=1))[:100]:
        name = str(features.columns.names[index])
        features.problems[name] = Finding(
            "numbers",
            f"Column '{name}' has an infinity or a value past 1e100"
            f" ({table.where(np.flatnonzero(extreme[index]))}). Correct those cells, list the"
            " value under `missing`, or add the column to `drop`.",
            "stop",
        )
    features.X = np.ascontiguousarray(by_column.T)
    return features
