"""A test set that cannot test the training rows' model."""

from collections.abc import Collection

import numpy as np

from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.samples import UNLABELLED, Samples
from medbench.data.checks.mismatch import is_mostly_unseen
from medbench.data.columns.features import Features
from medbench.data.dataset import Dataset
from medbench.data.remedies import drop_or_keep, stop
from medbench.data.training_summary import MIN_PATIENTS


def check_held_out(dataset: Dataset) -> None:
    held, data = dataset.held_out, dataset.samples
    if held is None:
        return
    tested = data.y[held & (data.y != UNLABELLED)]
    if not len(tested):
        raise DataError("No test row has a label. To classify new rows, use `medbench predict`.")
    if len(unseen := np.setdiff1d(tested, data.y[~held])):
        raise DataError(f"Only test rows have the label '{dataset.classes[unseen[0]]}'.")


def other_coding(test: Features, training: Samples, keep: Collection[str]) -> list[Finding]:
    """Categories whose test values would mostly be read as gaps."""
    stops = []
    for index, rows in test.unseen.items():
        name, levels = str(training.columns.names[index]), training.columns.levels[index]
        codes = training.X[:, index]
        counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
        rare = counts[counts < MIN_PATIENTS].sum() / max(int(counts.sum()), 1)
        n_observed = len(rows) + int(np.count_nonzero(~np.isnan(test.X[:, index])))
        if name not in keep and is_mostly_unseen(len(rows), n_observed, rare):
            cause = (
                f"Column '{name}' seems to be coded otherwise than in training, which had"
                f" {listing(levels, 6)}: {len(rows):,} of {n_observed:,} rows hold something else."
            )
            remedies, best = (
                drop_or_keep(name, "to read those as gaps"),
                "Best code it alike in both files.",
            )
            stops.append(stop("mismatch", cause, *remedies, detail=best))
    return stops
