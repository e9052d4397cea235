"""A `site` that names patients, whose ids the results would then show."""

import re

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.findings import Finding, StopError
from medbench.core.privacy import patient_counts
from medbench.data.checks.identifiers import names_a_person
from medbench.data.checks.resemblance import MIN_VALUES
from medbench.data.columns.roles import Roles
from medbench.data.dataset import Dataset

SITE_NAME = re.compile(
    r"(?i)((study|trial|recruit\w*|scan|array|seq\w*|processing)[\W_]?)?"
    r"(site|hospital|cent(re|er)|batch|clinic)([\W_]?(id|name|code|no|number))?"
)
# Under a patient's header, sites have this many patients. Under any, this share has company.
_MIN_SIZE, _MIN_IN_COMPANY = 10, 0.25


def are_patients(name: str, sizes: Ints) -> bool:
    """Whether a column names patients, given the patients or rows that hold each value."""
    if len(sizes) < MIN_VALUES:
        return False
    # A `hospital_no` may number the patients or the hospitals, and only its sizes tell which.
    if names_a_person(name) and (not SITE_NAME.fullmatch(name) or sizes.mean() < _MIN_SIZE):
        return True
    return bool(np.count_nonzero(sizes == 1) > (1 - _MIN_IN_COMPANY) * sizes.sum())


def check_sites(
    dataset: Dataset, roles: Roles, origin: str, waiver: str = "list it under `keep`"
) -> None:
    name, group = roles.of.get("site", ""), roles.of.get("group", "")
    if dataset.sites is None or name in roles.keep:
        return
    sites = np.unique(dataset.sites, return_inverse=True)[1]
    sizes: Ints = np.bincount(sites)
    # The groups may be the hospitals themselves, and then they count no patients.
    are_hospitals = group == name or (SITE_NAME.fullmatch(group) and not names_a_person(group))
    if dataset.groups is not None and not are_hospitals:
        patients = np.unique(dataset.groups, return_inverse=True)[1]
        sizes = patient_counts(sites, len(sizes), patients)
    if are_patients(name, sizes):
        message = (
            f"The `site` column '{name}' seems to identify patients: it has {len(sizes):,} values"
            f" in {len(dataset.sites):,} rows. The results would show each of them. Make it the"
            f" `group` or the `id` instead. If these are real sites, {waiver}."
        )
        raise StopError(origin, [Finding("site", message, "stop")])
