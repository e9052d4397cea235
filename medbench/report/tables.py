"""The exported tables."""

from collections.abc import Callable, Iterator

import numpy as np

from medbench.core.arrays import Floats
from medbench.report.analysis import Analysis, Pair, TrialResult
from medbench.report.cells import TIMES, CellResult
from medbench.report.sheet import Block, Sheet
from medbench.spec.entries import options_text
from medbench.stats.metrics import (
    METRICS,
    class_counts,
    class_metrics,
    class_rankings,
    confusions,
    count_metrics,
    defined_mean,
)

_KEYS = ["dataset", "reducer", "model", "labelled"]
_FEATURES = ["dataset", "reducer", "feature", "selected", "labelled", "leaky", "model"]
_COMPARISON = ["dataset", "metric", "a", "b", "difference", "lo", "hi", "test", "p", "p_holm"]


def build_tables(analysis: Analysis) -> dict[str, Sheet]:
    trials = analysis.trials
    tables = {
        "summary": Sheet(_summary(trial, x) for trial in trials for x in trial.cells),
        "folds": _stacked(trials, _folds),
        "predictions": _stacked(trials, _predictions),
        "per_class": _stacked(trials, _per_class),
        "features": Sheet((block for trial in trials for block in _features(trial)), _FEATURES),
        "comparisons": Sheet(
            (_pair(trial, x) for trial in trials for x in trial.pairs), _COMPARISON
        ),
    }
    if sited := [x for x in trials if x.trial.rows is not None and x.rows.sites is not None]:
        tables["per_site"] = _stacked(sited, _per_site)
    return tables


def _keys(trial: TrialResult, result: CellResult) -> Block:
    cell = result.cell
    return dict(zip(_KEYS, (trial.name, cell.reducer, cell.model, cell.labelled), strict=True))


def _stacked(
    trials: list[TrialResult], columns: Callable[[TrialResult, CellResult], Block]
) -> Sheet:
    blocks = (
        _keys(trial, cell) | {"leaky": cell.cell.leaky} | columns(trial, cell)
        for trial in trials
        for cell in trial.cells
        if cell.ok
    )
    return Sheet(blocks, _KEYS)


def _pair(trial: TrialResult, pair: Pair) -> Block:
    values = (trial.name, trial.metric, pair.a.label, pair.b.label, *pair.comparison, pair.p_holm)
    return dict(zip(_COMPARISON, values, strict=True))


def _summary(trial: TrialResult, cell: CellResult) -> Block:
    row = _keys(trial, cell) | {
        "params": cell.cell.params,
        "status": "ok" if cell.ok else "failed",
        "error": cell.error,
        "notes": "; ".join(cell.notes),
        "leaky": cell.cell.leaky,
        "baseline_accuracy": trial.baseline_accuracy if cell.ok else np.nan,
        "train_accuracy": cell.mean("train_accuracy"),
    }
    for name in METRICS:
        ends = (name, f"{name}_sd", f"{name}_lo", f"{name}_hi")
        row |= dict(zip(ends, cell.estimate(name), strict=True))
    row |= {figure: cell.mean(figure) for figure in (*TIMES, "n_features", "model_size")}
    return row | {"brier": cell.brier, "p_chance": cell.p_chance(trial.metric)}


def _folds(trial: TrialResult, cell: CellResult) -> Block:
    design = trial.design
    figures = ("train_accuracy", *TIMES, "n_features", "model_size")
    return {
        "repeat": design.repeat,
        "fold": [split.fold for split in trial.trial.splits],
        "n_train": design.n_train,
        "n_test": np.bincount(design.split),
        **cell.evaluation.by_split,
        **{figure: cell.per_split(figure) for figure in figures},
        "params": [options_text(outcome.chosen) for outcome in cell.outcomes],
    }


def _predictions(trial: TrialResult, cell: CellResult) -> Block:
    design, rows, found = trial.design, trial.rows, cell.evaluation.found
    classes = np.array(rows.classes, dtype=object)
    # A class that a training set lacked has no score.
    scores = np.where(np.isfinite(found.scores), found.scores, np.nan)
    return {
        "repeat": design.repeat[design.split],
        "fold": np.array([split.fold for split in trial.trial.splits])[design.split],
        "row": rows.numbers[trial.tested],
        "id": "" if rows.ids is None else rows.ids.astype(object)[trial.tested],
        "group": "" if rows.groups is None else rows.groups.astype(object)[trial.tested],
        "truth": classes[design.truth],
        "predicted": classes[found.predicted],
        **{f"score_{name}": scores[:, code] for code, name in enumerate(rows.classes)},
    }


def _over_repeats(values: dict[str, Floats]) -> Block:
    return {name: defined_mean(by_repeat, axis=0) for name, by_repeat in values.items()}


def _per_class(trial: TrialResult, cell: CellResult) -> Block:
    design, confusion = trial.design, cell.evaluation.confusion_by_repeat
    ranked = [
        class_rankings(
            design.truth, cell.evaluation.found.scores, code, design.split, design.n_splits
        )
        for code in range(design.n_classes)
    ]
    return {
        "class": trial.rows.classes,
        **_over_repeats(
            {"n": confusion.sum(axis=-1)} | class_counts(confusion) | class_metrics(confusion)
        ),
        **{name: [float(defined_mean(x[name])) for x in ranked] for name in ranked[0]},
    }


def _per_site(trial: TrialResult, cell: CellResult) -> Block:
    design, sites = trial.design, trial.rows.sites
    assert sites is not None
    names, site = np.unique(sites[trial.tested], return_inverse=True)
    part = design.repeat[design.split] * len(names) + site
    confusion = confusions(
        design.truth,
        cell.evaluation.found.predicted,
        design.n_classes,
        part,
        design.n_repeats * len(names),
    ).reshape(design.n_repeats, len(names), design.n_classes, design.n_classes)
    values = {"n": confusion.sum(axis=(-2, -1))}
    if design.positive is not None:
        values |= {name: x[..., design.positive] for name, x in class_counts(confusion).items()}
    return {"site": names, **_over_repeats(values | count_metrics(confusion, design.positive))}


def selections(trial: TrialResult) -> Iterator[tuple[CellResult, str]]:
    """A cell for each selection, with its model where the selection was tuned for that model."""
    seen = set()
    for result in trial.cells:
        cell = result.cell
        tuned = any(step["tune"] for step in cell.reducer_entry["steps"])
        key = (cell.reducer, cell.labelled, cell.model if tuned else "")
        if result.selected and key not in seen:
            seen.add(key)
            yield result, key[2]


def _features(trial: TrialResult) -> Iterator[Block]:
    for result, model in selections(trial):
        shares = {"feature": list(result.selected), "selected": list(result.selected.values())}
        yield _keys(trial, result) | shares | {"leaky": result.cell.leaky, "model": model}
