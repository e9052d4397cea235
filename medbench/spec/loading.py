"""Loads an Experiment from a path, a shipped config's name or a dict."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from medbench.core.errors import SpecError, suggestion
from medbench.core.shipped import shipped
from medbench.spec.entries import read_models, read_reducers
from medbench.spec.experiment import CV, DatasetEntry, Experiment
from medbench.spec.nodes import Node, python_nodes, read_nodes
from medbench.spec.sources import read_source
from medbench.spec.steps import Scope
from medbench.spec.values import fields_from

SpecLike = str | os.PathLike[str] | Mapping[str, Any]

MAX_CELLS = 20_000
_SCHEME_OF_KEY = {"folds": "kfold", "test_size": "holdout", "by": "loo", "column": "kfold"}
# They work on intensities or counts, which a value that has been moved no longer is.
_NOT_AFTER_ALIGN = ("log2", "cpm")


def shipped_configs() -> dict[str, Path]:
    folder = shipped("configs")
    paths = sorted(folder.rglob("*.yaml"), key=lambda path: (len(path.parts), path))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}


def load_experiment(spec: SpecLike) -> Experiment:
    if isinstance(spec, Mapping):
        return _experiment(python_nodes(spec), Path(), {})
    path = Path(spec)
    if not path.is_file():
        configs = shipped_configs()
        name = path.as_posix().removeprefix("configs/").removesuffix(".yaml")
        # A missing my_spec.yaml must not turn into a shipped config of the same stem.
        if name not in configs or (path.suffix and path.parts[0] != "configs"):
            near = suggestion(name, configs)
            hint = near if near.startswith("Did") else "See `medbench list configs`."
            raise SpecError(f"'{spec}' is neither a file nor a shipped config. {hint}")
        path = configs[name]
    return _experiment(read_nodes(path), path.parent, {"name": path.stem})


def _experiment(root: Node, folder: Path, defaults: dict[str, Any]) -> Experiment:
    settings = defaults | fields_from(root, Experiment, ("dataset", "reducer", "model", "cv"))
    keys = root.mapping()
    for key in ("dataset", "model"):
        if key not in keys or not keys[key].entries():
            raise root.error(f"The spec needs a `{key}`.")
    if "name" in keys and not re.fullmatch(r"[^/\\:.][^/\\:]{0,99}", settings["name"]):
        raise keys["name"].error("`name` becomes a folder, so it cannot be a path. Use --out.")
    sources = {}
    for node in keys["dataset"].entries():
        title, source = read_source(node, folder)
        if title in sources:
            raise node.error(f"Two datasets are called '{title}'. Tell them apart with `as`.")
        sources[title] = (node, source)
    reducer = keys.get("reducer", Node("none", root.where, "reducer", "none"))
    datasets, cells = [], 0
    for title, (node, source) in sources.items():
        dataset_cv = node.under("name").mapping().get("cv")
        scope = Scope(title, sources, folder)
        cv = _cv(dataset_cv, _cv(keys.get("cv"), CV()))
        entry = DatasetEntry(
            title=title,
            where=node.where,
            source=replace(source, fold_column=cv.column),
            cv=cv,
            reducers=read_reducers(reducer, scope),
            models=read_models(keys["model"], scope, settings.get("threshold", "auto")),
        )
        steps = {step.name for chain in entry.reducers for step in chain.steps}
        if source.align and (clash := sorted(steps.intersection(_NOT_AFTER_ALIGN))):
            raise node.error(
                f"`align` comes before `{clash[0]}`, and can give it negative values. Put the"
                " files on the log scale first, and leave that reducer out."
            )
        datasets.append(entry)
        cells += len(entry.reducers) * len(entry.models) * len(entry.cv.labelled)
        if cells > MAX_CELLS:
            raise root.error(f"The spec has more than the limit of {MAX_CELLS:,} cells.")
    return Experiment(datasets=tuple(datasets), **settings)


def _cv(node: Node | None, base: CV) -> CV:
    if node is None:
        return base
    if node.is_scalar:
        node = Node({"scheme": replace(node, key="scheme")}, node.where, node.key)
    cv = replace(base, **fields_from(node, CV))
    for key, item in node.mapping().items():
        if _SCHEME_OF_KEY.get(key, cv.scheme) != cv.scheme:
            raise item.error(f"`{key}` goes with `scheme: {_SCHEME_OF_KEY[key]}`, not {cv.scheme}.")
    dealing = [key for key in ("folds", "stratify") if key in node.mapping()]
    if dealing and cv.column and "column" in node.mapping():
        raise node.error(f"`column` gives the folds, so `{dealing[0]}` has nothing to set.")
    if dealing or cv.scheme != "kfold":
        cv = replace(cv, column=None)
    if not cv.labelled:
        raise node.error("`labelled` needs at least one share.")
    return replace(cv, labelled=tuple(dict.fromkeys(map(float, cv.labelled))))
