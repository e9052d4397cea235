"""A file's named columns, before any is given a type or a role."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import Bools, Ints
from medbench.core.errors import DataError, listing, suggestion
from medbench.core.findings import Finding

# Numbers, or objects: text, or one array of pixels a row.
Cells = NDArray[Any]

# Ends the name of a field that describes the samples, where a gene has the same name.
_FIELD = " (field)"
# The spec's keys that mean the field, and not the gene.
_ABOUT_SAMPLES = ("label", "group", "site", "split", "id", "exclude", "subgroups")


def column_name(header: object) -> str:
    """A header with its accents composed, and with no padding or line break."""
    return " ".join(unicodedata.normalize("NFC", str(header)).split())


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]
    cells: list[Cells]
    # The number by which the user finds each row, and what that number counts.
    lines: Ints
    line_word: str = "row"
    origin: str = ""
    folder: Path = Path()
    decimal: str = "."
    # The code page that was stated or guessed, where the text is not Unicode.
    encoding: str | None = None
    # What the format itself says: its categories, columns that are never features, and roles.
    categories: frozenset[str] = frozenset()
    extras: frozenset[str] = frozenset()
    roles: dict[str, str] = field(default_factory=dict)
    # The variable labels of SPSS, Stata and SAS, by column.
    descriptions: dict[str, str] = field(default_factory=dict)
    # The format has no column names, so they were numbered.
    unnamed: bool = False
    # What the reader did that the user should know.
    findings: tuple[Finding, ...] = ()
    # A gene matrix's columns of text, which were left out because they are not samples.
    annotations: tuple[str, ...] = ()
    # Whether images keep their channels.
    colour: bool = False
    # Rows that the spec's `exclude` left out.
    excluded: int = 0

    @property
    def width(self) -> int:
        return len(self.names) - len(self.extras)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _indices(self) -> dict[str, int]:
        folded: dict[str, int] = {}
        for index, name in enumerate(self.names):
            folded[name.casefold()] = -1 if name.casefold() in folded else index
        unambiguous = {name: index for name, index in folded.items() if index >= 0}
        return unambiguous | {name: index for index, name in enumerate(self.names)}

    def index(self, name: str) -> int | None:
        """The column's position. Letter case counts only where two columns differ by it alone."""
        name = column_name(name)
        exact = self._indices.get(name)
        return self._indices.get(name.casefold()) if exact is None else exact

    def resolve(self, name: str, key: str) -> str:
        """The file's own spelling of the column that the spec's `key` names."""
        if key in _ABOUT_SAMPLES and self.index(name + _FIELD) is not None:
            name += _FIELD
        if (index := self.index(name)) is None:
            hint = suggestion(name, self.names)
            raise DataError(f"{self.origin} has no column '{name}' (`{key}`). {hint}")
        return self.names[index]

    def __getitem__(self, name: str) -> Cells:
        index = self.index(name)
        assert index is not None
        return self.cells[index]

    def take(self, rows: Ints | Bools | slice) -> "Table":
        return replace(self, cells=[column[rows] for column in self.cells], lines=self.lines[rows])

    def keeping(self, indices: Iterable[int]) -> "Table":
        """The table with only these columns."""
        kept = list(indices)
        names, cells = [self.names[x] for x in kept], [self.cells[x] for x in kept]
        return replace(self, names=names, cells=cells)

    def path_of(self, cell: object) -> Path:
        return self.folder / str(cell).strip().replace("\\", "/")

    def noting(self, *findings: Finding) -> "Table":
        return replace(self, findings=(*self.findings, *findings))

    def with_extras(self, columns: Mapping[str, Cells]) -> "Table":
        """The table with columns that describe its rows and are never features, after the ids.

        Where a name is taken, the ids give way to the new column, and the new column to a gene.
        """
        first, *others = self.names
        names, roles, taken = list(map(column_name, columns)), self.roles, set(self.names)
        if roles.get("id") == first and first.casefold() in map(str.casefold, names):
            first, taken = f"{first} id", set(others)
            roles = roles | {"id": first}
        names = [name + _FIELD * (name in taken) for name in names]
        return replace(
            self,
            names=[first, *names, *others],
            cells=[self.cells[0], *columns.values(), *self.cells[1:]],
            extras=self.extras.union(names),
            roles=roles,
        )

    def where(self, rows: Ints) -> str:
        """The rows as the user finds them, such as "lines 4, 9 and 3 more"."""
        return f"{self.line_word}{'s' * (len(rows) > 1)} {listing(self.lines[rows].tolist(), 5)}"


def objects(values: Sequence[Any]) -> Cells:
    return np.fromiter(values, dtype=object, count=len(values))


def counted_table(names: Sequence[object], cells: list[Cells], **facts: Any) -> Table:
    """A table from a format that has no lines; its rows count from 1."""
    if not cells or not len(cells[0]):
        raise DataError("It holds no rows.")
    lines = np.arange(1, len(cells[0]) + 1)
    return Table([column_name(name) for name in names], cells, lines, **facts)
