"""From a spec's dataset keys to a Dataset."""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.errors import DataError, listing
from medbench.core.samples import UNLABELLED, Columns, Samples
from medbench.core.splitting import holdout
from medbench.data.catalogue import CATALOGUE
from medbench.data.dataset import Dataset
from medbench.data.features import Features, infer_features, match_features
from medbench.data.images import image_features
from medbench.data.labels import (
    check_classes,
    check_values_occur,
    in_training_classes,
    positive_code,
    read_labels,
)
from medbench.data.numbers import readings
from medbench.data.opening import open_table
from medbench.data.patients import (
    check_apart,
    check_ids,
    check_unclaimed_ids,
    patient_codes,
    role_values,
)
from medbench.data.roles import Roles, assign_roles, held_out_rows
from medbench.data.source import Source
from medbench.data.table import Table
from medbench.data.text_values import missing_spellings


def load_dataset(source: Source, title: str, seed: int = 0) -> Dataset:
    missing = missing_spellings(source.missing)
    # A code such as 0 or 99 is about measurements: as a label or a patient, it is a real value.
    words = missing_spellings(text for text in source.missing if not readings(text))
    hints = [source.label] if source.label else []
    table, rows = open_table(source, hints, missing, source.exclude)
    roles = assign_roles(table, source)
    label = roles.of["label"]
    for merged in (source.classes or {}).values():
        check_values_occur(table, label, merged, "classes")
    labels = read_labels(table, label, words, source.classes)
    check_classes(labels, label)
    features = _training_features(table, roles, missing)
    if source.name is None:
        check_unclaimed_ids(table, roles, features, missing)
    tables, X, y, notes = [table], features.X, labels.y, [*labels.notes, *features.notes]
    held_out = held_out_rows(table, roles.of["split"]) if "split" in roles.of else None

    if source.test is not None:
        own_label = source.test.label or label
        test, test_rows = open_table(source.test, [own_label], missing, source.exclude)
        test_labels = read_labels(test, test.resolve(own_label, "label"), words, source.classes)
        new = features_like(test, features.columns, roles.of.get("image"), missing, table.width)
        tables, notes = [table, test], notes + new.notes
        X, rows = np.vstack([X, new.X]), np.concatenate([rows, test_rows])
        y = np.concatenate([y, in_training_classes(test_labels, labels.classes, test)])
        held_out = np.arange(len(y)) >= len(table)

    named = {role: role_values(tables, roles, role, words) for role in ("id", "group", "site")}
    groups = named["group"]
    codes = None if groups is None else patient_codes(groups)
    if groups is None and named["id"] is not None:
        check_ids(roles.of["id"], named["id"], len(table), held_out)
    columns = replace(features.columns, complete=not np.isnan(X).any())
    dataset = Dataset(
        name=title,
        samples=Samples(X, y, len(labels.classes), columns, codes),
        classes=labels.classes,
        positive=positive_code(labels.classes, _positive(source, labels.classes)),
        rows=rows,
        file_width=table.width,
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
    table: Table, columns: Columns, image: str | None, missing: frozenset[str], width: int
) -> Features:
    """New rows, read as the training rows were. `width` is the training file's."""
    if columns.image_shape is not None:
        name = table.resolve(table.roles.get("image") or image or "image", "image")
        return image_features(table, name, columns.image_shape)
    if table.unnamed and table.width != width:
        raise DataError(
            f"{table.origin} has {table.width:,} columns without names, and training had {width:,}."
        )
    return match_features(table, columns, missing).checked(table)


def _training_features(table: Table, roles: Roles, missing: frozenset[str]) -> Features:
    if "image" not in roles.of:
        features = infer_features(table, roles.features, missing, roles.categorical, roles.numeric)
        return features.checked(table)
    features = image_features(table, roles.of["image"])
    if roles.features:
        features.notes.append(f"Only the images are used, and not {listing(roles.features)}.")
    return features


def _positive(source: Source, classes: tuple[str, ...]) -> str | None:
    if source.positive is None and source.name:
        usual = CATALOGUE[source.name].positive
        return usual if usual in classes else None
    return source.positive


def _check_held_out(dataset: Dataset) -> None:
    held, data = dataset.held_out, dataset.samples
    if held is None:
        return
    tested = data.y[held & (data.y != UNLABELLED)]
    if not len(tested):
        raise DataError("No test row has a label. To classify new rows, use `medbench predict`.")
    if len(unseen := np.setdiff1d(tested, data.y[~held])):
        raise DataError(f"Only test rows have the label '{dataset.classes[unseen[0]]}'.")
    if data.groups is not None and dataset.groups is not None:
        check_apart(dataset.groups, data.groups, held)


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
