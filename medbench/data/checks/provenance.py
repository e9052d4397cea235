"""The columns in which PyRadiomics records how it ran."""

from medbench.core.findings import Finding
from medbench.data.columns.roles import Roles
from medbench.data.remedies import drop_or_keep, stop

PREFIX = "diagnostics_"
_SECTIONS = tuple(PREFIX + part for part in ("Versions", "Configuration", "Image", "Mask"))


def provenance(roles: Roles) -> list[Finding]:
    if not any(name.startswith(_SECTIONS) and name not in roles.keep for name in roles.features):
        return []
    cause = f"The {PREFIX}* columns describe the extraction and the files, not the patient."
    return [stop("provenance", cause, *drop_or_keep(f"{PREFIX}*", "to use them all the same"))]
