"""Brings what an older release stored to today's format, before any object is built.

A field that a class has gained since then takes its default, so that default must be what the
older release did. Anything else, such as a renamed attribute, needs a line here.
"""

import sqlite3
from collections.abc import Callable
from dataclasses import MISSING, fields
from typing import Any

import numpy as np

from medbench.core.state import Saved
from medbench.storage.codec import FormatError, Tagged, encode, parse

Tree = dict[str, Any]

# For each tag, the fields that have been renamed since format 1, as old name → new name.
RENAMED: dict[str, dict[str, str]] = {}

_HYPERBOX = "theta gamma grow prune min_confidence validation population generations levels"
_SWARM = (
    "hidden activation init particles iterations tolerance validation first_inertia"
    " last_inertia own_pull swarm_pull top_speed move solver row_span stages"
)
_DQN = (
    "hidden layers double dueling loss n reward discount updates batch steps memory"
    " target_every rate final_rate final_epsilon validation row_span"
)
# Format 1 knew objects by their class names. For each: its tag, and its fields with defaults.
_CLASSES = {
    "Anova": ("anova", "k"),
    "Area": ("area", ""),
    "BP": ("bp", "hidden epochs optimizer rate momentum decay validation patience row_span"),
    "Boxes": ("boxes", ""),
    "C45": ("c45", "min_leaf confidence prune"),
    "CFS": ("cfs", "patience locally_predictive"),
    "Calibrator": ("calibrator", ""),
    "Chain": ("chain", "steps"),
    "Columns": ("columns", "levels complete image_shape indicators origin unit"),
    "Contests": ("svm_pairs", ""),
    "DQN": ("dqn", _DQN),
    "ELM": ("elm", "hidden activation init ridge intercept dtype"),
    "FMMCF": ("fmm_cf", _HYPERBOX),
    "FMMGA": ("fmm_ga", _HYPERBOX),
    "FMNN": ("fmnn", _HYPERBOX),
    "FMNNCluster": ("fmnn_cluster", _HYPERBOX),
    "FSFE": ("fs_fe", "patience locally_predictive debias mic_rows k variance"),
    "FedKernel": ("layer_and_kernel", ""),
    "GFMM": ("gfmm", _HYPERBOX),
    "HOG": ("hog", "size bins cell block"),
    "HiddenLayer": ("hidden_layer", ""),
    "Impute": ("impute", ""),
    "InfoGain": ("infogain", "k"),
    "KELM": ("kelm", "kernel C gamma degree coef0 intercept solver landmarks"),
    "KNN": ("knn", "k weights metric"),
    "KernelFunction": ("kernel", "degree coef0"),
    "KernelMachine": ("kernel_machine", ""),
    "L1L2ELM": ("l1l2_elm", "hidden activation init l1 l2 tolerance max_steps"),
    "LayerMachine": ("layer_machine", ""),
    "Log2": ("log2", "floor"),
    "Logistic": ("logistic", "C"),
    "MCFS": ("mcfs", "patience locally_predictive debias mic_rows"),
    "MSSFMM": ("mss_fmm", f"{_HYPERBOX} beta"),
    "Membership": ("membership", ""),
    "NLDQN": ("nl_dqn", _DQN),
    "NaiveBayes": ("naive_bayes", "var_smoothing alpha"),
    "OneHot": ("one_hot", ""),
    "PCA": ("pca", "k variance"),
    "PSOELM": ("pso_elm", f"{_SWARM} ridge near"),
    "PSOKELM": ("pso_kelm", f"{_SWARM} search C gamma intercept landmarks"),
    "Pipeline": ("pipeline", "calibrator cut"),
    "RFMN": ("rfmn", _HYPERBOX),
    "Rank": ("rank", ""),
    "ReliefF": ("relieff", "k neighbours rows"),
    "Rows": ("rows", ""),
    "SSFMM": ("ss_fmm", f"{_HYPERBOX} beta phi"),
    "SVM": ("svm", "C kernel gamma degree coef0 tol"),
    "Scale": ("scale", "to"),
    "Similarity": ("svm_kernel", "degree coef0"),
    "SpanCoordinates": ("span_coordinates", ""),
    "SplitRecord": ("split", ""),
    "Tree": ("tree", ""),
}
# What format 1 kept of a fit although prediction does not need it.
_DROPPED = {
    *("notes_", "errors_", "stages_", "losses_", "checkpoint_", "ridge_", "theta_", "l1_", "l2_"),
    *("statistic_", "merit_", "gains_", "relieff.weights_"),
}


def upgraded(tree: Any, version: int) -> Any:
    try:
        if version == 1:
            return _from_format_1(tree)
        return _model_from_format_2(tree) if version == 2 else tree
    except (LookupError, TypeError, AttributeError) as error:
        raise FormatError(f"it lacks or misshapes the field {error}") from None


def upgrade_store(connection: sqlite3.Connection, version: int) -> None:
    """In one transaction, so that a crash leaves the old store whole."""

    def converted(blob: bytes) -> bytes:
        try:
            return encode(upgraded(parse(memoryview(blob)), version))
        except FormatError:
            return blob  # It then fails its checksum, as any damaged record does.

    with connection:
        connection.execute("BEGIN")
        for table, column in (("outcomes", "outcome"), ("run", "run")):
            for (row,) in connection.execute(f"SELECT rowid FROM {table}").fetchall():
                where = f"WHERE rowid = {row}"
                (blob,) = connection.execute(f"SELECT {column} FROM {table} {where}").fetchone()
                connection.execute(f"UPDATE {table} SET {column} = ? {where}", (converted(blob),))
        connection.execute("PRAGMA user_version = 2")


