"""A test set that cannot test the training rows' model."""

import numpy as np

from medbench.core.errors import DataError
from medbench.core.samples import UNLABELLED
from medbench.data.dataset import Dataset


def check_held_out(dataset: Dataset) -> None:
    held, data = dataset.held_out, dataset.samples
    if held is None:
        return
    tested = data.y[held & (data.y != UNLABELLED)]
    if not len(tested):
        raise DataError("No test row has a label. To classify new rows, use `medbench predict`.")
    if len(unseen := np.setdiff1d(tested, data.y[~held])):
        raise DataError(f"Only test rows have the label '{dataset.classes[unseen[0]]}'.")
