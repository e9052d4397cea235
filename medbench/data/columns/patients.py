"""Who each row is: its id, patient and site."""

import re

import numpy as np

from medbench.core.arrays import Ints, Texts
from medbench.data.columns.roles import Roles, filled_names, row_names
from medbench.data.table import Table

_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")


def role_values(
    tables: list[Table], roles: Roles, role: str, missing: frozenset[str]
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
            parts.append(filled_names(table, name, role, missing))
    values: Texts = np.concatenate(parts)
    return values


def patient_codes(names: Texts) -> Ints:
    """007 and 7 are one patient, since a spreadsheet strips the zeros from one file of two."""
    keys = [_LEADING_ZEROS.sub("", name.casefold()) for name in names.tolist()]
    return np.unique(keys, return_inverse=True)[1]
