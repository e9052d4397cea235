"""`init`: a commented spec that suits a file and runs as it is."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from medbench.core.errors import MedbenchError
from medbench.core.splitting import count_units
from medbench.data.audit import overview
from medbench.data.dataset import Dataset
from medbench.data.features import infer_features
from medbench.data.identifiers import find_identifiers
from medbench.data.labels import check_classes, obvious_positive, read_labels
from medbench.data.loading import load_dataset
from medbench.data.opening import open_table
from medbench.data.readers.folder import IMAGE_SUFFIXES
from medbench.data.roles import assign_roles, holds
from medbench.data.source import Source
from medbench.data.table import Table
from medbench.data.text_values import as_text, code_text, missing_spellings

# A dataset key's value, and the comment that explains it.
Guesses = dict[str, tuple[Any, str]]

_SITE = re.compile(r"(site|hospital|cent(re|er)|batch|clinic)([\W_]?(id|name|code|no))?", re.I)
_CODE = re.compile(r"[ _](id|code)$", re.I)
_TALL, _WIDE = 4_000, 500


def write_starter(source: Source, out: Path) -> Dataset:
    """`source` holds what the user said; the other roles are guessed."""
    if out.exists():
        raise MedbenchError(f"{out} exists already. Choose another --out.")
    guesses = _guess_roles(source)
    guessed = {key: value for key, (value, _) in guesses.items()}
    dataset = load_dataset(replace(source, **guessed), out.stem)
    lines = [
        f"# {' '.join(overview(dataset).split())}",
        "# `medbench check` shows the audit and the plan, and `medbench run` runs it.",
        "dataset:",
        *(f"  {key}: {_yaml(value)}" for key, value in _given(source, out.parent).items()),
        *(f"  {key}: {_yaml(value)}  # {why}" for key, (value, why) in guesses.items()),
        *_methods(dataset),
    ]
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("x", encoding="utf-8") as stream:
        stream.write("".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) + "\n" for line in lines))
    return dataset


def _yaml(value: Any) -> str:
    """JSON is YAML, and quotes every label."""
    return json.dumps(value, ensure_ascii=False)


def _given(source: Source, folder: Path) -> dict[str, Any]:
    def relative(path: Path | None) -> str:
        assert path is not None
        return Path(
            path if path.is_absolute() else os.path.relpath(path.resolve(), folder.resolve())
        ).as_posix()

    keys = (
        "sheet",
        "member",
        "variable",
        "encoding",
        "decimal",
        "transpose",
        "duplicates",
        "missing",
        "label",
        "positive",
    )
    given = {"path": relative(source.path)} | {
        x: getattr(source, x) for x in keys if getattr(source, x)
    }
    if source.labels is not None:
        given["labels"] = {"path": relative(source.labels.path), "id": source.labels.id}
    return given


def _guess_roles(source: Source) -> Guesses:
    missing = missing_spellings(source.missing)
    table, _ = open_table(source, [source.label] if source.label else [], missing)
    roles = assign_roles(table, source)
    labels = read_labels(table, roles.of["label"], missing, None)
    check_classes(labels, roles.of["label"])
    guesses: Guesses = {}
    if (
        not source.positive
        and len(labels.classes) == 2
        and obvious_positive(labels.classes) is None
    ):
        rarer = int(np.bincount(labels.y + 1)[1:].argmin())
        why = f"CHECK: a guess, the rarer class; the other is {_yaml(labels.classes[1 - rarer])}"
        guesses["positive"] = (labels.classes[rarer], why)
    # Columns from a labels file are never features, but one of them may be the patient.
    names = [*roles.features, *sorted(table.extras - set(roles.of.values()))]
    for role, name in _named_roles(table, names, missing).items():
        if role not in roles.of:
            guesses[role] = (name, "guessed from its name or its values")
            names.remove(name)
    features = infer_features(table, names, missing)
    dropped = {
        name: "dates" if x.kind == "dates" else "numbers mixed with text"
        for name, x in features.problems.items()
        if x.kind != "codes"
    }
    identifiers = find_identifiers(features.X, features.columns)
    codes = [name for name, x in features.problems.items() if x.kind == "codes"]
    codes += [x for x in roles.features if _CODE.search(x) and x in names and x not in dropped]
    if codes := [x for x in dict.fromkeys(codes) if all(x != y.name for y in identifiers)]:
        guesses["categorical"] = (tuple(codes), "codes, although they may look like numbers")
    for found in identifiers:
        role = "group" if found.repeats else "id"
        filled = not np.isnan(features.X[:, names.index(found.name)]).any()
        if role in guesses or role in roles.of:
            dropped[found.name] = "an id"
        elif role == "group" and not filled:
            raise MedbenchError(
                f"'{found.name}' looks like the patient, but has empty cells. Fill them in."
            )
        else:
            why = (
                "a patient's rows stay on one side of each split"
                if found.repeats
                else "names the rows"
            )
            guesses[role] = (found.name, why)
    if dropped := {name: why for name, why in dropped.items() if name in roles.features}:
        reasons = ", ".join(f"{name} holds {why}" for name, why in list(dropped.items())[:8])
        guesses["drop"] = (tuple(dropped), f"CHECK: {reasons}")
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


def _methods(dataset: Dataset) -> list[str]:
    data = dataset.samples
    counts = data.class_counts()
    weighted = ", class_weight: balanced" * bool(counts.max() > 3 * counts.min())
    reducers: list[str] = []
    models = [f"{{name: kelm{weighted}}}  # tunes itself", f"{{name: logistic{weighted}}}"]
    if len(data) > _TALL:
        models[0] = f"{{name: kelm, landmarks: 500{weighted}}}  # landmarks keep memory linear"
        models += [f"{{name: elm{weighted}}}", "naive_bayes"]
    elif len(data.columns) > _WIDE and data.columns.image_shape is None:
        reducers = ["none", "{name: anova, k: 200}  # selected inside each training set"]
        models.append(f"{{name: svm, kernel: linear{weighted}}}")
    else:
        models += [f"{{name: svm, tune: {{C: [0.3, 3, 30]}}{weighted}}}", "naive_bayes"]
    if data.columns.image_shape is not None:
        reducers = ["hog", "area  # the reference that an image model must beat"]
    return [
        *["reducer:"] * bool(reducers),
        *(f"  - {entry}" for entry in reducers),
        "model:  # `medbench list models` has the others",
        *("  - " + re.sub(r"\{name: (\w+)\}", r"\1", entry) for entry in models),
        f"cv: {{scheme: kfold, folds: {min(5, count_units(data.y, data.groups))}}}",
        f"repeats: {1 if len(data) > 800 else 3}",
    ]
