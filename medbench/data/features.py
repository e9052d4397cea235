"""Turns a table's feature columns into one matrix, or says what stops that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.errors import DataError, listing
from medbench.core.samples import Columns
from medbench.data.diagnosis import Problem, date_problem, diagnose, number_problem
from medbench.data.numbers import as_numbers, readings
from medbench.data.table import Table
from medbench.data.text_values import code_text, recode

_WIDE = 500


@dataclass
class Features:
    X: Floats
    columns: Columns
    problems: dict[str, Problem] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def checked(self, table: Table) -> "Features":
        if self.problems:
            messages = [problem.message for problem in self.problems.values()]
            more = [f"And {len(messages) - 6:,} more columns."] * (len(messages) > 6)
            raise DataError(f"{table.origin}: " + "\n".join(messages[:6] + more))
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
    found = Features(by_column, Columns(np.array(names, dtype=np.str_)))
    plain = _read_in_blocks(table, names, missing, by_column)
    for place, name in enumerate(names):
        declared = name in categorical or (name in table.categories and name not in numeric)
        if not declared and plain[place]:
            continue
        if not declared and (values := as_numbers(table[name], table.decimal, missing)) is not None:
            by_column[place] = values
            continue
        coded = code_text(table[name], missing)
        verdict = None if declared else "numbers" if name in numeric else diagnose(coded.levels)
        if verdict == "dates":
            found.problems[name] = date_problem(name, coded.levels[0])
        elif verdict == "numbers":
            found.problems[name] = number_problem(table, name, missing)
        else:
            by_column[place] = np.where(coded.codes < 0, np.nan, coded.codes)
            found.columns.levels[place] = coded.levels
            found.notes += [f"In '{name}', {same_value(ways)}" for ways in coded.merged[:3]]
    return _finished(found, table, missing)


def match_features(table: Table, columns: Columns, missing: frozenset[str]) -> Features:
    """Read new rows as the training rows were read, matching columns by name."""
    names: list[str] = columns.names.tolist()
    if absent := [f"'{name}'" for name in names if table.place(name) is None]:
        raise DataError(f"{table.origin} lacks columns that training had: {listing(absent)}.")
    by_column = np.full((len(names), len(table)), np.nan)
    found = Features(by_column, columns)
    plain = _read_in_blocks(table, names, missing, by_column)
    for place, name in enumerate(names):
        if plain[place] and place not in columns.levels:
            continue
        if place in columns.levels:
            codes = recode(code_text(table[name], missing), columns.levels[place], unknown=-2)
            by_column[place] = np.where(codes < 0, np.nan, codes)
            if len(unseen := np.flatnonzero(codes == -2)):
                found.notes.append(
                    f"In {table.origin}, '{name}' has a level that training never saw"
                    f" ({table.where(unseen)}); it counts as missing."
                )
        elif (values := as_numbers(table[name], table.decimal, missing)) is not None:
            by_column[place] = values
        else:
            found.problems[name] = number_problem(table, name, missing)
    return _finished(found, table, missing)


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


def same_value(ways: Sequence[str]) -> str:
    return f"{listing([repr(way) for way in ways], 4)} are read as one value."


def _finished(found: Features, table: Table, missing: frozenset[str]) -> Features:
    by_column = found.X
    # A code such as −999 is missing however it is stored or padded with zeros.
    if codes := [value for text in missing for value in list(readings(text).values())[:1]]:
        by_column[np.isin(by_column, codes) & ~found.columns.categorical[:, None]] = np.nan
    # Past 1e100, squares and their sums overflow.
    extreme = np.abs(by_column) > 1e100
    for place in np.flatnonzero(extreme.any(axis=1))[:100]:
        name = str(found.columns.names[place])
        found.problems[name] = Problem(
            "numbers",
            f"Column '{name}' has an infinity or a value past 1e100"
            f" ({table.where(np.flatnonzero(extreme[place]))}). Correct those cells, list the"
            " value under `missing`, or add the column to `drop`.",
        )
    found.X = np.ascontiguousarray(by_column.T)
    return found
