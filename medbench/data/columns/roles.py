"""Which column plays which part, and the values of the columns that are not features."""

from dataclasses import dataclass, field

import numpy as np

from medbench.core.arrays import Bools, Texts
from medbench.core.errors import DataError, listing
from medbench.core.names import matching
from medbench.data.cells.text_values import as_text, code_text, named_levels
from medbench.data.source import NO_GROUP, TESTING, TRAINING, Names, Source
from medbench.data.table import Cells, Table

ROLES = ("label", "site", "id", "image")
# What `group` may call the column of an image's path.
IMAGE_PATH = "path"


@dataclass(frozen=True)
class Roles:
    """Column names, in the table's own spelling."""

    of: dict[str, str]
    features: list[str] = field(default_factory=list)
    # Every column without a role that `drop` does not name, whether a feature or not.
    unclaimed: list[str] = field(default_factory=list)
    keep: frozenset[str] = frozenset()
    categorical: frozenset[str] = frozenset()
    numeric: frozenset[str] = frozenset()

    @classmethod
    def only(cls, **of: str | None) -> "Roles":
        """The roles in new rows, whose features are already decided."""
        return cls({role: name for role, name in of.items() if name})


def columns_named(table: Table, names: Names, key: str) -> list[str]:
    """The columns in one of the spec's lists, with its wildcards expanded."""
    columns = []
    for name in names:
        matches = matching(name, table.names) if table.index(name) is None else []
        columns += [table.names[index] for index in matches] or [table.resolve(name, key)]
    return columns


def assign_roles(table: Table, source: Source) -> Roles:
    def resolved(key: str) -> frozenset[str]:
        return frozenset(columns_named(table, getattr(source, key), key))

    given = {role: getattr(source, role) for role in ROLES} | source.columns_by_role()
    wanted = table.roles | {role: name for role, name in given.items() if name}
    if source.group == NO_GROUP:
        wanted.pop("group", None)
    elif wanted.get("group") == IMAGE_PATH and table.index(IMAGE_PATH) is None:
        wanted["group"] = wanted.get("image", IMAGE_PATH)
    of = {role: table.resolve(name, role) for role, name in wanted.items()}
    if "label" not in of:
        # The label often comes last, where a long list would hide it.
        last = f" The last is {table.names[-1]}." if len(table.names) > 8 else ""
        raise DataError(f"Add `label`, the class column: one of {listing(table.names)}.{last}")
    # Any other role simply wins, so that one can be given to a column that `init` listed.
    if table.index(of["label"]) in map(table.index, source.features):
        raise DataError(f"`features` names '{of['label']}', which is the label.")
    if role := next((x for x in ("group", "id", "fold") if of.get(x) == of["label"]), None):
        raise DataError(f"'{of['label']}' is the label, so it cannot be the `{role}` too.")
    claimed = {*of.values(), *resolved("drop")}
    unclaimed = [name for name in table.names if name not in claimed]
    chosen = (resolved("features") or frozenset(table.names)) - table.extras
    features = [name for name in unclaimed if name in chosen]
    if not features and "image" not in of and not (source.scores or source.inputs):
        raise DataError(f"{table.origin} has no feature columns left.")
    keep, categorical, numeric = map(resolved, ("keep", "categorical", "numeric"))
    if both := categorical & numeric:
        raise DataError(f"'{min(both)}' is under both `categorical` and `numeric`.")
    return Roles(of, features, unclaimed, keep, categorical, numeric)


def holds(cells: Cells, values: Names) -> Bools:
    coded = code_text(cells, frozenset())
    return np.isin(coded.codes, named_levels(coded.levels, values))


def row_names(table: Table, name: str) -> Texts:
    return np.array([text.strip() for text in as_text(table[name])])


def held_out_rows(table: Table, name: str) -> Bools:
    testing = holds(table[name], tuple(TESTING))
    if len(other := np.flatnonzero(~testing & ~holds(table[name], tuple(TRAINING)))):
        raise DataError(
            f"The `split` column '{name}' must hold train or test, but has"
            f" '{as_text(table[name])[other[0]]}' ({table.where(other)})."
        )
    if testing.all() or not testing.any():
        raise DataError(f"The `split` column '{name}' must hold both train and test.")
    return testing
