"""Brings what an older release stored to today's format, before any object is built.

Only this file and `format_1.py` know of an older format. A renamed field takes a line in `RENAMED`,
a new one in `_GAINED`, and any other change a function in `_CHANGES`.
"""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import MISSING, fields, replace
from typing import Any

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.findings import Finding
from medbench.core.method import Method
from medbench.core.privacy import numbered_level
from medbench.core.protocols import Explains
from medbench.core.samples import Columns, Samples
from medbench.data.checksums import Checksums
from medbench.data.columns.patients import patient_codes
from medbench.data.columns.positive import obvious_positive
from medbench.data.training_summary import TrainingSummary
from medbench.engine.pipeline import Pipeline
from medbench.models.hyperbox.explanation import BoxRules
from medbench.records.run import Cohort, Run, SplitRecord
from medbench.reducers.tracing import derivations, traceable
from medbench.stats.aggregation import Aggregate, Merge, majority_vote
from medbench.stats.balancing import Balance, Decision
from medbench.storage.codec import FormatError, Tagged, build, encode, parse, saved_class, unpack
from medbench.storage.development import Development
from medbench.storage.format_1 import Tree, from_format_1, pick, within

# A stored fit's cohort and its split, which is None for one on permuted labels.
_Origin = tuple[Cohort, SplitRecord | None]

# For each tag, the fields that have been renamed since format 1, as old name → new name.
RENAMED: dict[str, dict[str, str]] = {
    "lasso": {"intercept_": "offsets_"},
    "logistic": {"intercept_": "offsets_"},
}
# For each tag, the fields that an older format may lack, with the values that do what it did.
# A record, unlike a method, needs no line here for a field whose default does that.
_GAINED: dict[str, Tree] = {
    "auto": {"is_hazard_": False, "products_": None},
    "lasso": {"is_hazard_": False},
    "logistic": {"penalty": "l2", "covariance_": None, "is_robust_": False}
    | {"splines": (), "knots": 4, "splines_": (), "spline_weights_": None}
    | {"impute": "median", "imputations": 20, "pooling_": None},
    "gfmm": {"unlabelled_boxes": "drop"},
    "rfmn": {"unlabelled_boxes": "drop"},
    "impute": {"indicate": False, "indicated_": None},
    "log2": {"floors_": None},
    "one_hot": {"reference": False},
    "file_layout": {"detection_limits": (), "encoding": None, "unscaled_dicom": True},
    "scale": {"wild": "use", "clipped_": None, "limits_": None, "rounded": False},
}
_NO_SUMMARY = (
    "This model predates the summary of training that models now hold, so its training file cannot"
    " be recognised, and new values are checked only loosely. Fit it again."
)


def upgraded(tree: Any, version: int) -> Any:
    try:
        return _with_changes(from_format_1(tree) if version == 1 else tree)
    except FormatError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise FormatError(f"it lacks or misshapes the field {error}") from None


def upgrade_store(connection: sqlite3.Connection, version: int, current: int) -> None:
    """Upgrades every record in one transaction, so that a crash leaves the old store whole."""
    origins: dict[str, _Origin] = {}
    with connection:
        connection.execute("BEGIN")
        for table, key, column in (("run", "id", "run"), ("outcomes", "key", "outcome")):
            for (name,) in connection.execute(f"SELECT {key} FROM {table}").fetchall():
                query = f"SELECT CAST({column} AS BLOB) FROM {table} WHERE {key} = ?"
                (blob,) = connection.execute(query, (name,)).fetchone()
                # A damaged record stays as it is, and then fails its checksum.
                with suppress(FormatError):
                    tree = parse(memoryview(blob)) if version == 1 else unpack(blob)
                    if (tree := upgraded(tree, version)).tag == "run":
                        origins = _origins(build(tree, Run))
                    elif tree.tag == "fit":
                        _upgrade_fit(tree.fields, origins.get(name))
                    update = f"UPDATE {table} SET {column} = ? WHERE {key} = ?"
                    connection.execute(update, (encode(tree), name))
        connection.execute(f"PRAGMA user_version = {current}")


