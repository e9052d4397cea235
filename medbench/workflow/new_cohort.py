"""A labelled file as a dataset for a saved model, read as its training file was."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.neighbourhoods import joined, links_to_first
from medbench.core.options import Options
from medbench.core.outcome import Outcome
from medbench.core.samples import Samples
from medbench.data.cells.text_values import MISSING, as_text
from medbench.data.checks.missing_codes import feature_codes
from medbench.data.checks.profile import make_profile
from medbench.data.checks.related_rows import likeness_links, record_links, with_related_rows
from medbench.data.checks.site_column import check_sites
from medbench.data.checksums import source_checksum
from medbench.data.columns.extra import extra_columns
from medbench.data.columns.gene_matrix import with_a_way_to_labels
from medbench.data.columns.patients import patient_codes, role_values
from medbench.data.columns.positive import positive_code
from medbench.data.columns.roles import Roles
from medbench.data.dataset import Dataset, RowFlow, by_patient
from medbench.data.remedies import as_options
from medbench.data.source import NO_GROUP, NO_TIME, Codes, Names, Source, Subgroup, all_codes
from medbench.data.table import Table
from medbench.data.time.censoring import foretold_censoring
from medbench.data.time.follow_up import check_horizon, with_follow_up
from medbench.data.time.keys import FollowUpKeys
from medbench.storage.saved_model import SavedModel
from medbench.workflow.new_rows import (
    model_input,
    name_of,
    open_new,
    patients_of,
    stop_unless_forced,
)

# Usual times that differ by this factor are in different units.
_UNITS_APART = 6


@dataclass(frozen=True, kw_only=True)
class CohortKeys:
    """What the user says of the cohort. Whatever is None is as it was in training."""

    label: str | None
    positive: str | None
    classes: dict[str, Names]
    group: str | None
    site: str | None
    time: str | dict[str, str] | None
    horizon: float | None
    exclude: dict[str, Names]
    missing: Codes
    force: bool
    file_keys: Options


class NewCohort(NamedTuple):
    # With the columns that the model reads. X has all of training's.
    dataset: Dataset
    X: Floats
    source: Source
    # Stops that come after any for being the training rows.
    doubts: list[Finding]


def read_cohort(saved: SavedModel, data: Any, keys: CohortKeys) -> NewCohort:
    study = saved.development
    label, site = keys.label or study.label, keys.site or study.site
    subgroups = [Subgroup(*pair) for x in study.subgroups for pair in x.items()]
    verbatim = [label, keys.group, site, *(x.column for x in subgroups if not x.cuts)]
    file_keys = keys.file_keys | {"label": label}
    new = open_new(
        saved, data, keys.missing, verbatim=verbatim, exclude=keys.exclude, file_keys=file_keys
    )
    if new.table.line_word == "column" and label is not None:
        new = replace(new, table=with_a_way_to_labels(new.table, Source(label=label)))
    table, label = new.table, _label_column(saved, new.table, label, stated=keys.label is not None)
    advice = f" Say what it means with `--recode THEIRS=OURS`, or `--missing {label}=CODE`."
    positive = _positive(saved, keys.positive)
    if (follow_up := _follow_up(saved, keys, positive, table)) is not None:
        new = replace(new, schema=replace(new.schema, classes=follow_up.statuses))
    labels = new.labels(label, _merges(study.merged_classes or {}, keys.classes), advice)
    outcome = Outcome(classes=labels.classes, positive=positive, y=labels.y)
    if (n_labelled := np.count_nonzero(outcome.known)) < 2:
        few = "Only one" if n_labelled else "No"
        raise DataError(
            f"{few} row of {table.origin} has a label. To classify rows, use `predict`."
        )
    rows = model_input(saved, new, force=keys.force)
    independent = keys.group == NO_GROUP or (keys.group is None and study.independent)
    if independent and saved.aggregate:
        raise DataError("This model merges each patient's rows, so it needs their `--group`.")
    groups = None if independent else patients_of(saved, table, keys.group)
    codes = None if groups is None else patient_codes(groups)
    columns = replace(new.schema.columns, complete=not np.isnan(rows.as_read.sum()))
    samples = Samples(
        rows.as_read, outcome.y, len(outcome.classes), columns, codes, originals=rows.originals
    )
    has_site = site is not None and (keys.site is not None or table.index(site) is not None)
    roles = replace(Roles.only(label=label), keep=new.keep)
    source = Source(
        subgroups=tuple(x for x in subgroups if table.index(x.column) is not None),
        site=table.resolve(site, "site") if site and has_site else None,
    )
    ids = rows.keys["id"] if isinstance(rows.keys["id"], np.ndarray) else None
    findings = [*rows.findings, *labels.findings]
    if absent := [x.column for x in subgroups if x not in source.subgroups]:
        findings.append(Finding("subgroups", f"It lacks the subgroups' {listing(absent)}."))
    if not independent and groups is None and ids is not None:
        id_codes = np.where(ids == "", np.nan, np.unique(ids, return_inverse=True)[1])
        same_id = links_to_first(id_codes)
        if repeats := same_id.shape[1]:
            note = (
                f"Rows that repeat another's id: {repeats:,}. Each id counts as one patient in"
                " intervals; `--group none` parts them."
            )
            findings.append(Finding("patients", note))
            samples = replace(samples, groups=joined(None, same_id, len(ids)))
    # Even a few codes such as −999 would spoil the figures, which have no `warning` column.
    stops = feature_codes(profile := make_profile(source, table, roles, samples, new.absent))
    findings += stop_unless_forced(table.origin, [as_options(x) for x in stops], force=keys.force)
    dataset = Dataset(
        name=name_of(data),
        samples=samples,
        outcome=outcome,
        rows=new.rows,
        file_width=table.width,
        ids=ids,
        groups=groups,
        sites=role_values([table], Roles.only(site=source.site), "site", MISSING),
        findings=tuple(findings),
        extra=extra_columns(source, roles, [table], samples, new.absent),
        flow=RowFlow(len(table) + table.excluded).without(table.excluded, "excluded"),
        source_checksum=source_checksum(new.as_read),
        glossary=saved.glossary,
    )
    if not keys.force:
        named = Roles.only(site=source.site, group=keys.group or saved.layout.group)
        check_sites(dataset, replace(named, keep=roles.keep), table.origin, waiver="add --force")
    doubts = _unsaid_exclusions(table, study.excluded_by, keys.exclude)
    if follow_up is not None:
        check_horizon(dataset := with_follow_up(dataset, follow_up, [table], saved.classes))
        foretold = foretold_censoring(dataset, roles.keep)
        dataset = dataset.noting(*(Finding(x.code, x.cause, "caveat") for x in foretold))
        doubts += [] if keys.horizon else _other_unit(follow_up, dataset)
    links = record_links(samples)
    if not independent and samples.groups is None:
        links = np.hstack([links, likeness_links(samples, links, profile)])
    dataset = with_related_rows(dataset, links, independent=independent)
    return NewCohort(by_patient(dataset, saved.aggregate), rows.X, source, doubts)


def _follow_up(
    saved: SavedModel, keys: CohortKeys, positive: int | None, table: Table
) -> FollowUpKeys | None:
    """The cohort's follow-up: as training's was, unless the user says otherwise."""
    trained = saved.development.follow_up
    if keys.time == NO_TIME:
        raise DataError("To say that every outcome is known, leave out --time.")
    if trained is None and (keys.time or keys.horizon):
        if not (keys.time and keys.horizon and positive is not None and len(saved.classes) == 2):
            raise DataError(
                "This model was fitted without follow-up. To judge it as a risk by some time, which"
                " takes two classes, give both --time and --horizon."
            )
        return FollowUpKeys(
            time=keys.time,
            horizon=keys.horizon,
            competing=(),
            statuses=saved.classes,
            event=positive,
        )
    if trained is None:
        return None
    time = keys.time or trained.time
    for name in time.values() if isinstance(time, dict) else [time]:
        if table.index(name) is None:
            raise DataError(
                f"{table.origin} has no column '{name}'. Add `--time COLUMN`, its follow-up."
            )
    return replace(trained, time=time, horizon=keys.horizon or trained.horizon)


def _other_unit(trained: FollowUpKeys, dataset: Dataset) -> list[Finding]:
    assert dataset.follow_up is not None
    ratio = dataset.follow_up.usual_time / trained.usual_time if trained.usual_time else 1
    message = (
        f"Its times are about {ratio:.2g} times training's. If they are in another unit, give the"
        " same horizon in that unit with --horizon."
    )
    is_alike = 1 / _UNITS_APART < ratio < _UNITS_APART
    return [] if is_alike else [Finding("time_unit", message, "stop")]


def _unsaid_exclusions(table: Table, names: Names, exclude: dict[str, Names]) -> list[Finding]:
    """Stops at each column by which training left rows out, if it varies here and none are."""
    said = {table.index(name) for name in exclude} | {None}
    message = "Training left out some rows by '{}', and this leaves out none."
    return [
        Finding("exclude", message.format(name), "stop")
        for name in names
        if table.index(name) not in said and len(set(as_text(table[name]))) > 1
    ]


def _label_column(saved: SavedModel, table: Table, name: str | None, *, stated: bool) -> str:
    predictors = set(saved.columns.names.tolist())
    if not stated and (name is None or table.index(name) is None):
        if (own := table.roles.get("label")) is None:
            lack = f"has no column '{name}'" if name else "needs its class column named"
            others = [x for x in table.names if x not in predictors]
            choices = f": one of {listing(others, 12)}" if others else ""
            raise DataError(f"{table.origin} {lack}. Add `--label COLUMN`{choices}.")
        name = own
    assert name is not None
    column = table.resolve(name, "label")
    if column in predictors:
        raise DataError(f"'{column}' is one of the model's predictors, so it cannot be the label.")
    return column


def _merges(trained: dict[str, Names], stated: dict[str, Names]) -> dict[str, Names]:
    """Training's merges of classes, overruled by whatever the user says of a label."""
    taken = {old.casefold() for olds in stated.values() for old in olds}
    kept = {x: [old for old in olds if old.casefold() not in taken] for x, olds in trained.items()}
    return all_codes(kept, stated)


def _positive(saved: SavedModel, stated: str | None) -> int | None:
    code = saved.training.positive if stated is None else positive_code(saved.classes, stated)
    if code is None and len(saved.classes) == 2:
        raise DataError(
            "This model does not record which class is the finding. Add `--positive CLASS`: one of"
            f" {listing(saved.classes)}."
        )
    return code
