"""Related rows as one graph. Each linked set stays in one fold, and counts once."""

from collections.abc import Callable

import numpy as np

from medbench.core.arrays import Bools, Ints
from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.core.neighbourhoods import NO_LINKS, Links, joined, linked_sets, links_to_first
from medbench.core.samples import UNLABELLED, Samples
from medbench.data.checks.blocks_of_rows import block_links
from medbench.data.checks.copies import agreement_links, copy_links
from medbench.data.checks.identifiers import names_an_id
from medbench.data.checks.near_rows import near_links
from medbench.data.checks.profile import Profile, read_column
from medbench.data.dataset import Dataset

# An id that repeats in at most this share of the rows links them, and is no `group`.
_STRAY_SHARE = 0.01
# A linked set that holds more than this share of a class is a kind of patient, and not one.
_MAX_OF_A_CLASS = 1 / 3


def stray_id_links(profile: Profile) -> dict[str, Links]:
    """The few repeats of each id that is no feature, as when a patient came back."""
    source, links = profile.source, {}
    for column in () if source.group or source.test or source.split else profile.columns:
        name = column.name
        if column.feature is None and (names_an_id(name) or name == profile.roles.of.get("id")):
            links[name] = links_to_first(read_column(profile.table, name).values)
    most = _STRAY_SHARE * len(profile.table)
    return {name: pairs for name, pairs in links.items() if 0 < pairs.shape[1] <= most}


def record_links(data: Samples) -> Links:
    """Links rows that are one record, entered again."""
    copies = copy_links(data)
    return np.hstack([copies, _within_limits(data, _among_distinct(data, copies, agreement_links))])


def _among_distinct(data: Samples, copies: Links, link: Callable[[Samples], Links]) -> Links:
    if not copies.size:
        return link(data)
    first = np.unique(linked_sets(len(data), copies), return_index=True)[1]
    return first[link(data.take(first))]


def likeness_links(data: Samples, copies: Links, profile: Profile | None = None) -> Links:
    """Links rows that are near each other or, given their table's profile, in one block."""
    blocks = _within_limits(data, block_links(data, profile) if profile else NO_LINKS)
    return np.hstack(
        [blocks, _within_limits(data, _among_distinct(data, copies, near_links), blocks)]
    )


def _within_limits(data: Samples, links: Links, others: Links = NO_LINKS) -> Links:
    """Leaves out the links of each set that, with the other links, would hold much of a class."""
    if not links.size:
        return links
    sets, y = linked_sets(len(data), others, links), data.y - UNLABELLED
    _, part, sizes = np.unique(sets * (data.n_classes + 1) + y, False, True, True)
    too_large = sets[sizes[part] > np.maximum(_MAX_OF_A_CLASS * np.bincount(y), 2)[y]]
    return links[:, ~np.isin(sets[links[0]], too_large)]


def seen_in_training(codes: Ints, held: Bools) -> Bools:
    """The test rows whose code a training row has too."""
    return held & np.isin(codes, codes[~held])


def with_related_rows(dataset: Dataset, links: Links, *, independent: bool = False) -> Dataset:
    """Groups linked rows, and leaves out test rows that are linked to a training row."""
    if not links.size:
        return dataset
    n_rows, notes = len(dataset.samples), []
    sets = linked_sets(n_rows, links)
    if independent:
        caveat = (
            f"Rows that seem to be copies of another: {n_rows - sets.max() - 1:,}. Under `group:"
            " none` they can fall across a split, which would inflate the results."
        )
        return dataset.noting(Finding("related_rows", caveat, "caveat"))
    if (held := dataset.held_out) is not None and dataset.has_own_test_set:
        if (leaked := seen_in_training(sets, held)).sum() == held.sum():
            raise DataError("Every test row repeats a training row, so nothing is left to test.")
        if leaked.any():
            notes.append(f"Test rows that repeat a training row are left out: {leaked.sum():,}.")
            dataset = dataset.take(np.flatnonzero(~leaked), "repeats of training rows")
            # A test row that is gone must not tie two training rows together.
            links = (np.cumsum(~leaked) - 1)[links[:, ~leaked[links].any(axis=0)]]
            sets = linked_sets(n_rows := len(dataset.samples), links)
    before = dataset.samples.groups
    groups = joined(before, links_to_first(sets), n_rows)
    if groups is not None and (before is None or len(np.unique(groups)) < len(np.unique(before))):
        notes.append(
            f"Rows that repeat or closely resemble another: {n_rows - len(np.unique(sets)):,}. Each"
            " such set is taken for one patient: it stays in one fold, and counts once."
            + (" `group: none` turns that off." if before is None else "")
        )
        dataset = dataset.grouped(groups)
    return dataset.noting(*(Finding("related_rows", x) for x in notes))
