"""Who each row is: its id, patient and site."""

import re

import numpy as np

from medbench.core.arrays import Ints, Texts
from medbench.core.errors import DataError
from medbench.core.findings import StopError
from medbench.data.cells.text_values import as_text, code_text
from medbench.data.columns.roles import Roles, row_names
from medbench.data.remedies import Remedy, stop
from medbench.data.table import Table

_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")


def role_values(
    tables: list[Table], roles: Roles, role: str, missing: frozenset[str], pattern: str = ""
) -> Texts | None:
    """The id, group or site of the rows of the training file and then of the test file."""
    if (name := roles.of.get(role)) is None:
        return None
    parts = []
    for table in tables:
        if role == "id":
            own = table.roles.get("id") if table.index(name) is None else name
            parts.append(row_names(table, own) if own else np.full(len(table), ""))
        elif role == "site" and table.index(name) is None:
            parts.append(np.full(len(table), table.origin))
        else:
            parts.append(_filled_names(table, table.resolve(name, role), role, missing, pattern))
    values: Texts = np.concatenate(parts)
    return values


def stem(text: str, pattern: re.Pattern[str]) -> str:
    """The pattern's first group, or else its match; empty if there is none."""
    match = pattern.search(text.replace("\\", "/"))
    return (match[min(1, pattern.groups)] or "") if match else ""


def _filled_names(
    table: Table, name: str, role: str, missing: frozenset[str], pattern: str
) -> Texts:
    """Each row's patient or site. To guess an empty one could let a patient straddle a split."""
    if isinstance(table[name][0], np.ndarray):
        raise DataError(f"{table.origin} holds its images without paths, so it has no `{role}`.")
    coded = code_text(table[name], missing)
    if len(empty := np.flatnonzero(coded.codes < 0)):
        cause = f"The `{role}` column '{name}' is empty in {table.where(empty)}."
        if 10 * len(empty) > len(table):
            raise DataError(
                f"{table.origin}: {cause} If it is typed only on the first of a run of rows, fill"
                " it down; or `exclude` those rows."
            )
        raise empty_cells(table, name, empty, "no_patient", cause)
    names = [stem(x, re.compile(pattern)) for x in coded.levels] if pattern else coded.levels
    values: Texts = np.array(names)[coded.codes]
    if len(unmatched := np.flatnonzero(values == "")):
        raise DataError(
            f"{table.origin}: the `pattern` {pattern} finds no patient in"
            f" '{coded.levels[coded.codes[unmatched[0]]]}' ({table.where(unmatched)})."
        )
    return values


def empty_cells(table: Table, name: str, rows: Ints, code: str, cause: str) -> StopError:
    """A stop at the empty cells of a role's column, which offers to leave out their rows."""
    blanks = tuple(sorted({text.strip() for text in as_text(table[name][rows])}))
    remedy = Remedy({"exclude": {name: blanks}}, "to leave those rows out")
    return StopError(table.origin, [stop(code, cause, remedy, detail="Best fill it in.")])


def patient_codes(names: Texts) -> Ints:
    """A code for each patient. 007 is 7, since a spreadsheet may strip one file's zeros."""
    keys = [_LEADING_ZEROS.sub("", name.casefold()) for name in names.tolist()]
    return np.unique(keys, return_inverse=True)[1]
