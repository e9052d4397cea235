"""A test set that cannot test the training rows' model."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from medbench.core.arrays import Bools, Ints
from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.core.samples import UNLABELLED, Samples
from medbench.data.checks.expected import Expected
from medbench.data.checks.mismatch import mismatch
from medbench.data.columns.features import Features
from medbench.data.dataset import Dataset
from medbench.data.remedies import drop_or_keep, stop
from medbench.data.training_summary import summarise

# So many columns that shift together are an array's intensities, and no choice of units.
_MIN_ARRAY = 20
_SUMMARISED = 50_000
_ABOUT_SCALE = ("aligned", "scale_shift")


def check_held_out(dataset: Dataset) -> None:
    held, data = dataset.held_out, dataset.samples
    if held is None:
        return
    tested = data.y[held & (data.y != UNLABELLED)]
    if not len(tested):
        raise DataError("No test row has a label. To classify new rows, use `medbench predict`.")
    if len(unseen := np.setdiff1d(tested, data.y[~held])):
        raise DataError(f"Only test rows have the label '{dataset.classes[unseen[0]]}'.")


def about_training(findings: list[Finding]) -> list[Finding]:
    """The findings for the training rows' cross-validation, which no test set's scale affects."""
    return [replace(x, level="note") if x.code in _ABOUT_SCALE else x for x in findings]


def unlike_training(
    data: Samples, held: Bools, keep: Collection[str], unseen: dict[int, Ints]
) -> list[Finding]:
    """Checks test rows as a saved model checks new ones. `unseen` are a test file's new levels."""
    if data.columns.image_shape is not None:
        return []
    rows = np.flatnonzero(~held)
    training = data.take(rows[:: len(rows) // _SUMMARISED + 1])
    test = Features(data.X[held], data.columns, unseen=dict(unseen))
    for index in data.columns.levels.keys() - unseen.keys():
        codes = test.X[:, index]
        test.unseen[index] = np.flatnonzero(~np.isin(codes, data.X[rows, index]) & ~np.isnan(codes))
    expected = Expected.of(summarise(training, None), np.arange(data.X.shape[1]), any_scale=False)
    causes, notes, _ = mismatch(test, expected)
    causes = {name: cause for name, cause in causes.items() if name not in keep}
    if len(causes) >= _MIN_ARRAY:
        note = (
            f"The test rows are on another scale than the training rows, in {len(causes):,}"
            " columns, so risks and cut-offs may not hold there. If they are from another"
            " platform, add `align: true`."
        )
        return [Finding("scale_shift", note, "caveat")]
    for name, how in causes.items():
        cause = f"In the test rows, '{name}' {how}."
        remedies = drop_or_keep(name, "if its values are right")
        notes.append(stop("mismatch", cause, *remedies, detail="Best correct it."))
    return notes
