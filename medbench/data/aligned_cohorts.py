"""What `align` asks of a test set or of a saved model's new rows, and what it says of them."""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding, StopError
from medbench.core.samples import UNLABELLED, Samples
from medbench.data.alignment import Alignment
from medbench.data.checks.missing_codes import feature_codes
from medbench.data.checks.profile import make_profile
from medbench.data.checks.wild_values import wild_values
from medbench.data.columns.features import Features
from medbench.data.columns.roles import Roles, columns_named
from medbench.data.dataset import Dataset
from medbench.data.schema import NewRows
from medbench.data.source import Source
from medbench.data.table import Table

# With this many patients, a mean is known to within about a fifth of an SD.
MIN_COHORT = 20
# A column with fewer values than this counts as one that the cohort lacks.
_MIN_VALUES = MIN_COHORT // 2

_ASSUMPTION = (
    "Each measurement of {} was moved to the training rows' mean and SD (`align`), without their"
    " labels. That assumes a like mix of patients, and hides any true difference in average risk."
)


def with_lacking_columns(new: NewRows) -> NewRows:
    """The rows, with an empty column for each predictor that their file lacks."""
    table, empty = new.table, np.full(len(new.table), np.nan)
    lacking = [x for x in new.schema.columns.names.tolist() if table.index(x) is None]
    cells = [*table.cells, *[empty] * len(lacking)]
    return replace(new, table=replace(table, names=[*table.names, *lacking], cells=cells))


def unshared_columns(dataset: Dataset) -> list[str]:
    """The predictors that the test rows lack. Refuses data that cannot be aligned."""
    data, held = dataset.samples, dataset.own_test_rows
    if data.columns.image_shape is not None:
        raise DataError("`align` is for columns of measurements, such as genes, and not images.")
    if held is None:
        return []
    n_patients = held.sum() if data.groups is None else len(np.unique(data.groups[held]))
    _check_size(int(n_patients), "the test set")
    lacking = _lacking(data.X[held], data.columns.names.tolist())
    if len(lacking) == len(data.columns):
        raise DataError(
            f"The test set has none of the predictors, such as {listing(lacking, 3)}. `align`"
            " matches columns by name, so give both files the same kind, such as gene symbols."
        )
    if needed := sorted({*data.columns.names[data.columns.is_always].tolist()} & {*lacking}):
        raise DataError(f"The test set has no values of {listing(needed)}, which `always` names.")
    return lacking


def with_alignment(dataset: Dataset, table: Table, source: Source) -> Dataset:
    """The dataset, with the columns that `align` names."""
    names = dataset.samples.columns.names
    if not isinstance(source.align, bool):
        names = names[np.isin(names, columns_named(table, source.align, "align"))]
    finding = Finding("aligned", _ASSUMPTION.format("the test rows"), "caveat")
    if not dataset.has_own_test_set:
        note = "There is no test set, so `align` acts only on the new rows of a saved model."
        finding = Finding("nothing_aligned", note)
    return replace(dataset.noting(finding), aligned_columns=names)


def new_features(
    new: NewRows, alignment: Alignment | None, *, force: bool
) -> tuple[Features, Floats]:
    """New rows' predictors as a saved model must see them, and their values as they were read."""
    if alignment is None:
        return (features := new.features()), features.X
    _check_size(len(new.table), new.table.origin)
    features = with_lacking_columns(new).features()
    X, columns = features.X, features.columns
    names = columns.names[np.isin(columns.names, alignment.names)].tolist()
    lacking = _lacking(X[:, np.isin(columns.names, names)], names)
    lacking += [x for x in columns.names.tolist() if new.table.index(x) is None]
    if stops := [] if force else _hazards(new, features, list(dict.fromkeys(lacking))):
        raise StopError(new.table.origin, stops)
    aligned = alignment.apply(np.where(np.isin(columns.names, lacking), np.nan, X), columns)
    findings = [*features.findings, Finding("aligned", _ASSUMPTION.format("these rows"), "caveat")]
    return replace(features, X=aligned, findings=findings), X


def _hazards(new: NewRows, features: Features, lacking: list[str]) -> list[Finding]:
    if lacking:
        message = (
            f"It lacks {len(lacking):,} of the {len(features.columns):,} predictors that the model"
            f" reads: {listing(lacking, 5)}. Fit the model again with this file as its `test`, or"
            " with those under `drop`. Or add --force, to take them as missing."
        )
        return [Finding("mismatch", message, "stop")]
    # One wild value would move every other patient's, and could not be seen afterwards.
    rows = Samples(features.X, np.full(len(features.X), UNLABELLED), 2, features.columns)
    profile = make_profile(Source(), new.table, Roles({}, keep=new.keep), rows, new.absent)
    return [x for x in feature_codes(profile) or wild_values(profile) if x.level == "stop"]


def _lacking(X: Floats, names: list[str]) -> list[str]:
    counts = np.count_nonzero(~np.isnan(X), axis=0)
    return [names[index] for index in np.flatnonzero(counts < _MIN_VALUES)]


def _check_size(n_patients: int, cohort: str) -> None:
    if n_patients < MIN_COHORT:
        raise DataError(
            f"`align` takes each column's mean and SD from the new cohort itself, which needs at"
            f" least {MIN_COHORT} patients, and {cohort} has {n_patients}. Give a platform's whole"
            " cohort in one file, or fit without `align`."
        )
