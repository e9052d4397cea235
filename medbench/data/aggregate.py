"""Makes the patient a dataset's unit of analysis, for `aggregate`."""

from dataclasses import replace

import numpy as np

from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.data.dataset import Dataset
from medbench.stats.aggregation import Aggregate


def by_patient(dataset: Dataset, rule: Aggregate | None) -> Dataset:
    if rule is None:
        return dataset
    dataset, known = replace(dataset, aggregate=rule), dataset.outcome.known
    if dataset.groups is None or (patients := dataset.merged_patients) is None:
        raise DataError("`aggregate` merges each patient's rows, so it needs `group`.")
    names, y = dataset.groups[known], dataset.samples.y[known]
    _, first, patient = np.unique(patients[known], return_index=True, return_inverse=True)
    if len(dataset.classes) > 2 and len(mixed := np.unique(names[y != y[first][patient]])):
        raise DataError(
            "`aggregate` needs one class for each patient, but the rows of"
            f" {listing(mixed.tolist())} disagree. Merge the classes into two with `classes`, or"
            " leave out `aggregate`."
        )
    if n_moved := len(np.unique(patients[np.flatnonzero(dataset.sites != dataset.main_sites)])):
        note = (
            f"Patients with rows from several sites: {n_moved:,}. Each counts once, at the site"
            " with most of their rows."
        )
        dataset = dataset.noting(Finding("several_sites", note))
    return dataset
