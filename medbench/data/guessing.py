"""The roles that `init` guesses, where no check would stop a run."""

import re

import numpy as np

from medbench.core.findings import Finding
from medbench.data.cells.text_values import MISSING, as_text, code_text
from medbench.data.checks.profile import examined_rows, read_column
from medbench.data.checks.site_column import SITE_NAME, are_patients
from medbench.data.columns.roles import Roles, holds
from medbench.data.readers.dicom import is_dicom
from medbench.data.readers.image_folder import IMAGE_SUFFIXES
from medbench.data.table import Table

_CODE = re.compile(r"[ _](id|code)$", re.I)
# These codes may have a point, as 250.01 has.
_SYSTEMS = "icd|dx|diagnosis|diag|drg|cpt|histology|morphology|rxnorm|ndc|snomed|race|ethnicity"
_CLINICAL_CODE = re.compile(
    r"(?i)(?:primary|principal|main|secondary)?[ _.-]?"
    rf"(?:(?:{_SYSTEMS})[\d _.-]*){{1,2}}(?:cm)?[ _]?(?:code)?"
)
# A table of more columns holds measurements, and its paths only say where they came from.
_MAX_BESIDE_IMAGES = 25
# With fewer rows a value, a column such as `dx` is a measurement.
_ROWS_A_CODE = 2


def guess_roles(table: Table, roles: Roles) -> list[Finding]:
    guesses: dict[str, str] = {}
    # Columns from a labels file are never features, but one of them may be the site.
    for name in roles.unclaimed:
        if (role := _role(table, name)) and role not in roles.of:
            guesses.setdefault(role, name)
    why = "Guessed from its name or its values, so '{}' is no predictor."
    return [Finding("role", why.format(name), fix={role: name}) for role, name in guesses.items()]


def _role(table: Table, name: str) -> str | None:
    cells = table[name]
    first = as_text(cells[:1])[0].strip().lower()
    if table.width <= _MAX_BESIDE_IMAGES and (
        first.endswith(IMAGE_SUFFIXES)
        or (isinstance(cells[0], str) and is_dicom(table.path_of(cells[0])))
    ):
        return "image"
    if first in ("train", "test") and holds(cells, ("train", "test")).all():
        return "split"
    if SITE_NAME.fullmatch(name) and (codes := code_text(cells, MISSING).codes).min() >= 0:
        return None if are_patients(name, np.bincount(codes)) else "site"
    return None


def guess_codes(table: Table, roles: Roles) -> list[Finding]:
    """Features such as `admission_type_id` or `icd9`, whose numbers have no order."""
    rows = examined_rows(len(table))

    def holds_codes(name: str) -> bool:
        column = read_column(table, name, rows)
        if _CLINICAL_CODE.fullmatch(name):
            return column.levels is None and 2 < len(column.distinct) < len(rows) / _ROWS_A_CODE
        return column.whole

    named = [x for x in roles.features if _CODE.search(x) or _CLINICAL_CODE.fullmatch(x)]
    stated = roles.categorical | roles.numeric
    names = tuple(x for x in named if x not in stated and holds_codes(x))
    if not names or "image" in roles.of:
        return []
    return [Finding("codes", "Named as codes, so not numbers.", fix={"categorical": names})]
