"""Rows that cannot be merged into one prediction for each patient."""

import numpy as np

from medbench.core.errors import DataError, listing
from medbench.data.columns.patients import patient_codes
from medbench.data.dataset import Dataset


def check_aggregate(dataset: Dataset) -> None:
    if dataset.groups is None:
        raise DataError("`aggregate` merges each patient's rows, so it needs `group`.")
    known = dataset.outcome.known
    names, y = dataset.groups[known], dataset.samples.y[known]
    _, first, patient = np.unique(patient_codes(names), return_index=True, return_inverse=True)
    if len(dataset.classes) > 2 and len(mixed := np.unique(names[y != y[first][patient]])):
        raise DataError(
            "`aggregate` needs one class for each patient, but the rows of"
            f" {listing(mixed.tolist())} disagree. Merge the classes into two with `classes`, or"
            " leave out `aggregate`."
        )
