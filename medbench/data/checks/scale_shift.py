"""Test rows on another scale than the training rows."""

import numpy as np

from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.dataset import Dataset
from medbench.reducers.impute import medians


def scale_shift(dataset: Dataset) -> list[Finding]:
    held, data = dataset.held_out, dataset.samples
    if held is None:
        return []
    numeric = np.flatnonzero(~data.columns.categorical)
    numeric = numeric[:: len(numeric) // 1000 + 1]
    train, test = (medians(np.abs(data.X[np.ix_(rows, numeric)])) for rows in (~held, held))
    usable = (train > 0) & (test > 0)
    if not usable.any():
        return []
    ratios = test[usable] / train[usable]
    if not 1 / 3 < (typical := np.median(ratios)) < 3:
        note = (
            f"The test rows are on about {typical:.2g} times the training rows' scale. For"
            " expression data, the `rank` reducer removes that."
        )
        return [Finding("scale_shift", note)]
    shifted = data.columns.names[numeric[usable][(ratios > 3) | (ratios < 1 / 3)]].tolist()
    if shifted and len(numeric) <= 200:
        caveat = f"Test and training rows differ in scale on {listing(shifted)}. Check the units."
        return [Finding("scale_shift", caveat, "caveat")]
    return []
