"""From a spec's dataset keys to a Dataset."""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Ints, Texts
from medbench.core.errors import DataError, listing
from medbench.core.samples import UNLABELLED, Columns, Samples
from medbench.core.splitting import holdout
from medbench.data.catalogue import CATALOGUE
from medbench.data.dataset import Dataset
from medbench.data.features import Features, infer_features, match_features
from medbench.data.identifiers import advice, find_identifiers
from medbench.data.images import image_features
from medbench.data.labels import (
    check_classes,
    check_values_occur,
    in_training_classes,
    positive_code,
    read_labels,
)
from medbench.data.opening import open_table
from medbench.data.roles import Roles, assign_roles, filled_names, held_out_rows, row_names
from medbench.data.source import Source
from medbench.data.table import Table
from medbench.data.text_values import fold, missing_spellings


def load_dataset(source: Source, title: str, seed: int = 0) -> Dataset:
    missing = missing_spellings(source.missing)
    hints = [source.label] if source.label else []
    table, rows = open_table(source, hints, missing, source.exclude)
    roles = assign_roles(table, source)
    label = roles.of["label"]
    for merged in (source.classes or {}).values():
        check_values_occur(table, label, merged, "classes")
    labels = read_labels(table, label, missing, source.classes)
    check_classes(labels, label)
    features = _training_features(table, roles, missing, vetted=source.name is not None)
    tables, X, y, notes = [table], features.X, labels.y, [*labels.notes, *features.notes]
    held_out = held_out_rows(table, roles.of["split"]) if "split" in roles.of else None

    if source.test is not None:
        test, test_rows = open_table(source.test, [label], missing, source.exclude)
        test_labels = read_labels(test, test.resolve(label, "label"), missing, source.classes)
        new = features_like(test, features.columns, roles.of.get("image"), missing)
        tables, notes = [table, test], notes + new.notes
        X, rows = np.vstack([X, new.X]), np.concatenate([rows, test_rows])
        y = np.concatenate([y, in_training_classes(test_labels, labels.classes, test)])
        held_out = np.arange(len(y)) >= len(table)

    named = {role: _names(tables, roles, role, missing) for role in ("id", "group", "site")}
    groups = named["group"]
    codes = None if groups is None else np.unique(np.strings.lower(groups), return_inverse=True)[1]
    columns = replace(features.columns, complete=not np.isnan(X).any())
    dataset = Dataset(
        name=title,
        samples=Samples(X, y, len(labels.classes), columns, codes),
        classes=labels.classes,
        positive=positive_code(labels.classes, _positive(source, labels.classes)),
        rows=rows,
        ids=named["id"],
        groups=groups,
        sites=named["site"],
        held_out=held_out,
        from_catalogue=source.name is not None and not (source.test or source.split),
        notes=(*(CATALOGUE[source.name].caveats if source.name else ()), *notes),
    )
    _check_held_out(dataset)
    return dataset.take(_sample(dataset, source.sample, seed)) if source.sample else dataset


def features_like(
    table: Table, columns: Columns, image: str | None, missing: frozenset[str]
) -> Features:
    """New rows, read as the training rows were."""
    if columns.image_shape is None:
        return match_features(table, columns, missing).checked(table)
    name = table.resolve(table.roles.get("image") or image or "image", "image")
    return image_features(table, name, columns.image_shape)


def _training_features(
    table: Table, roles: Roles, missing: frozenset[str], *, vetted: bool
) -> Features:
    if "image" in roles.of:
        features = image_features(table, roles.of["image"])
        if roles.features:
            features.notes.append(f"Only the images are used, and not {listing(roles.features)}.")
        return features
    features = infer_features(table, roles.features, missing, roles.categorical, roles.numeric)
    features.checked(table)
    if not vetted:
        found = find_identifiers(features.X, features.columns)
        if unclaimed := [advice(column) for column in found if column.name not in roles.keep]:
            raise DataError(f"{table.origin}: " + "\n".join(unclaimed[:4]))
    return features


def _positive(source: Source, classes: tuple[str, ...]) -> str | None:
    if source.positive is None and source.name:
        usual = CATALOGUE[source.name].positive
        return usual if usual in classes else None
    return source.positive


def _names(tables: list[Table], roles: Roles, role: str, missing: frozenset[str]) -> Texts | None:
    """A role's value for the rows of the training file and then of the test file."""
    if (name := roles.of.get(role)) is None:
        return None
    parts = []
    for table in tables:
        if role == "id":
            own = table.roles.get("id") if table.place(name) is None else name
            parts.append(row_names(table, own) if own else np.full(len(table), ""))
        elif role == "site" and table.place(name) is None:
            parts.append(np.full(len(table), table.origin))
        else:
            parts.append(filled_names(table, name, role, missing))
    names: Texts = np.concatenate(parts)
    if role == "id" and "group" not in roles.of:
        own_ids = [fold(text) for text in parts[0].tolist() if text]
        if len(set(own_ids)) < len(own_ids):
            raise DataError(
                f"Rows share a value of the `id` column '{name}'. If they are one patient, use"
                f' `group: "{name}"`, so that they stay on one side of each split.'
            )
    return names


def _check_held_out(dataset: Dataset) -> None:
    held, data = dataset.held_out, dataset.samples
    if held is None:
        return
    tested = data.y[held & (data.y != UNLABELLED)]
    if not len(tested):
        raise DataError("No test row has a label. To classify new rows, use `medbench predict`.")
    if len(unseen := np.setdiff1d(tested, data.y[~held])):
        raise DataError(f"Test rows have the label '{dataset.classes[unseen[0]]}'; training never.")
    if data.groups is not None and dataset.groups is not None:
        shared = held & np.isin(data.groups, data.groups[~held])
        if shared.any():
            raise DataError(
                "These groups have both training and test rows, which would inflate the results:"
                f" {listing(np.unique(dataset.groups[shared]).tolist())}. Remove them from one"
                " side, or renumber them if they are different patients."
            )


def _sample(dataset: Dataset, size: int, seed: int) -> Ints:
    """A user's test rows are all kept."""
    y = dataset.samples.y
    spared = np.zeros(len(y), dtype=bool)
    if dataset.held_out is not None and not dataset.from_catalogue:
        spared = dataset.held_out
    pool = np.flatnonzero(~spared)
    if size >= len(pool):
        return np.arange(len(y))
    # Unlabelled rows are one more stratum. What a holdout leaves keeps every class.
    kept = holdout(y[pool] + 1, None, len(pool) - size, np.random.default_rng(seed)).train
    return np.union1d(pool[kept], np.flatnonzero(spared))
