"""From a spec's dataset keys to a Dataset."""

from dataclasses import replace

import numpy as np

from medbench.core.findings import Finding
from medbench.core.samples import Samples
from medbench.data.catalogue import CATALOGUE
from medbench.data.checks.held_out import check_held_out
from medbench.data.checks.patients import check_ids, check_unclaimed_ids
from medbench.data.columns.labels import (
    check_classes,
    check_values_occur,
    in_training_classes,
    positive_code,
    read_labels,
)
from medbench.data.columns.numbers import readings
from medbench.data.columns.patients import (
    patient_codes,
    role_values,
)
from medbench.data.columns.predictors import features_like, training_features
from medbench.data.columns.roles import assign_roles, held_out_rows
from medbench.data.columns.text_values import missing_spellings
from medbench.data.dataset import Dataset
from medbench.data.opening import open_table
from medbench.data.source import Source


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
    features = training_features(table, roles, missing)
    if source.name is None:
        check_unclaimed_ids(table, roles, features, missing)
    tables, X, y, findings = [table], features.X, labels.y, [*labels.findings, *features.findings]
    held_out = held_out_rows(table, roles.of["split"]) if "split" in roles.of else None

    if source.test is not None:
        own_label = source.test.label or label
        test, test_rows = open_table(source.test, [own_label], missing, source.exclude)
        test_labels = read_labels(test, test.resolve(own_label, "label"), words, source.classes)
        new = features_like(test, features.columns, roles.of.get("image"), missing, table.width)
        tables, findings = [table, test], findings + new.findings
        X, rows = np.vstack([X, new.X]), np.concatenate([rows, test_rows])
        y = np.concatenate([y, in_training_classes(test_labels, labels.classes, test)])
        held_out = np.arange(len(y)) >= len(table)

    named = {role: role_values(tables, roles, role, words) for role in ("id", "group", "site")}
    groups = named["group"]
    codes = None if groups is None else patient_codes(groups)
    if groups is None and named["id"] is not None:
        check_ids(roles.of["id"], named["id"], len(table), held_out)
    columns = replace(features.columns, complete=not np.isnan(X).any())
    caveats = CATALOGUE[source.name].caveats if source.name else ()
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
        findings=(*(Finding("catalogue", x) for x in caveats), *findings),
    )
    check_held_out(dataset)
    return dataset.sample(source.sample, seed) if source.sample else dataset


def _positive(source: Source, classes: tuple[str, ...]) -> str | None:
    if source.positive is None and source.name:
        usual = CATALOGUE[source.name].positive
        return usual if usual in classes else None
    return source.positive
