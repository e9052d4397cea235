"""A table's predictors, whether they are columns or images."""

from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.columns.features import Features, infer_features
from medbench.data.columns.images import image_features
from medbench.data.columns.roles import Roles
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
