"""A labelled file as a dataset for a saved model, read as its training file was."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints, Texts
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.options import Options
from medbench.core.samples import UNLABELLED, Samples
from medbench.data.checks.copies import (
    find_copies,
    joined,
    with_copies_counted,
    with_copies_handled,
)
from medbench.data.checks.missing_codes import feature_codes
from medbench.data.checks.profile import make_profile
from medbench.data.checks.site_column import check_sites
from medbench.data.columns.extra import extra_columns
from medbench.data.columns.gene_matrix import with_a_way_to_labels
from medbench.data.columns.labels import in_training_classes, read_labels
from medbench.data.columns.patients import patient_codes, role_values
from medbench.data.columns.positive import positive_code
from medbench.data.columns.roles import Roles
from medbench.data.columns.text_values import MISSING
from medbench.data.dataset import Dataset, RowFlow
from medbench.data.fingerprint import source_checksum
from medbench.data.remedies import as_options
from medbench.data.source import NO_GROUP, Names, Source, Subgroup
from medbench.data.table import Table
from medbench.spec.sources import stem_of
from medbench.storage.saved_model import SavedModel
from medbench.workflow.predicting import (
    Codes,
    all_codes,
    kept_columns,
    open_new,
    patients_of,
    rows_of,
    stop_unless_forced,
)
from medbench.workflow.saved_inputs import narrowed


@dataclass(frozen=True, kw_only=True)
class CohortKeys:
    """What the user says of the cohort. Whatever is None is as it was in training."""

    label: str | None
    positive: str | None
    classes: dict[str, Names]
    group: str | None
    site: str | None
    exclude: dict[str, Names]
    missing: Codes
    force: bool
    file_keys: Options


class NewCohort(NamedTuple):
    # With the columns that the model reads. X has all of training's.
    dataset: Dataset
    X: Floats
    source: Source
    as_read: Table


def read_cohort(saved: SavedModel, data: Any, keys: CohortKeys) -> NewCohort:
    study = saved.study
    label, site = keys.label or study.label, keys.site or study.site
    subgroups = [Subgroup(*pair) for x in study.subgroups for pair in x.items()]
    own_codes = all_codes(saved.layout.missing).get(study.label or "", ())
    missing = all_codes(keys.missing, {keys.label: own_codes} if keys.label and own_codes else {})
    verbatim = [label, keys.group, site, *(x.column for x in subgroups if not x.cuts)]
    new = open_new(saved, data, missing, keys.file_keys | {"label": label}, verbatim, keys.exclude)
    table = new.table
    if table.line_word == "column" and label is not None:
        table = with_a_way_to_labels(table, Source(label=label))
    label = _label_column(saved, table, label, stated=keys.label is not None)
    merges = _merges(study.merged_classes or {}, keys.classes)
    labels = read_labels(table, label, MISSING, merges)
    try:
        y = in_training_classes(labels, saved.classes, table)
    except DataError as error:
        raise DataError(
            f"{error} Say what it means with `--recode THEIRS=OURS`, or `--missing {label}=CODE`."
        ) from None
    if (n_labelled := np.count_nonzero(y != UNLABELLED)) < 2:
        few = "Only one" if n_labelled else "No"
        raise DataError(
            f"{few} row of {table.origin} has a label. To classify rows, use `predict`."
        )
    rows = rows_of(saved, new, force=keys.force)
    independent = keys.group == NO_GROUP or (keys.group is None and study.independent)
    if independent and study.aggregate:
        raise DataError("This model merges each patient's rows, so it needs their `--group`.")
    groups = None if independent else patients_of(saved, table, keys.group)
    codes = None if groups is None else patient_codes(groups)
    samples = narrowed(Samples(rows.X, y, len(saved.classes), saved.columns, codes), saved.pipeline)
    samples = replace(
        samples, columns=replace(samples.columns, complete=not np.isnan(samples.X.sum()))
    )
    has_site = site is not None and (keys.site is not None or table.index(site) is not None)
    roles = replace(Roles.only(label=label), keep=kept_columns(saved, table))
    source = Source(
        subgroups=tuple(x for x in subgroups if table.index(x.column) is not None),
        site=table.resolve(site, "site") if site and has_site else None,
        aggregate=study.aggregate,
    )
    ids = rows.keys["id"] if isinstance(rows.keys["id"], np.ndarray) else None
    findings = [*rows.findings, *labels.findings]
    if absent := [x.column for x in subgroups if x not in source.subgroups]:
        findings.append(Finding("subgroups", f"It lacks the subgroups' {listing(absent)}."))
    if not independent and groups is None and ids is not None:
        first = _first_with_its_id(ids)
        if repeats := np.count_nonzero(first != np.arange(len(ids))):
            note = (
                f"Rows that repeat another's id: {repeats:,}. Each id counts as one patient in"
                " intervals; `--group none` parts them."
            )
            findings.append(Finding("patients", note))
            samples = replace(samples, groups=joined(None, first))
    # Even a few codes such as −999 would spoil the figures, which have no `warning` column.
    stops = feature_codes(make_profile(source, table, roles, samples, new.absent))
    findings += stop_unless_forced(table, [as_options(x) for x in stops], force=keys.force)
    dataset = Dataset(
        name="cohort" if hasattr(data, "iloc") else stem_of(Path(data)),
        samples=samples,
        classes=saved.classes,
        positive=_positive(saved, keys.positive),
        rows=new.rows,
        file_width=table.width,
        ids=ids,
        groups=groups,
        sites=role_values([table], Roles.only(site=source.site), "site", MISSING),
        findings=tuple(findings),
        extra=extra_columns(source, roles, [table], samples, new.absent),
        flow=RowFlow(len(table) + table.excluded).without(table.excluded, "excluded"),
        source_checksum=source_checksum(new.as_read),
    )
    if not keys.force:
        named = Roles.only(site=source.site, group=keys.group or saved.layout.group)
        check_sites(dataset, replace(named, keep=roles.keep), table.origin, waiver="add --force")
    with_copies = with_copies_counted if independent else with_copies_handled
    return NewCohort(with_copies(dataset, find_copies(samples)), rows.X, source, new.as_read)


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


def _first_with_its_id(ids: Texts) -> Ints:
    _, first, same = np.unique(ids, return_index=True, return_inverse=True)
    return np.where(ids == "", np.arange(len(ids)), first[same])


def _merges(trained: dict[str, Names], stated: dict[str, Names]) -> dict[str, Names]:
    """What the user says of a label overrules what training did with it."""
    taken = {old.casefold() for olds in stated.values() for old in olds}
    kept = {x: [old for old in olds if old.casefold() not in taken] for x, olds in trained.items()}
    return all_codes(kept, stated)


def _positive(saved: SavedModel, stated: str | None) -> int | None:
    if stated is None and saved.training is not None:
        return saved.training.positive
    if stated is None and (cut := saved.pipeline.reported_rule()[0]) is not None:
        return cut[0]
    code = positive_code(saved.classes, stated)
    if code is None and len(saved.classes) == 2:
        raise DataError(
            "This model does not record which class is the finding. Add `--positive CLASS`: one of"
            f" {listing(saved.classes)}."
        )
    return code
