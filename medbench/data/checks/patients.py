"""A patient on both sides of a split."""

import numpy as np

from medbench.core.arrays import Bools, Ints, Texts
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding, StopError
from medbench.data.checks.identifiers import advice, find_identifiers, names_a_person, names_an_id
from medbench.data.columns.features import Features, infer_features
from medbench.data.columns.patients import patient_codes
from medbench.data.columns.roles import Roles
from medbench.data.columns.text_values import fold
from medbench.data.table import Table


def check_unclaimed_ids(
    table: Table, roles: Roles, features: Features, missing: frozenset[str]
) -> None:
    """An id must not be a feature, and one that repeats must not be overlooked."""
    identifiers = (
        [] if features.columns.image_shape else find_identifiers(features.X, features.columns)
    )
    if "group" not in roles.of:
        used = set(features.columns.names.tolist())
        unused = [name for name in roles.unclaimed if name not in used and names_an_id(name)]
        others = infer_features(table, unused, missing, categorical=unused)
        identifiers += [x for x in find_identifiers(others.X, others.columns) if x.repeats]
    if stops := [Finding("id", advice(x), "stop") for x in identifiers if x.name not in roles.keep]:
        raise StopError(table.origin, stops, shown=4)


def check_ids(name: str, ids: Texts, own_rows: int, held_out: Bools | None) -> None:
    """Without a `group`, each row is taken for a different patient."""
    own = [fold(text) for text in ids[:own_rows].tolist() if text]
    if len(set(own)) < len(own):
        raise DataError(
            f"Rows share a value of the `id` column '{name}'. If they are one patient, use"
            f' `group: "{name}"`, so that they stay on one side of each split.'
        )
    if len(own) < 0.9 * own_rows:
        raise DataError(
            f"The id column '{name}' is empty in {own_rows - len(own):,} rows. If it is typed only"
            " on each patient's first row, fill it down and make it the `group`; if not, `drop` it."
        )
    if held_out is not None and names_a_person(name):
        named = ids != ""
        check_apart(ids[named], patient_codes(ids[named]), held_out[named])


def check_apart(names: Texts, codes: Ints, held_out: Bools) -> None:
    if (shared := held_out & np.isin(codes, codes[~held_out])).any():
        raise DataError(
            "These patients have both training and test rows, which would inflate the results:"
            f" {listing(np.unique(names[shared]).tolist())}. Remove them from one side, or"
            " renumber them if they are different people."
        )
