"""Guesses the roles of a file's columns, for `init`."""

import re
from typing import Any

import numpy as np

from medbench.data.checks.identifiers import Identifier, find_identifiers, names_a_person
from medbench.data.columns.features import infer_features
from medbench.data.columns.labels import check_classes, obvious_positive, read_labels
from medbench.data.columns.roles import Roles, assign_roles, holds
from medbench.data.columns.text_values import as_text, code_text, missing_spellings
from medbench.data.opening import open_table
from medbench.data.readers.folder import IMAGE_SUFFIXES
from medbench.data.source import Source
from medbench.data.table import Table

# A dataset key's value, and the comment that explains it.
Guesses = dict[str, tuple[Any, str]]

_SITE = re.compile(r"(site|hospital|cent(re|er)|batch|clinic)([\W_]?(id|name|code|no))?", re.I)
_CODE = re.compile(r"[ _](id|code)$", re.I)
_HOLDS = {"dates": "dates", "numbers": "numbers mixed with text"}
_ID_ROLES = {"group": "a patient's rows stay on one side of each split", "id": "names the rows"}
_WIDE = 500


def guess_roles(source: Source) -> Guesses:
    missing = missing_spellings(source.missing)
    table, _ = open_table(source, [source.label] if source.label else [], missing, source.exclude)
    roles = assign_roles(table, source)
    guesses = {} if source.positive else _positive(table, roles.of["label"])
    # Columns from a labels file are never features, but one of them may be the patient.
    names = list(roles.unclaimed)
    for role, name in _named_roles(table, names, missing).items():
        if role not in roles.of:
            guesses[role] = (name, "guessed from its name or its values")
            names.remove(name)
    features = infer_features(table, names, missing)
    identifiers = find_identifiers(features.X, features.columns)
    guesses |= _id_roles(identifiers, roles)
    claimed = {value for value, _ in guesses.values()}
    dropped = {x.name: "an id" for x in identifiers if x.name not in claimed}
    dropped |= {name: _HOLDS[x.code] for name, x in features.problems.items() if x.code in _HOLDS}
    codes = [
        name
        for name in roles.features
        if (name in features.problems or _CODE.search(name)) and name not in (*dropped, *claimed)
    ]
    if codes:
        guesses["categorical"] = (tuple(codes), "codes, although they may look like numbers")
    if dropped:
        reasons = ", ".join(f"{name} holds {why}" for name, why in list(dropped.items())[:8])
        guesses["drop"] = (tuple(dropped), f"CHECK: {reasons}")
    return guesses


def _positive(table: Table, label: str) -> Guesses:
    labels = read_labels(table, label, missing_spellings(), None)
    check_classes(labels, label)
    if len(labels.classes) > 2 or obvious_positive(labels.classes) is not None:
        return {}
    rarer = int(np.bincount(labels.y + 1)[1:].argmin())
    why = f"CHECK: a guess, the rarer class; the other is '{labels.classes[1 - rarer]}'"
    return {"positive": (labels.classes[rarer], why)}


def _id_roles(identifiers: list[Identifier], roles: Roles) -> Guesses:
    """Of several ids that repeat, the patient's is the one that says so, or else the coarsest."""
    guesses: Guesses = {}
    for identifier in sorted(identifiers, key=lambda x: (not names_a_person(x.name), x.distinct)):
        if (role := "group" if identifier.repeats else "id") not in roles.of:
            guesses.setdefault(role, (identifier.name, _ID_ROLES[role]))
    return guesses


def _named_roles(table: Table, names: list[str], missing: frozenset[str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for name in names if len(names) < _WIDE else sorted(table.extras.intersection(names)):
        cells = table[name]
        first = as_text(cells[:1])[0].strip().lower()
        if first.endswith(IMAGE_SUFFIXES):
            roles.setdefault("image", name)
        elif first in ("train", "test") and holds(cells, ("train", "test")).all():
            roles.setdefault("split", name)
        elif _SITE.fullmatch(name) and (code_text(cells, missing).codes >= 0).all():
            roles.setdefault("site", name)
    return roles
