"""The exported tables."""

from collections.abc import Callable, Iterator

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult, Pair
from medbench.analysis.runs import Analysis
from medbench.core.arrays import Floats
from medbench.records.fits import TIMES
from medbench.report.sheet import Rows, Sheet
from medbench.spec.entries import options_text
from medbench.stats.counts import Confusion, defined_mean
from medbench.stats.evaluation import Evaluation
from medbench.stats.measures import MEASURES, CountMeasure, rank_measures

_KEYS = ["dataset", "reducer", "model", "labelled"]
_FEATURES = ["dataset", "reducer", "feature", "selected", "labelled", "leaky", "model"]
_COMPARISON = ["dataset", "metric", "a", "b", "difference", "lo", "hi", "test", "p", "p_holm"]


def build_tables(analysis: Analysis) -> dict[str, Sheet]:
    cohorts = analysis.cohorts
    tables = {
        "summary": Sheet(_summary(cohort, x) for cohort in cohorts for x in cohort.cells),
        "folds": _stacked(cohorts, _folds),
        "predictions": _stacked(cohorts, _predictions),
        "per_class": _stacked(cohorts, _per_class),
        "features": Sheet((block for cohort in cohorts for block in _features(cohort)), _FEATURES),
        "comparisons": Sheet(
            (_pair(cohort, x) for cohort in cohorts for x in cohort.pairs), _COMPARISON
        ),
    }
    if sited := [x for x in cohorts if x.record.rows is not None and x.rows.sites is not None]:
        tables["per_site"] = _stacked(sited, _per_site)
    return tables


def cell_keys(cohort: CohortResult, result: CellResult) -> Rows:
    cell = result.cell
    return dict(
        zip(_KEYS, (cohort.name, cell.reducer.label, cell.model.label, cell.labelled), strict=True)
    )


def _stacked(
    cohorts: list[CohortResult], columns: Callable[[CohortResult, CellResult], Rows]
) -> Sheet:
    blocks = (
        cell_keys(cohort, cell) | {"leaky": cell.cell.leaky} | columns(cohort, cell)
        for cohort in cohorts
        for cell in cohort.cells
        if cell.ok
    )
    return Sheet(blocks, _KEYS)


def _pair(cohort: CohortResult, pair: Pair) -> Rows:
    values = (cohort.name, cohort.metric, pair.a.label, pair.b.label, *pair.comparison, pair.p_holm)
    return dict(zip(_COMPARISON, values, strict=True))


def _summary(cohort: CohortResult, cell: CellResult) -> Rows:
    row = cell_keys(cohort, cell) | {
        "params": cell.cell.params,
        "status": "ok" if cell.ok else "failed",
        "error": cell.error,
        "notes": "; ".join(x.message for x in cell.findings if x.level != "stop"),
        "leaky": cell.cell.leaky,
        "baseline_accuracy": cohort.baseline_accuracy if cell.ok else np.nan,
        "train_accuracy": cell.mean("train_accuracy"),
    }
    for name in MEASURES:
        ends = (name, f"{name}_sd", f"{name}_lo", f"{name}_hi")
        row |= dict(zip(ends, cell.estimate(name), strict=True))
    row |= {figure: cell.mean(figure) for figure in (*TIMES, "n_features", "model_size")}
    return row | {"brier": cell.brier, "p_chance": cell.p_chance(cohort.metric)}


def _folds(cohort: CohortResult, cell: CellResult) -> Rows:
    design = cohort.design
    figures = ("train_accuracy", *TIMES, "n_features", "model_size")
    return {
        "repeat": design.repeat,
        "fold": [split.fold for split in cohort.record.splits],
        "n_train": design.n_train,
        "n_test": np.bincount(design.split),
        **cell.evaluation.by_split,
        **{figure: cell.per_split(figure) for figure in figures},
        "params": [options_text(fit.chosen) for fit in cell.fits],
    }


def _predictions(cohort: CohortResult, cell: CellResult) -> Rows:
    design, rows, predictions = cohort.design, cohort.rows, cell.predictions
    classes = np.array(rows.classes, dtype=object)
    # A class that a training set lacked has no score.
    scores = np.where(np.isfinite(predictions.scores), predictions.scores, np.nan)
    return {
        "repeat": design.repeat[design.split],
        "fold": np.array([split.fold for split in cohort.record.splits])[design.split],
        "row": rows.numbers[cohort.tested],
        "id": "" if rows.ids is None else rows.ids.astype(object)[cohort.tested],
        "group": "" if rows.groups is None else rows.groups.astype(object)[cohort.tested],
        "truth": classes[design.y_true],
        "predicted": classes[predictions.y_pred],
        **{f"score_{name}": scores[:, code] for code, name in enumerate(rows.classes)},
    }


def _over_repeats(values: dict[str, Floats]) -> Rows:
    return {name: defined_mean(by_repeat, axis=0) for name, by_repeat in values.items()}


def _per_class(cohort: CohortResult, cell: CellResult) -> Rows:
    design, confusion = cohort.design, Confusion(cell.evaluation.confusion_by_repeat)
    counted = {"n": confusion.tp + confusion.fn, **confusion.counts()}
    for name, measure in MEASURES.items():
        if isinstance(measure, CountMeasure) and measure.by_class:
            counted[name] = measure.formula(confusion)
    ranked = [
        rank_measures(design.y_true, cell.predictions.scores, [code], design.split, design.n_splits)
        for code in range(design.n_classes)
    ]
    return {
        "class": cohort.rows.classes,
        **_over_repeats(counted),
        **{name: [float(defined_mean(x[name])) for x in ranked] for name in ranked[0]},
    }


def _per_site(cohort: CohortResult, cell: CellResult) -> Rows:
    assert cohort.rows.sites is not None
    names, site = np.unique(cohort.rows.sites[cohort.tested], return_inverse=True)
    rows, positive = [], cohort.rows.positive
    for code in range(len(names)):
        evaluation = Evaluation(cell.predictions.subset(site == code))
        confusion = Confusion(evaluation.confusion_by_repeat)
        values = {"n": confusion.n_rows}
        if positive is not None:
            values |= {name: counts[:, positive] for name, counts in confusion.counts().items()}
        rows.append(_over_repeats(values | evaluation.by_repeat))
    return {"site": names, **{name: np.array([row[name] for row in rows]) for name in rows[0]}}


def selections(cohort: CohortResult) -> Iterator[tuple[CellResult, str]]:
    """A cell for each selection, with its model where the selection was tuned for that model."""
    seen = set()
    for result in cohort.cells:
        cell = result.cell
        tuned = any(step.tune for step in cell.reducer.steps)
        key = (cell.reducer.label, cell.labelled, cell.model.label if tuned else "")
        if result.selected and key not in seen:
            seen.add(key)
            yield result, key[2]


def _features(cohort: CohortResult) -> Iterator[Rows]:
    for result, model in selections(cohort):
        shares = {"feature": list(result.selected), "selected": list(result.selected.values())}
        yield cell_keys(cohort, result) | shares | {"leaky": result.cell.leaky, "model": model}
