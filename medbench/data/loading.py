"""From a spec's dataset keys to a Dataset."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Ints
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.glossary import Glossary
from medbench.core.neighbourhoods import NO_LINKS, Links, joined
from medbench.core.outcome import Outcome
from medbench.core.samples import Samples
from medbench.data.aligned_cohorts import unshared_columns, with_alignment, with_lacking_columns
from medbench.data.case_control import with_prevalence
from medbench.data.catalogue import CATALOGUE
from medbench.data.cells.numbers import readings
from medbench.data.cells.text_values import MISSING, missing_spellings
from medbench.data.checks.copies import copy_links
from medbench.data.checks.external_test import check_held_out, unlike_training
from medbench.data.checks.guards import guards
from medbench.data.checks.made_up_rows import made_up_rows
from medbench.data.checks.missing_codes import feature_codes, label_codes
from medbench.data.checks.not_patients import not_patients
from medbench.data.checks.profile import Profile, make_profile
from medbench.data.checks.provenance import provenance
from medbench.data.checks.related_rows import (
    likeness_links,
    record_links,
    stray_id_links,
    with_related_rows,
)
from medbench.data.checks.shared_patients import with_groups_apart, with_ids_apart
from medbench.data.checks.site_column import check_sites
from medbench.data.checks.wild_values import wild_values
from medbench.data.checksums import source_checksum
from medbench.data.columns.extra import extra_columns
from medbench.data.columns.folds import parted_relatives, with_own_folds
from medbench.data.columns.labels import check_classes, check_values_occur, read_labels
from medbench.data.columns.missing import general_codes, own_codes, respelled
from medbench.data.columns.naming import glossary_of
from medbench.data.columns.patients import patient_codes, role_values
from medbench.data.columns.positive import positive_code, unstated_positive
from medbench.data.columns.predictors import training_features, with_always
from medbench.data.columns.roles import Roles, assign_roles, columns_named, held_out_rows
from medbench.data.dataset import Dataset, RowFlow, by_patient
from medbench.data.opening import open_table
from medbench.data.remedies import raise_stops
from medbench.data.schema import FileLayout, Schema
from medbench.data.source import NO_GROUP, GroupPattern, Source
from medbench.data.table import Table
from medbench.data.time.censoring import (
    censored_class,
    foretold_censoring,
    ignored_censoring,
)
from medbench.data.time.ends import unused_event_time
from medbench.data.time.follow_up import check_horizon, with_follow_up
from medbench.data.time.keys import FollowUpKeys
from medbench.data.time.moments import later_rows
from medbench.data.time.statuses import doubted_statuses


class Opened(NamedTuple):
    table: Table
    rows: Ints


def load_dataset(source: Source, title: str, seed: int = 0) -> Dataset:
    return build_dataset(source, open_source(source), title, seed)


def open_source(source: Source, on_read: Callable[[Table], object] = lambda table: None) -> Opened:
    hints = [source.label] if source.label else []
    return Opened(*open_table(source, hints, _missing(source), source.exclude, on_read=on_read))


def build_dataset(
    source: Source, opened: Opened, title: str, seed: int = 0, *, to_test: bool = True
) -> Dataset:
    """Reads the training file, stops at its hazards, and only then adds the test file.

    Unless they are `to_test`, test rows may be unlike the training rows.
    """
    if source.name:
        source = replace(source, keep=(*source.keep, *CATALOGUE[source.name].keep))
    if source.features:
        source = replace(source, features=(*source.features, *source.always))
    # These only refuse a name that the table lacks.
    columns_named(opened.table, tuple(own_codes(source.missing)), "missing")
    columns_named(opened.table, source.mixed_decimals, "mixed_decimals")
    columns_named(opened.table, source.detection_limits, "detection_limits")
    table = respelled(opened.table, source.missing, source.detection_limits, source.mixed_decimals)
    roles = assign_roles(table, source)
    missing, tables = _missing(source), [table]
    dataset = _training_rows(source, table, opened.rows, roles, title)
    dataset = _with_roles(dataset, source, roles, tables)
    # The catalogue's tables stay as they were published, but for plain copies.
    find_copies = copy_links if source.name else record_links
    training, copies = dataset.samples, find_copies(dataset.samples)
    distinct = replace(training, groups=joined(training.groups, copies, len(training)))
    profile = make_profile(source, table, roles, distinct, missing)
    raise_stops(
        table.origin, source, not_patients(profile) or made_up_rows(profile, dataset.classes)
    )
    raise_stops(table.origin, source, ignored_censoring(profile, dataset.classes, dataset.positive))
    raise_stops(table.origin, source, unused_event_time(profile, dataset.classes))
    strays = stray_id_links(profile)
    findings = guards(profile, dataset.ids, strays) + censored_class(profile, dataset.classes)
    raise_stops(table.origin, source, [x for x in findings if x.level == "stop"])
    dataset = replace(dataset.noting(*findings), source_checksum=source_checksum(opened.table))
    looks_further = not (source.name or profile.has_group)
    links = [
        copies,
        *strays.values(),
        likeness_links(training, copies, profile) if looks_further else NO_LINKS,
    ]
    unseen: dict[int, Ints] = {}
    if source.test is not None:
        dataset, test, unseen = _with_test_file(dataset, profile)
        tables.append(test)
        dataset = _with_roles(dataset, source, roles, tables)
        copies = find_copies(dataset.samples)
        near = likeness_links(dataset.samples, copies) if looks_further else NO_LINKS
        links.append(_of_test_rows(np.hstack([copies, near]), len(training)))
    if source.align and (lacking := unshared_columns(dataset)):
        shared = replace(source, drop=(*source.drop, *lacking))
        dataset = build_dataset(shared, opened, title, seed, to_test=to_test)
        note = (
            f"The test set lacks {len(lacking):,} of the {len(training.columns):,} predictors"
            f" ({listing(lacking, 5)}), so no model uses them."
        )
        return dataset.noting(Finding("unshared_columns", note))
    if source.align:
        dataset = with_alignment(dataset, table, source)
    if (extra := extra_columns(source, roles, tables, dataset.samples, missing)) is not None:
        named = make_profile(source, table, roles, extra.take(np.arange(len(table))), missing)
        raise_stops(table.origin, source, feature_codes(named))
        dataset = replace(dataset, extra=extra)
    if to_test and dataset.held_out is not None:
        shifts = unlike_training(dataset.aligned_samples, dataset.held_out, roles.keep, unseen)
        if extra is not None:
            judged = {*source.scores, *source.inputs} - {*training.columns.names, *roles.keep}
            shifts += unlike_training(extra, dataset.held_out, {*extra.columns.names} - judged, {})
        stops = [x for x in shifts if x.level == "stop"]
        raise_stops(tables[-1].origin, source, stops if dataset.has_own_test_set else [])
        dataset = dataset.noting(*(x for x in shifts if x not in stops))
    if source.has_follow_up:
        dataset = with_follow_up(dataset, _follow_up_keys(source, dataset), tables)
        doubts = doubted_statuses(profile, dataset)
        raise_stops(table.origin, source, [x for x in doubts if x.level == "stop"])
        dataset = dataset.noting(*doubts)
    dataset = with_groups_apart(dataset, tables[-1].origin)
    if "fold" in roles.of:
        dataset = with_own_folds(dataset, table, roles.of["fold"])
    dataset = with_ids_apart(dataset, profile, tables, copies)
    dataset = with_related_rows(dataset, np.hstack(links), independent=source.group == NO_GROUP)
    check_held_out(dataset)
    dataset = dataset.sample(source.sample, seed) if source.sample else dataset
    dataset = dataset.noting(*parted_relatives(dataset))
    check_horizon(dataset)
    raise_stops(table.origin, source, foretold_censoring(dataset, roles.keep))
    return with_prevalence(by_patient(dataset, source.aggregate), source, to_test=to_test)


def _follow_up_keys(source: Source, dataset: Dataset) -> FollowUpKeys:
    if source.time is None or source.horizon is None:
        raise DataError("Add `horizon`: the time of the risk, in the unit of `time`.")
    if dataset.positive is None:
        raise DataError(f"Add `positive`, the event: one of {listing(dataset.classes)}.")
    return FollowUpKeys(
        time=source.time,
        horizon=source.horizon,
        competing=source.competing,
        statuses=dataset.classes,
        event=dataset.positive,
    )


def _split(
    table: Table, source: Source, roles: Roles, words: Glossary
) -> tuple[Bools | None, list[Finding]]:
    if isinstance(source.split, dict):
        later, periods = later_rows(table, roles.of["split"], source.split["from"], words)
        return later, [periods]
    return held_out_rows(table, roles.of["split"]) if "split" in roles.of else None, []


def _of_test_rows(links: Links, n_training: int) -> Links:
    """The links that touch a test file's row. That file has no say in the training rows' groups."""
    return links[:, links.max(axis=0, initial=0) >= n_training]


def _missing(source: Source) -> frozenset[str]:
    return missing_spellings(general_codes(source.missing))


def _training_rows(source: Source, table: Table, rows: Ints, roles: Roles, title: str) -> Dataset:
    label = roles.of["label"]
    for merged in (source.classes or {}).values():
        check_values_occur(table, label, merged, "classes")
    labels = read_labels(table, label, MISSING, source.classes, training=True)
    check_classes(labels, label)
    doubts = [] if label in roles.keep else label_codes(labels, label, source)
    raise_stops(table.origin, source, doubts + provenance(roles))
    features = training_features(table, roles, _missing(source))
    positive = _positive(source, labels.classes)
    unstated = unstated_positive(labels) if positive is None else []
    raise_stops(table.origin, source, [*unstated, *features.problems.values()])
    columns = replace(features.columns, complete=not np.isnan(features.X.sum()))
    columns, spared = with_always(columns, table, source.always)
    notes = CATALOGUE[source.name].notes if source.name else ()
    held_out, periods = _split(table, source, roles, glossary := glossary_of(table, source, roles))
    return Dataset(
        name=title,
        samples=Samples(
            features.X, labels.y, len(labels.classes), columns, originals=features.originals
        ),
        outcome=Outcome(
            classes=labels.classes, positive=positive_code(labels.classes, positive), y=labels.y
        ),
        rows=rows,
        file_width=table.width,
        file_encoding=table.encoding,
        held_out=held_out,
        glossary=glossary,
        from_catalogue=source.name is not None
        and not (source.test or source.split or source.align),
        findings=(
            *(Finding("catalogue", x) for x in notes),
            *table.findings,
            *labels.findings,
            *features.findings,
            *periods,
            *spared,
        ),
    )


def _with_test_file(dataset: Dataset, profile: Profile) -> tuple[Dataset, Table, dict[int, Ints]]:
    source, roles, data = profile.source, profile.roles, dataset.samples
    assert source.test is not None
    label = source.test.label or roles.of["label"]
    layout = FileLayout.of(source, dataset.file_width, dataset.file_encoding)
    layout = replace(layout, image=roles.of.get("image"))
    new = Schema(layout, data.columns, dataset.classes, source.label).read(
        source.test,
        hints=[label],
        exclude=source.exclude,
        verbatim=[*roles.of.values(), *(x.column for x in source.subgroups)],
    )
    new = with_lacking_columns(new) if source.align else new
    test, features = new.table, new.features()
    rows = Samples(features.X, new.labels(label, source.classes).y, data.n_classes, data.columns)
    profile = make_profile(source, test, roles, rows, new.absent)
    doubts = feature_codes(profile) or wild_values(profile)
    raise_stops(test.origin, source, [x for x in doubts if x.level == "stop"])
    X, y = np.vstack([data.X, rows.X]), np.append(data.y, rows.y)
    originals = None
    if data.originals is not None and features.originals is not None:
        originals = np.append(data.originals, features.originals)
    columns = replace(data.columns, complete=data.columns.complete and not np.isnan(rows.X.sum()))
    return (
        replace(
            dataset.noting(*test.findings, *features.findings),
            samples=Samples(X, y, data.n_classes, columns, originals=originals),
            outcome=replace(dataset.outcome, y=y),
            rows=np.append(dataset.rows, new.rows),
            held_out=np.arange(len(y)) >= len(data),
        ),
        test,
        features.unseen,
    )


def _with_roles(dataset: Dataset, source: Source, roles: Roles, tables: list[Table]) -> Dataset:
    # A code such as 0 or 99 is about measurements: as a patient or a site, it is a real value.
    words = missing_spellings(x for x in general_codes(source.missing) if not readings(x))
    pattern = source.group.pattern if isinstance(source.group, GroupPattern) else ""
    groups = role_values(tables, roles, "group", words, pattern)
    excluded = sum(table.excluded for table in tables)
    dataset = replace(
        dataset.grouped(None if groups is None else patient_codes(groups)),
        ids=role_values(tables, roles, "id", words),
        groups=groups,
        sites=role_values(tables, roles, "site", words),
        flow=RowFlow(len(dataset.rows) + excluded).without(excluded, "excluded"),
    )
    check_sites(dataset, roles, tables[-1].origin)
    return dataset


def _positive(source: Source, classes: tuple[str, ...]) -> str | None:
    if source.positive is None and source.name:
        usual = CATALOGUE[source.name].positive
        return usual if usual in classes else None
    return source.positive