def _origins(run: Run) -> dict[str, _Origin]:
    """By key, the origin of each fit on permuted labels or under `aggregate`."""
    origins: dict[str, _Origin] = {}
    for cohort in run.cohorts:
        for cell in cohort.cells if cohort.rows else ():
            origins |= {key: (cohort, None) for keys in cell.permuted_keys for key in keys}
            if cohort.aggregate:
                origins |= {x: (cohort, y) for x, y in zip(cell.keys, cohort.splits, strict=True)}
    return origins


def _upgrade_fit(fit: Tree, origin: _Origin | None) -> None:
    y_true, cut, balance = fit.pop("y_true"), fit.pop("cut", None), fit.pop("balance", None)
    fit["donors"] = None
    if origin is None or (rows := origin[0].rows) is None:
        return
    (cohort, split), outcome, n_classes = origin, rows.outcome, len(rows.outcome.classes)
    if split is None:
        # A permutation stored classes, and not rows. Any row of each class can be its donor.
        fit["donors"] = (outcome.y == np.arange(n_classes)[:, None]).argmax(axis=1)[y_true]
    elif cohort.aggregate and rows.groups is not None:
        # Each row gets its patient's prediction, which used to be worked out on reading.
        of_rows = Decision(None, cut, balance and build(balance, Balance))
        merge = _merge(cohort.aggregate, outcome.positive, n_classes, of_rows)
        patients = patient_codes(rows.groups[split.test])
        fit["y_pred"], fit["scores"] = merge(fit["y_pred"], fit["scores"], patients)
        fit["probabilities"] = merge.gives_risks(rows_do=fit["probabilities"])
        fit["votes"] &= merge.rule != "vote"


def _with_changes(node: Any) -> Any:
    """Applies what has changed since formats 2 and 3, from the innermost record outwards."""
    if not isinstance(node, Tagged):
        return within(node, _with_changes)
    old = {RENAMED.get(node.tag, {}).get(x, x): _with_changes(y) for x, y in node.fields.items()}
    old = _defaults(node.tag, old) | _GAINED.get(node.tag, {}) | old
    return Tagged(node.tag, _CHANGES.get(node.tag, dict)(old))


def _defaults(tag: str, old: Tree) -> Tree:
    """The defaults of the fields that a record lacks. A method's might change its predictions."""
    cls, values = saved_class(tag), {}
    for field in () if cls is None or issubclass(cls, Method) else fields(cls):
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if field.name not in old and default is not MISSING:
            values[field.name] = unpack(encode(default))
    return values


def _with_outcome(rows: Tree) -> Tree:
    outcome = Tagged("outcome", pick(rows, "classes positive y"))
    return rows | {"outcome": outcome}


def _with_numbering(pipeline: Tree) -> Tree:
    if (codes := pipeline.pop("class_codes", None)) is None:
        codes = np.arange(pipeline["model"].fields["n_classes_"])
    return pipeline | {"numbering": Tagged("numbering", {"dataset_codes": codes})}


def _merge(rule: Aggregate, positive: int | None, n_classes: int, of_rows: Decision) -> Merge:
    """Merges as formats 2 and 3 did: by the rows' own cut-off, with no tie broken by score."""
    decision = majority_vote(n_classes, positive) if rule == "vote" else of_rows
    return Merge(rule, positive, None, decision.cut, decision.balance, tie_weight=0.0)


def _with_merge(model: Tree) -> Tree:
    if (rule := model["development"].fields.pop("aggregate", None)) is not None:
        pipeline = build(model["pipeline"], Pipeline)
        if (positive := model["training"].fields["positive"]) is not None:
            positive = pipeline.numbering.dataset_codes.tolist().index(positive)
        merge = _merge(rule, positive, len(model["classes"]), pipeline.decision)
        model["pipeline"].fields["merge"] = unpack(encode(merge))
    return model


