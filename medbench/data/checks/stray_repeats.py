"""An id that is no feature and repeats in a few rows only, as when a patient came back."""

from dataclasses import replace

import numpy as np

from medbench.core.findings import Finding
from medbench.data.checks.copies import joined
from medbench.data.checks.identifiers import names_an_id
from medbench.data.checks.profile import Profile, read_column
from medbench.data.columns.text_values import missing_spellings
from medbench.data.dataset import Dataset

# So few give the same figures whether they are one patient or two, so no one need be asked.
_MAX_SHARE = 0.01


def with_stray_repeats_joined(dataset: Dataset, profile: Profile) -> tuple[Dataset, set[str]]:
    """Those rows share a fold. Also gives the columns whose repeats are thus settled."""
    source, roles, rows = profile.source, profile.roles, np.arange(len(profile.table))
    if source.group is not None or source.test or source.split:
        return dataset, set()
    settled = set()
    for column in profile.columns:
        name = column.name
        if column.feature is not None or not (names_an_id(name) or name == roles.of.get("id")):
            continue
        values = read_column(profile.table, name, rows, missing_spellings()).values
        _, first, same = np.unique(values, return_index=True, return_inverse=True, equal_nan=False)
        if 0 < (count := len(rows) - len(first)) <= _MAX_SHARE * len(rows):
            note = f"Rows that repeat another's '{name}', and so share its fold: {count:,}."
            groups = joined(dataset.samples.groups, first[same])
            dataset = replace(
                dataset,
                samples=replace(dataset.samples, groups=groups),
                findings=(*dataset.findings, Finding("patients", note)),
            )
            settled.add(name)
    return dataset, settled
