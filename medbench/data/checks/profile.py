"""The view of a table that the checks share: a bounded number of its rows and columns."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.neighbourhoods import NO_LINKS, Links, links_to_first
from medbench.core.samples import UNLABELLED, Samples
from medbench.data.cells.numbers import as_numbers
from medbench.data.cells.text_values import MISSING, code_text, number_text
from medbench.data.columns.features import WIDE
from medbench.data.columns.roles import Roles
from medbench.data.source import NO_GROUP, Source
from medbench.data.table import Table

_RUNS, _RUN_LENGTH = 50, 200
_EDGE = 50
_UNGUARDED = ("label", "site", "split", "fold", "time", "start", "event", "competing")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    # Numbers, or positions among the levels, with NaN for a gap.
    values: Floats
    levels: tuple[str, ...] | None = None
    # Its position among the features, if it is one.
    feature: int | None = None

    @cached_property
    def gaps(self) -> Bools:
        return np.isnan(self.values)

    @cached_property
    def _tally(self) -> tuple[Floats, Ints]:
        return np.unique(self.values[~self.gaps], return_counts=True)

    @property
    def distinct(self) -> Floats:
        return self._tally[0]

    @property
    def counts(self) -> Ints:
        return self._tally[1]

    @cached_property
    def codes(self) -> Ints:
        """Positions among the distinct values; a gap comes after them all."""
        order = np.argsort(self.values)
        codes = np.empty(len(order), dtype=np.intp)
        # Sorted values are found several times faster.
        codes[order] = np.searchsorted(self.distinct, self.values[order])
        return codes

    @cached_property
    def whole(self) -> bool:
        return self.levels is None and not (self.distinct > np.floor(self.distinct)).any()

    @property
    def is_discrete(self) -> bool:
        return self.levels is not None or self.whole

    @property
    def texts(self) -> list[str]:
        """The distinct values, as they would be typed."""
        if self.levels is None:
            return [number_text(value) for value in self.distinct.tolist()]
        return [self.levels[int(code)] for code in self.distinct]


@dataclass(frozen=True, eq=False)
class Profile:
    source: Source
    table: Table
    roles: Roles
    data: Samples
    # The rows examined, and their labels.
    rows: Ints
    y: Ints
    # Without the label, and without those under `keep`.
    columns: list[Column]

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.feature is not None]

    def without(self, names: set[str]) -> "Profile":
        """The profile as if these columns were under `keep`."""
        columns = [column for column in self.columns if column.name not in names]
        return replace(
            self, columns=columns, roles=replace(self.roles, keep=self.roles.keep | names)
        )

    @cached_property
    def independent_y(self) -> Ints:
        """The labels, with a patient's repeats of one label left unlabelled, as no new evidence."""
        if self.data.groups is None:
            return self.y
        keys = self.data.groups[self.rows] * (self.data.n_classes + 1) + self.y
        first, y = np.unique(keys, return_index=True)[1], np.full_like(self.y, UNLABELLED)
        y[first] = self.y[first]
        return y

    @cached_property
    def group_links(self) -> Links:
        """Links the examined rows that share a value of the `group`."""
        groups = self.data.groups if "group" in self.roles.of else None
        return NO_LINKS if groups is None else links_to_first(groups[self.rows])

    @property
    def has_group(self) -> bool:
        """Whether the patient's column is known, or the spec says that there is none."""
        return "group" in self.roles.of or self.source.group == NO_GROUP

    @property
    def wide(self) -> bool:
        return len(self.data.columns) > WIDE


def words(name: str) -> str:
    """A header such as `timeToEvent` or `OS.time`, as lower-case words with a space between."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def examined_rows(n_rows: int) -> Ints:
    """The rows to examine: up to 10,000, in runs, since a patient's often lie together."""
    if n_rows <= _RUNS * _RUN_LENGTH:
        return np.arange(n_rows)
    starts = np.linspace(0, n_rows - _RUN_LENGTH, _RUNS).astype(np.intp)
    return (starts[:, None] + np.arange(_RUN_LENGTH)).ravel()


def read_column(
    table: Table, name: str, rows: Ints | None = None, missing: frozenset[str] = MISSING
) -> Column:
    cells = table[name] if rows is None else table[name][rows]
    if (values := as_numbers(cells, table.decimal, missing)) is not None:
        return Column(name, values)
    coded = code_text(cells, missing)
    return Column(name, np.where(coded.codes < 0, np.nan, coded.codes), coded.levels)


def make_profile(
    source: Source, table: Table, roles: Roles, data: Samples, missing: frozenset[str]
) -> Profile:
    rows, levels = examined_rows(len(table)), data.columns.levels
    names: list[str] = [] if data.columns.image_shape else data.columns.names.tolist()
    examined = _examined_of_wide(data) if len(names) > WIDE else range(len(names))
    columns = [Column(names[x], data.X[rows, x], levels.get(x), x) for x in examined]
    skipped = {*names, *(roles.of.get(role) for role in _UNGUARDED)}
    others = [name for name in table.names if name not in skipped]
    for name in others if len(others) <= WIDE else others[:_EDGE] + others[-_EDGE:]:
        if not isinstance(table[name][0], np.ndarray):
            columns.append(read_column(table, name, rows, missing))
    guarded = [column for column in columns if column.name not in roles.keep]
    return Profile(source, table, roles, data, rows, data.y[rows], guarded)


def _examined_of_wide(data: Samples) -> list[int]:
    """The features of wide data that may not be genes: those at an end, or of another type."""
    count, whole = len(data.columns), whole_columns(data.X[:_EDGE]).tolist()
    ends = [*range(_EDGE), *range(count - _EDGE, count)]
    categories = list(data.columns.levels)[:WIDE]
    return sorted({*ends, *categories, *(whole if len(whole) <= WIDE else ())})


def whole_columns(X: Floats) -> Ints:
    return np.flatnonzero(~(np.floor(X) < X).any(axis=0))