def _model_from_format_2(model: Tagged) -> Tagged:
    layout = Tagged("file_layout", model.fields["layout"].fields | {"detection_limits": ()})
    return Tagged(model.tag, model.fields | {"layout": layout})


def _from_format_1(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _from_format_1(part) for key, part in node.items()}
    if isinstance(node, list | tuple):
        return type(node)(map(_from_format_1, node))
    if not isinstance(node, Tagged):
        return node
    old = _from_format_1(node.fields)
    if node.tag in _RECORDS:
        return _RECORDS[node.tag](old)
    tag, optional = _CLASSES.get(node.tag, (node.tag, ""))
    kept = {x: y for x, y in old.items() if _DROPPED.isdisjoint((x, f"{tag}.{x}"))}
    return _record(tag, kept, f"seed {optional}")


def _record(tag: str, old: Tree, expected: str = "") -> Tagged:
    """With the defaults of any fields that it lacks, other than the `expected` ones."""
    renamed = RENAMED.get(tag, {})
    values = {renamed.get(name, name): part for name, part in old.items()}
    required = {renamed.get(name, name) for name in expected.split()}
    cls: Any = Saved.by_tag.get(tag)
    for field in fields(cls) if cls else ():
        if field.name in required:
            continue
        if field.default is not MISSING:
            values.setdefault(field.name, field.default)
        elif field.default_factory is not MISSING:
            values.setdefault(field.name, field.default_factory())
    return Tagged(tag, values)


def _pick(old: Tree, names: str) -> Tree:
    return {name: old.pop(name) for name in names.split()}


def _findings(notes: list[str]) -> list[Tagged]:
    return [_record("finding", {"code": "audit", "message": note}) for note in notes]


def _step(old: Tree) -> Tagged:
    return _record("step", {"options": old["params"], **_pick(old, "name tune")})


def _reducer_entry(old: Tree, **naming: object) -> Tagged:
    steps = tuple(map(_step, old["steps"]))
    return _record("reducer_entry", {"steps": steps, "fit_on": old["fit_on"], **naming})


def _model_entry(old: Tree, **naming: object) -> Tagged:
    rule = old["threshold"]
    threshold = _record("threshold", rule) if isinstance(rule, dict) else rule
    settings = _pick(old, "scale class_weight calibrate") | {"threshold": threshold}
    return _record("model_entry", {"step": _step(old), **settings, **naming})


def _fit(old: Tree) -> Tagged:
    if old["error"]:
        return _record("failure", _pick(old, "error"))
    extras = old["artifacts"]
    if old["truth"] is not None:
        values = {"y_true": old["truth"], "y_pred": old["predicted"], **old["figures"], **extras}
        return _record("fit", values | _pick(old, "scores probabilities chosen selected notes"))
    parts = [_record("branch", branch) for branch in extras.get("tree", ())]
    for key, tag in (("box_rules", "box_rules"), ("boxes", "box_plane")):
        parts += [_record(tag, extras[key])] if key in extras else []
    return _record(
        "explanation", {"present": extras.get("present", np.empty(0, int)), "parts": parts}
    )


def _cell(old: Tree) -> Tagged:
    # The reducer's swept values were told from the model's by a prefix.
    prefix, swept = f"{old['reducer_series']} ", old["swept"]
    reducer = _reducer_entry(
        old["reducer_entry"],
        label=old["reducer"],
        series=old["reducer_series"],
        swept={key.removeprefix(prefix): x for key, x in swept.items() if key.startswith(prefix)},
    )
    model = _model_entry(
        old["model_entry"],
        label=old["model"],
        series=old["model_series"],
        swept={key: x for key, x in swept.items() if not key.startswith(prefix)},
    )
    kept = _pick(old, "labelled params keys permuted_keys explanation_keys")
    return _record("cell", {"reducer": reducer, "model": model, **kept})


def _cohort(old: Tree) -> Tagged:
    external = old["cv"]["scheme"] == "fixed"
    values = {
        "dataset": old["name"].removesuffix(" (external)") if external else old["name"],
        "kind": "external" if external else "cross-validated",
        "cv": _record("cv", old["cv"]),
        "data": _record("data_summary", old["facts"]) if old["facts"] else None,
        "findings": _findings(old["notes"]),
    }
    return _record("cohort", values | _pick(old, "name cells error rows splits overview"))


def _run(old: Tree) -> Tagged:
    values = {"cohorts": old["trials"], "environment": _record("environment", old["environment"])}
    return _record("run", values | _pick(old, "name metric seed spec"))


def _saved_model(old: Tree) -> Tagged:
    about, layout = old.pop("about"), _record("file_layout", old.pop("reading"))
    reducer, model = about["reducer"]["as"], about["model"]["as"]
    provenance = {
        "n_rows": about["rows"],
        "findings": _findings(about["notes"]),
        "reducer": _reducer_entry(about["reducer"], label=reducer, series=reducer),
        "model": _model_entry(about["model"], label=model, series=model),
        "environment": _record("environment", _pick(about, "versions code hardware")),
        **_pick(about, "dataset overview chosen"),
    }
    return _record(
        "saved_model", old | {"layout": layout, "provenance": _record("provenance", provenance)}
    )


_RECORDS: dict[str, Callable[[Tree], Tagged]] = {
    "Outcome": _fit,
    "Cell": _cell,
    "Trial": _cohort,
    "Run": _run,
    "SavedModel": _saved_model,
}
