"""Turns what format 1 stored into the tagged records that `upgrades.py` takes on from."""

from collections.abc import Callable
from typing import Any

import numpy as np

from medbench.storage.codec import Tagged, saved_class

Tree = dict[str, Any]

# Format 1 knew objects by their class names. Most tags are those in lower case, but not these.
_TAGS = {
    "Contests": "svm_pairs",
    "FMMCF": "fmm_cf",
    "FMMGA": "fmm_ga",
    "FMNNCluster": "fmnn_cluster",
    "FSFE": "fs_fe",
    "FedKernel": "layer_and_kernel",
    "HiddenLayer": "hidden_layer",
    "KernelFunction": "kernel",
    "KernelMachine": "kernel_machine",
    "L1L2ELM": "l1l2_elm",
    "LayerMachine": "layer_machine",
    "MSSFMM": "mss_fmm",
    "NLDQN": "nl_dqn",
    "NaiveBayes": "naive_bayes",
    "OneHot": "one_hot",
    "PSOELM": "pso_elm",
    "PSOKELM": "pso_kelm",
    "SSFMM": "ss_fmm",
    "Similarity": "svm_kernel",
    "SpanCoordinates": "span_coordinates",
    "SplitRecord": "split",
}
# What format 1 kept of a fit although prediction does not need it.
_DROPPED = {
    *("notes_", "errors_", "stages_", "losses_", "checkpoint_", "ridge_", "theta_", "l1_", "l2_"),
    *("statistic_", "merit_", "gains_", "relieff.weights_"),
}


def from_format_1(node: Any) -> Any:
    if not isinstance(node, Tagged):
        return within(node, from_format_1)
    old = from_format_1(node.fields)
    if node.tag in _RECORDS:
        return _RECORDS[node.tag](old)
    tag = _TAGS.get(node.tag) or (node.tag.lower() if saved_class(node.tag.lower()) else node.tag)
    kept = {x: y for x, y in old.items() if _DROPPED.isdisjoint((x, f"{tag}.{x}"))}
    # Every method has a seed, and has since gained this stand-in for it.
    return Tagged(tag, kept | {"random_state": None} if "seed" in kept else kept)


def pick(old: Tree, names: str) -> Tree:
    return {name: old.pop(name) for name in names.split()}


def _findings(notes: list[str]) -> list[Tagged]:
    return [Tagged("finding", {"code": "audit", "message": note}) for note in notes]


def _step(old: Tree) -> Tagged:
    return Tagged("step", {"options": old["params"], **pick(old, "name tune")})


def _reducer_entry(old: Tree, **naming: object) -> Tagged:
    steps = tuple(map(_step, old["steps"]))
    return Tagged("reducer_entry", {"steps": steps, "fit_on": old["fit_on"], **naming})


def _model_entry(old: Tree, **naming: object) -> Tagged:
    rule = old["threshold"]
    threshold = Tagged("threshold", rule) if isinstance(rule, dict) else rule
    settings = pick(old, "scale class_weight calibrate") | {"threshold": threshold}
    return Tagged("model_entry", {"step": _step(old), **settings, **naming})


def _fit(old: Tree) -> Tagged:
    if old["error"]:
        return Tagged("failure", pick(old, "error"))
    extras = old["artifacts"]
    if old["truth"] is not None:
        values = {"y_true": old["truth"], "y_pred": old["predicted"], **old["figures"], **extras}
        return Tagged("fit", values | pick(old, "scores probabilities chosen selected notes"))
    parts = [Tagged("branch", branch) for branch in extras.get("tree", ())]
    for key, tag in (("box_rules", "box_rules"), ("boxes", "box_plane")):
        parts += [Tagged(tag, extras[key])] if key in extras else []
    present = extras.get("present", np.empty(0, int))
    return Tagged("explanation", {"present": present, "parts": parts})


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
    kept = pick(old, "labelled params keys permuted_keys explanation_keys")
    return Tagged("cell", {"reducer": reducer, "model": model, **kept})


def _cohort(old: Tree) -> Tagged:
    external = old["cv"]["scheme"] == "fixed"
    values = {
        "dataset": old["name"].removesuffix(" (external)") if external else old["name"],
        "kind": "external" if external else "cross-validated",
        "cv": Tagged("cv", old["cv"]),
        "data": Tagged("data_summary", old["facts"]) if old["facts"] else None,
        "findings": _findings(old["notes"]),
    }
    return Tagged("cohort", values | pick(old, "name cells error rows splits overview"))


def _run(old: Tree) -> Tagged:
    values = {"cohorts": old["trials"], "environment": Tagged("environment", old["environment"])}
    return Tagged("run", values | pick(old, "name metric seed spec"))


def _saved_model(old: Tree) -> Tagged:
    about, layout = old.pop("about"), Tagged("file_layout", old.pop("reading"))
    reducer, model = about["reducer"]["as"], about["model"]["as"]
    provenance = {
        "n_rows": about["rows"],
        "findings": _findings(about["notes"]),
        "reducer": _reducer_entry(about["reducer"], label=reducer, series=reducer),
        "model": _model_entry(about["model"], label=model, series=model),
        "environment": Tagged("environment", pick(about, "versions code hardware")),
        **pick(about, "dataset overview chosen"),
    }
    old |= {"layout": layout, "provenance": Tagged("provenance", provenance)}
    return Tagged("saved_model", old)


_RECORDS: dict[str, Callable[[Tree], Tagged]] = {
    "Outcome": _fit,
    "Cell": _cell,
    "Trial": _cohort,
    "Run": _run,
    "SavedModel": _saved_model,
}


def within(node: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(node, dict):
        return {key: convert(part) for key, part in node.items()}
    return type(node)(map(convert, node)) if isinstance(node, list | tuple) else node
