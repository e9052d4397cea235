"""Tells that two datasets come from the same rows."""

import hashlib
from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.digests import digest
from medbench.core.samples import Samples
from medbench.core.state import Saved
from medbench.data.cells.numbers import as_numbers, readings
from medbench.data.cells.text_values import MISSING, as_text, number_text
from medbench.data.table import Table

_ROWS, _COLUMNS = 500, 50


@dataclass(frozen=True, kw_only=True)
class Checksums(Saved, tag="checksums"):
    """A whole cohort's identity. None is of one row or one id, so none can confirm a patient."""

    # Of the table as it was read, which survives another choice of columns or classes.
    tables: tuple[str, ...]
    # Of the predictors with the labels, which survives another file format.
    rows: str
    # Of each measured column, which survives other labels and fewer columns.
    columns: tuple[str, ...]

    @classmethod
    def of(cls, data: Samples, *tables: str) -> "Checksums":
        """The checksums of these rows, in whatever order they come."""
        # Single precision, since saving a table again may change its last digits.
        hashes = np.empty(len(data), dtype=np.int64)
        with np.errstate(over="ignore"):
            for rows in row_blocks(len(data), len(data.columns)):
                hashes[rows] = row_hashes(data.X[rows].astype(np.float32).astype(np.float64))
        # Two small cohorts can match on a few coarse columns, but hardly on their labels as well.
        return cls(tables=tables, rows=digest(np.sort(hashes + data.y)), columns=fingerprints(data))

    def match(self, other: "Checksums") -> bool:
        ours, theirs = set(self.columns), set(other.columns)
        return (
            self.rows == other.rows
            or any(table and table in other.tables for table in self.tables)
            or 2 * len(ours & theirs) > min(len(ours), len(theirs))
        )


def source_checksum(table: Table) -> str:
    """Hashes the table's size and evenly spread cells, whichever were read as text."""
    state = hashlib.sha256(repr((len(table), table.width)).encode())
    for column in table.cells[: table.width : table.width // _COLUMNS + 1]:
        cells = column[:: len(table) // _ROWS + 1]
        if (
            isinstance(cells[0], str)
            and (found := as_numbers(cells, table.decimal, MISSING)) is not None
        ):
            cells = found
        if isinstance(cells[0], np.ndarray):
            state.update(b"".join(image.tobytes() for image in cells[:50]))
        elif cells.dtype.kind == "O":
            state.update(ascii([_as_value(x, table.decimal) for x in cells.tolist()]).encode())
        else:
            state.update(ascii(as_text(cells)).encode())
    return state.hexdigest()


def _as_value(text: str, mark: str) -> str:
    """The cell as `as_text` spells it in a column of numbers."""
    by_mark = readings(text)
    if (number := by_mark.get(mark, by_mark.get("."))) is not None:
        return number_text(number)
    return "" if text.strip() in MISSING else text


def row_hashes(X: Floats) -> Ints:
    odd = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    hashes = np.empty(len(X), dtype=np.uint64)
    for block in row_blocks(len(X), X.shape[1], 50_000):
        # Adding 0 turns −0 into 0. The shifts bring down the bits that small whole numbers use.
        bits = (X[block] + 0.0).view(np.uint64)
        bits ^= bits >> 32
        bits ^= bits >> 16
        hashes[block] = bits @ odd
    return hashes.view(np.int64)


def fingerprints(data: Samples, most: int = 64) -> tuple[str, ...]:
    """A hash of each measured column's values in any order: the `most` smallest hashes."""
    totals = np.zeros(len(data.columns), dtype=np.uint64)
    for rows in row_blocks(len(data), len(totals), CACHED_CELLS):
        # Single precision, since saving a table again may change its last digits.
        with np.errstate(over="ignore"):
            bits = data.X[rows].astype(np.float32).view(np.uint32).astype(np.uint64)
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(29)
        totals += bits.sum(axis=0)
    # Columns of a few values, or of 1 to n, are alike in many datasets.
    first = np.sort(data.X[:: len(data) // 100 + 1], axis=0)
    steps = np.diff(first, axis=0)
    measured = ((steps > 0).sum(axis=0) >= min(10, len(first) // 2)) & (
        np.fmax.reduce(steps) > np.fmin.reduce(steps)
    )
    return tuple(f"{x:x}" for x in np.sort(totals[measured])[:most].tolist())
