"""Test rows on another scale than the training rows."""

from collections.abc import Collection

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.checks.mismatch import UNIT_FACTOR
from medbench.data.dataset import Dataset
from medbench.data.remedies import drop_or_keep, stop
from medbench.reducers.impute import medians

# So many columns that shift together are an array's intensities, and no choice of units.
_MIN_ARRAY = 20
# Among more columns than this, a few always shift.
_MAX_NAMED = 200


def scale_shift(dataset: Dataset, keep: Collection[str]) -> list[Finding]:
    held, data = dataset.held_out, dataset.samples
    if held is None or data.columns.image_shape is not None:
        return []
    numeric = np.flatnonzero(~data.columns.categorical)
    numeric = numeric[:: len(numeric) // 1000 + 1]
    train, test = (medians(np.abs(data.X[np.ix_(rows, numeric)])) for rows in (~held, held))
    usable = (train > 0) & (test > 0)
    ratios = test[usable] / train[usable]
    if len(ratios) >= _MIN_ARRAY and not 1 / 3 < (typical := np.median(ratios)) < 3:
        note = (
            f"The test rows are on about {typical:.2g} times the training rows' scale. For"
            " expression data, the `rank` reducer removes that."
        )
        return [Finding("scale_shift", note)]
    if len(numeric) > _MAX_NAMED:
        return []
    findings, shifted = [], []
    for index in numeric[usable][(ratios > 3) | (ratios < 1 / 3)]:
        if (name := str(data.columns.names[index])) in keep:
            continue
        known = ~np.isnan(values := data.X[:, index])
        if factor := _unit_factor(values[known & ~held], values[known & held]):
            cause = (
                f"Column '{name}' seems to be in other units in the test rows: about {factor:.3g}"
                " times the training rows' values, and outside their range."
            )
            remedies = drop_or_keep(name, "if the shift is real")
            findings.append(stop("mismatch", cause, *remedies, detail="Best convert it."))
        else:
            shifted.append(name)
    if shifted:
        caveat = f"Test and training rows differ in scale on {listing(shifted)}. Check the units."
        findings.append(Finding("scale_shift", caveat, "caveat"))
    return findings


def _unit_factor(train: Floats, test: Floats) -> float | None:
    """Other units multiply every quartile alike. Real cohorts overlap, or differ in shape too."""
    low, high = np.quantile(train, (0.01, 0.99))
    if len(test) < 5 or low == high or np.mean((test < low) | (test > high)) < 0.9:
        return None
    before, after = (np.quantile(x, (0.25, 0.5, 0.75)) for x in (train, test))
    if min(before[0], after[0]) <= 0:
        return None
    ratios = after / before
    is_large = ratios.min() > UNIT_FACTOR or ratios.max() < 1 / UNIT_FACTOR
    return float(ratios[1]) if is_large and ratios.max() < 1.5 * ratios.min() else None
