"""The user's own folds, from the column that `cv` names."""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.data.cells.text_values import MISSING, code_text
from medbench.data.columns.patients import empty_cells, patient_codes
from medbench.data.dataset import Dataset
from medbench.data.source import TESTING
from medbench.data.table import Table

NO_FOLD = -1


def with_own_folds(dataset: Dataset, table: Table, name: str) -> Dataset:
    """The dataset with each row's fold. `table` is the training file, which is all that has any."""
    held = dataset.own_test_rows
    rows = np.arange(len(table)) if held is None else np.flatnonzero(~held)
    coded = code_text(table[name][rows], MISSING)
    if len(empty := rows[(coded.codes < 0) & dataset.outcome.known[rows]]):
        cause = f"The folds' column '{name}' is empty in {table.where(empty)}."
        raise empty_cells(table, name, empty, "no_fold", cause)
    # To scikit-learn, −1 marks the rows that are never tested.
    if marks := [x for x in coded.levels if x.casefold() in {*TESTING, "-1"}]:
        raise DataError(
            f"'{name}' holds '{marks[0]}', but `cv: {{column}}` tests each of its values in turn."
            " For one test set, give the dataset a `split` column of train and test."
        )
    # Fold 10 comes after fold 9.
    order = sorted(range(len(coded.levels)), key=lambda x: (len(coded.levels[x]), x))
    folds = np.full(len(dataset.rows), NO_FOLD)
    folds[rows] = np.append(np.argsort(order), NO_FOLD)[coded.codes]
    if dataset.groups is not None and len(parted := _parted(folds, patient_codes(dataset.groups))):
        raise DataError(
            f"The folds in '{name}' part the rows of these patients, which would inflate the"
            f" results: {listing(np.unique(dataset.groups[parted]).tolist(), 5)}. Give each patient"
            " one fold, or leave out `column` to have the folds dealt by patient."
        )
    return replace(dataset, folds=folds)


def parted_relatives(dataset: Dataset) -> list[Finding]:
    """A note on related rows in different folds. No one said that they are one patient."""
    if dataset.folds is None or dataset.samples.groups is None:
        return []
    if not (count := len(_parted(dataset.folds, dataset.samples.groups))):
        return []
    note = (
        f"Your folds part some related rows: {count:,}. Each is tested in the fold that you gave"
        " it, by a fit that has none of its relatives."
    )
    return [Finding("parted_rows", note)]


def _parted(folds: Ints, groups: Ints) -> Ints:
    """The rows of the groups that lie in several folds."""
    pairs = np.unique(np.column_stack([groups, folds])[folds != NO_FOLD], axis=0)
    distinct, counts = np.unique(pairs[:, 0], return_counts=True)
    return np.flatnonzero(np.isin(groups, distinct[counts > 1]))