def _without_rare_names(model: Tree) -> Tree:
    """Hides the rare levels' names wherever a page would find them. No prediction changes."""
    columns, training = build(model["columns"], Columns), build(model["training"], TrainingSummary)
    hidden = {
        (str(columns.names[column]), level): numbered_level(code)
        for column in columns.levels.keys() & training.levels.keys()
        for code, level in enumerate(columns.levels[column])
        if code not in training.levels[column].values
    }
    coded = {f"{name}={level}": f"{name}={shown}" for (name, level), shown in hidden.items()}

    def renamed(node: Any) -> Any:
        if not isinstance(node, Tagged):
            return within(node, renamed)
        new = renamed(node.fields)
        if node.tag == "description":
            new["levels"] = tuple(hidden.get((new["name"], x), x) for x in new["levels"])
        if node.tag == "columns":
            for column, levels in new["levels"].items():
                new["levels"][column] = tuple(
                    hidden.get((new["names"][column], x), x) for x in levels
                )
        if node.tag in ("columns", "box_rules"):
            new["names"] = np.array([coded.get(x, x) for x in new["names"].tolist()], dtype=np.str_)
        return Tagged(node.tag, new)

    return model | {x: renamed(model[x]) for x in ("pipeline", "rules", "development") if hidden}


def _with_training(model: Tree) -> Tree:
    """Gives a format 1 model what can be worked out without its training rows."""
    if model.get("training") is not None:
        return model
    pipeline, columns = build(model["pipeline"], Pipeline), build(model["columns"], Columns)
    low, high = _scaled_range(pipeline, len(columns), model["provenance"].fields["n_rows"])
    positive, unknown = obvious_positive(model["classes"]), np.full(len(columns), np.nan)
    if pipeline.cut is not None:
        positive = int(pipeline.numbering.dataset_codes[pipeline.cut[0]])
    gained = {
        "training": TrainingSummary(
            class_counts=np.zeros(len(model["classes"]), dtype=np.intp),
            positive=positive,
            gap_shares=unknown,
            low=low,
            high=high,
            probabilities=np.array([0.5]),
            quantiles=unknown[:, None],
            levels={},
        ),
        "development": Development(),
        "rules": _rules_from_corners(pipeline, columns),
        # Nothing matches these, so only a later recalibration's cohort is known.
        "fitted_to": (Checksums(tables=(), rows="", columns=()), *model["fitted_to"]),
        "caveats": (Finding("no_summary", _NO_SUMMARY, "caveat"),),
    }
    return model | dict(unpack(encode(gained)))


def _scaled_range(pipeline: Pipeline, width: int, n_rows: int) -> tuple[Floats, Floats]:
    """Limits that no training value passed, judging by the scaling alone; else NaN.

    None of n values lies more than √n standard deviations from their mean.
    """
    limits, n_sds = np.full((2, width), np.nan), max(10, np.sqrt(n_rows))
    for derivation in derivations(traceable(pipeline.steps), width):
        bare, origin, unit = derivation.unscaled()
        if derivation.kind == "value" and derivation.operations and not bare.operations and unit:
            limits[:, derivation.source] = origin - n_sds * unit, origin + n_sds * unit
    return limits[0], limits[1]


def _rules_from_corners(pipeline: Pipeline, columns: Columns) -> BoxRules | None:
    """A hyperbox model's rules, with its boxes' corners in place of rows, and so no support."""
    boxes, model = getattr(pipeline.model, "boxes_", None), pipeline.model
    if boxes is None or not isinstance(model, Explains):
        return None
    X, y = np.vstack([boxes.low, boxes.high]), np.tile(boxes.labels, 2)
    with np.errstate(invalid="ignore"):
        parts = model.explain(Samples(X, y, int(y.max()) + 1, pipeline.model_columns(columns)))
    if (rules := next((x for x in parts if isinstance(x, BoxRules)), None)) is None:
        return None
    none = np.zeros_like(rules.support)
    return replace(rules, support=none, correct=none, unlabelled=none)


def _with_impute(step: Tree) -> Tree:
    """States how `logistic` imputed before it had the option, as the default is now another."""
    if step["name"] == "logistic":
        step["options"].setdefault("impute", "median")
    return step


_CHANGES: dict[str, Callable[[Tree], Tree]] = {
    "step": _with_impute,
    "rows": _with_outcome,
    "pipeline": _with_numbering,
    "saved_model": lambda model: _without_rare_names(_with_merge(_with_training(model))),
}
