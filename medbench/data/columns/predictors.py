"""A table's predictors, whether they are columns or images."""

from collections.abc import Collection

from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.samples import Columns
from medbench.data.columns.features import Features, infer_features, match_features
from medbench.data.columns.images import image_features
from medbench.data.columns.roles import Roles
from medbench.data.table import Table


def features_like(
    table: Table,
    columns: Columns,
    image: str | None,
    missing: frozenset[str],
    width: int,
    keep: Collection[str] = (),
) -> Features:
    """New rows, read as the training rows were. `width` is the training file's."""
    if columns.image_shape is not None:
        name = table.resolve(table.roles.get("image") or image or "image", "image")
        return image_features(table, name, columns.image_shape)
    if table.unnamed and table.width != width:
        raise DataError(
            f"{table.origin} has {table.width:,} columns without names, and training had {width:,}."
        )
    return match_features(table, columns, missing, keep).checked(table)


def category_names(columns: Columns) -> list[str]:
    """The columns whose cells a reader must leave as they were typed."""
    return [str(columns.names[index]) for index in columns.levels]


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
