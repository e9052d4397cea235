"""Patients who have both training and test rows."""

import numpy as np

from medbench.core.arrays import Bools, Ints, Texts
from medbench.core.errors import listing
from medbench.core.findings import Finding, StopError
from medbench.core.neighbourhoods import Links, linked_sets
from medbench.data.checks.profile import Profile, read_column
from medbench.data.checks.related_rows import seen_in_training
from medbench.data.checks.resemblance import MIN_VALUES, Distances, is_below
from medbench.data.checks.stems import stems
from medbench.data.columns.roles import row_names
from medbench.data.dataset import Dataset
from medbench.data.table import Table, counted_table, objects
from medbench.stats.counts import defined_mean

# A test row is compared with the training row of its own id, and with those of this many others.
_RIVALS = 20
_MAX_PAIRS, _ROWS_A_VALUE, _MIN_RIVALS = 300, 12, 3
# How often, against chance, its own row may not be the nearest (for the `id`, and for any other
# column), or have another label; and the level of those tests.
_MISSED_IF_ID, _MISSED, _OTHER_LABEL, _LEVEL = 0.9, 0.6, 0.2, 1e-4


def with_groups_apart(dataset: Dataset, origin: str) -> Dataset:
    """Stops at a `group` on both sides, unless two cohorts only number their patients alike."""
    held, names, codes = dataset.held_out, dataset.groups, dataset.samples.groups
    if held is None or names is None or codes is None:
        return dataset
    if not (shared := seen_in_training(codes, held)).any():
        return dataset
    apart = np.unique(2 * codes + held, return_inverse=True)[1]
    single = np.bincount(apart).max() == 1
    if not single or shared.sum() < MIN_VALUES or _resemble(dataset, codes, held, is_id=True):
        raise StopError(origin, [_stop(names[shared], "")])
    return _with_note(dataset.grouped(apart), shared)


def _with_note(dataset: Dataset, shared: Bools) -> Dataset:
    note = (
        f"Test rows that have a training row's id: {shared.sum():,}. They do not resemble those"
        " rows, so they are taken for other people."
    )
    return dataset.noting(Finding("shared_ids", note))


def with_ids_apart(
    dataset: Dataset, profile: Profile, tables: list[Table], copies: Links
) -> Dataset:
    """Stops at any column that shows a patient on both sides. Copies are dealt with apart."""
    held = dataset.held_out
    if held is None or not dataset.has_own_test_set or profile.source.group is not None:
        return dataset
    is_copy = seen_in_training(linked_sets(len(held), copies), held)
    for column in profile.columns:
        name = column.name
        varied = len(column.distinct) >= max(MIN_VALUES, len(column.values) / _ROWS_A_VALUE)
        is_gene = profile.wide and column.feature is not None
        in_both = all(table.index(name) is not None for table in tables)
        if is_gene or not (column.is_discrete and varied and in_both):
            continue
        names = np.concatenate([row_names(table, name) for table in tables])
        # Read again over both files, so that numbers keep their order.
        both = read_column(counted_table([name], [objects(names.tolist())]), name)
        for pattern, codes in stems(both):
            codes = np.where(both.gaps | is_copy, -1, codes)
            is_id = name == profile.roles.of.get("id") and not pattern
            shared = seen_in_training(codes, held) & (codes >= 0)
            if _resemble(dataset, codes, held, is_id=is_id, feature=column.feature):
                raise StopError(tables[-1].origin, [_stop(names[shared], name)])
            if is_id and shared.any():
                dataset = _with_note(dataset, shared)
    return dataset


def _resemble(
    dataset: Dataset, codes: Ints, held: Bools, *, is_id: bool, feature: int | None = None
) -> bool:
    """Whether test rows are nearer the training row of their id than those of neighbouring ids.

    `codes` are in the ids' order, with −1 for a gap. Their own `feature` adds to no distance.
    """
    train = np.flatnonzero(~held & (codes >= 0))
    values, first = np.unique(codes[train], return_index=True)
    test = np.flatnonzero(held & np.isin(codes, values))
    test = test[np.unique(codes[test], return_index=True)[1]]
    test = np.random.default_rng(0).permutation(test)[:_MAX_PAIRS]
    width = min(_RIVALS + 1, len(values))
    if not len(test) or width < _MIN_RIVALS:
        return False
    place = np.searchsorted(values, codes[test])
    start = np.clip(place - width // 2, 0, len(values) - width)
    rivals = train[first][start[:, None] + np.arange(width)]
    is_its = np.arange(width) == (place - start)[:, None]
    rows, at = np.unique(np.column_stack([test, rivals]), return_inverse=True)
    at = at.reshape(len(test), -1)
    apart = defined_mean(Distances(dataset.samples, rows).between(at[:, :1], at[:, 1:], feature))
    missed = np.mean((apart > apart[is_its][:, None]).sum(axis=1) < width - 1)
    differ = dataset.samples.y[rivals] != dataset.samples.y[test, None]
    return bool(
        (is_id and not missed)
        or is_below(missed, 1 - 1 / width, len(test), _MISSED_IF_ID if is_id else _MISSED, _LEVEL)
        or is_below(differ[is_its].mean(), differ[~is_its].mean(), len(test), _OTHER_LABEL, _LEVEL)
    )


def _stop(names: Texts, column: str) -> Finding:
    evidence = f" They share a value of '{column}', and resemble each other." if column else ""
    message = (
        "These patients have both training and test rows, which would inflate the results:"
        f" {listing(np.unique(names).tolist())}.{evidence} Remove them from one side. If they are"
        f" different people, {'add `group: none`' if column else 'renumber them'}."
    )
    return Finding("shared_patients", message, "stop")
