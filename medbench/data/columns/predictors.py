"""A table's predictors, whether columns or images, and those that are `always` in a model."""

from dataclasses import replace

import numpy as np

from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.samples import Columns
from medbench.data.columns.features import Features, infer_features
from medbench.data.columns.images import image_features
from medbench.data.columns.roles import Roles, columns_named
from medbench.data.source import Names
from medbench.data.table import Table


def training_features(table: Table, roles: Roles, missing: frozenset[str]) -> Features:
    if "image" not in roles.of:
        return infer_features(
            table, roles.features, missing, roles.categorical, roles.numeric, roles.keep
        )
    features = image_features(table, roles.of["image"])
    if roles.features:
        note = f"Only the images are used, and not {listing(roles.features)}."
        features.findings.append(Finding("unused_columns", note))
    return features


def with_always(columns: Columns, table: Table, always: Names) -> tuple[Columns, list[Finding]]:
    """The predictors with those of `always` marked, and a note that says what follows."""
    if not always:
        return columns, []
    marked = np.zeros(len(columns), dtype=bool)
    for pattern in always:
        if not (named := np.isin(columns.names, columns_named(table, (pattern,), "always"))).any():
            why = "it is dropped, has another role, or stands beside images"
            if table.extras.issuperset(columns_named(table, (pattern,), "always")):
                why = "it is in the `labels` file. Add it to the table of predictors"
            raise DataError(f"`always` names '{pattern}', which is no predictor: {why}.")
        marked |= named
    note = (
        f"Always in the model: {listing(columns.names[marked].tolist(), 12)}. No reducer touched"
        " them, and they had no penalty in any logistic, Cox, lasso or additive (`auto`) model."
    )
    return replace(columns, always=marked), [Finding("always", note)]
