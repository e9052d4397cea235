"""An id that is no feature and repeats in a few rows only, as when a patient came back."""

import numpy as np

from medbench.core.findings import Finding
from medbench.data.checks.copies import joined
from medbench.data.checks.identifiers import names_an_id
from medbench.data.checks.profile import Profile, read_column
from medbench.data.dataset import Dataset

# With so few repeats, the results are the same whether or not they are the same patients.
_MAX_SHARE = 0.01


def with_stray_repeats_joined(dataset: Dataset, profile: Profile) -> tuple[Dataset, set[str]]:
    """Those rows share a fold. Also gives the columns whose repeats are thus settled."""
    source, roles, n_rows = profile.source, profile.roles, len(profile.table)
    if source.group is not None or source.test or source.split:
        return dataset, set()
    settled = set()
    for column in profile.columns:
        name = column.name
        if column.feature is not None or not (names_an_id(name) or name == roles.of.get("id")):
            continue
        values = read_column(profile.table, name).values
        _, first, same = np.unique(values, return_index=True, return_inverse=True, equal_nan=False)
        if 0 < (count := n_rows - len(first)) <= _MAX_SHARE * n_rows:
            note = f"Rows that repeat another's '{name}', and so share its fold: {count:,}."
            groups = joined(dataset.samples.groups, first[same])
            dataset = dataset.grouped(groups).noting(Finding("patients", note))
            settled.add(name)
    return dataset, settled
