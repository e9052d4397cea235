"""The exported tables."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from medbench.analysis.added_value import p_added
from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult, Pair
from medbench.analysis.runs import Across, Analysis
from medbench.analysis.sites import by_site
from medbench.analysis.standings import Standing, standings
from medbench.core.arrays import Floats
from medbench.records.fits import TIMES
from medbench.report.sheet import Sheet, SheetRows
from medbench.spec.entries import options_text
from medbench.stats.comparison import Comparison
from medbench.stats.counts import Confusion, defined_mean
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.measures import MEASURES, CountMeasure, measures_for

_TIMES = ("train_seconds", *TIMES)
_KEYS = ["dataset", "reducer", "model", "labelled"]
_FEATURES = ["dataset", "reducer", "feature", "selected", "labelled", "leaky", "model"]
_COMPARISON = [
    "dataset",
    "metric",
    "a",
    "b",
    *Comparison._fields,
    "p_holm",
    "p_adjusted",
    "p_added",
]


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
    if (across := analysis.across) is not None:
        tables["across_datasets"] = Sheet(_standing(across, x) for x in standings(across))
    return tables


def _standing(across: Across, cell: Standing) -> SheetRows:
    keys: SheetRows = {"cell": cell.label, "metric": across.metric}
    record: SheetRows = {"mean_rank": cell.mean_rank, "versus": cell.rival}
    record |= {name: getattr(cell, name) for name in ("wins", "ties", "losses", "p", "p_holm")}
    names = [f"{x} (dataset)" if x in keys | record else x for x in across.datasets]
    return keys | dict(zip(names, cell.values.tolist(), strict=True)) | record


def _identity(cohort: CohortResult, result: CellResult) -> SheetRows:
    cell = result.cell
    values = (cohort.name, cell.reducer.label, cell.model.label, cell.labelled)
    return dict(zip(_KEYS, values, strict=True))


def cell_keys(cohort: CohortResult, result: CellResult) -> SheetRows:
    return _identity(cohort, result) | {"leaky": result.cell.leaky}


def _stacked(
    cohorts: list[CohortResult], columns: Callable[[CohortResult, CellResult], SheetRows]
) -> Sheet:
    blocks = (
        cell_keys(cohort, cell) | columns(cohort, cell)
        for cohort in cohorts
        for cell in cohort.cells
        if cell.ok
    )
    return Sheet(blocks, _KEYS)


def _pair(cohort: CohortResult, pair: Pair) -> SheetRows:
    a, b, comparison, p_holm, p_adjusted = pair
    values = (cohort.name, cohort.metric, a.label, b.label, *comparison, p_holm, p_adjusted)
    return dict(zip(_COMPARISON, (*values, p_added(cohort, a, b)), strict=True))


def _summary(cohort: CohortResult, cell: CellResult) -> SheetRows:
    row = _identity(cohort, cell) | {
        "params": cell.cell.params,
        "status": "ok" if cell.ok else "failed",
        "error": cell.error,
        "notes": "; ".join(x.message for x in cell.findings if x.level != "stop"),
        "leaky": cell.cell.leaky,
        "baseline_accuracy": cohort.baseline_accuracy if cell.ok else np.nan,
        "train_accuracy": cell.mean("train_accuracy"),
    }
    for name in measures_for(cohort.design.truth if cell.ok else None):
        ends = (name, f"{name}_sd", f"{name}_lo", f"{name}_hi")
        row |= dict(zip(ends, cell.estimate(name), strict=True))
    row |= {figure: cell.mean(figure) for figure in (*_TIMES, "n_features", "model_size")}
    corrected = next(
        (x.corrected_estimate for x in cohort.contests if x.leader is cell), Estimate()
    )
    row |= {"p_chance": cell.p_chance(cohort.metric), "corrected": corrected.value}
    return row | {"corrected_lo": corrected.lo, "corrected_hi": corrected.hi}


def _folds(cohort: CohortResult, cell: CellResult) -> SheetRows:
    design = cohort.design
    figures = ("train_accuracy", *_TIMES, "n_features", "model_size")
    return {
        "repeat": design.repeat,
        "fold": [split.fold for split in cohort.record.splits],
        "n_train": [split.n_train for split in cohort.record.splits],
        "n_test": np.bincount(design.split),
        **cell.evaluation.by_split,
        **{figure: cell.per_split(figure) for figure in figures},
        "params": [options_text(fit.chosen) for fit in cell.fits],
    }


def _predictions(cohort: CohortResult, cell: CellResult) -> SheetRows:
    design, rows, predictions = cohort.design, cohort.rows, cell.predictions
    classes = np.array(cohort.outcome.classes, dtype=object)
    ids = None if cohort.record.aggregate else rows.ids
    # A class that a training set lacked has no score.
    scored = np.isfinite(predictions.scores) & (predictions.kind != "vote")
    scores = np.where(scored, predictions.scores, np.nan)
    truth, weighing = design.truth, dict[str, object]()
    if truth.times is not None:
        weighing = {"time": truth.times.time, "weight": truth.weights}
    elif cohort.outcome.weights() is not None:
        weighing = {"weight": truth.weights}
    return {
        "repeat": design.repeat[design.split],
        "fold": np.array([split.fold for split in cohort.record.splits])[design.split],
        "row": rows.numbers[cohort.tested],
        "id": "" if ids is None else ids.astype(object)[cohort.tested],
        "group": "" if rows.groups is None else rows.groups.astype(object)[cohort.tested],
        "truth": classes[truth.codes]
        if truth.times is None
        else np.where(truth.times.is_lost, "", classes[truth.codes]),
        "predicted": classes[predictions.y_pred],
        **{f"score_{name}": scores[:, code] for code, name in enumerate(cohort.outcome.classes)},
        **weighing,
    }


def _over_repeats(values: dict[str, Floats]) -> SheetRows:
    return {name: defined_mean(by_repeat, axis=0) for name, by_repeat in values.items()}


def _per_class(cohort: CohortResult, cell: CellResult) -> SheetRows:
    confusion = Confusion(cell.predictions.confusion_by_repeat)
    counted = {"n": confusion.tp + confusion.fn, **confusion.counts()}
    for name, measure in MEASURES.items():
        if isinstance(measure, CountMeasure) and measure.by_class:
            counted[name] = measure.formula(confusion)
    each = list(map(cell.predictions.for_class, range(len(cohort.outcome.classes))))
    ranks = [measure for measure in MEASURES.values() if measure.reads == "ranks"]
    return {
        "class": cohort.outcome.classes,
        **_over_repeats(counted),
        **{measure.name: list(map(measure.value, each)) for measure in ranks},
    }


def level_columns(evaluations: Iterable[Evaluation]) -> SheetRows:
    """The counts, and every measure with its interval, for each of some sites or subgroups."""
    rows = []
    for evaluation in evaluations:
        confusion = Confusion(evaluation.predictions.confusion_by_repeat)
        positive = evaluation.design.truth.positive
        counts = {"n": confusion.n_rows}
        if positive is not None:
            counts["events"] = (confusion.tp + confusion.fn)[:, positive]
            counts |= {name: values[:, positive] for name, values in confusion.counts().items()}
        rows.append(row := _over_repeats(counts))
        if (design := evaluation.design).truth.is_weighted:
            # The other counts are estimates, and these are the patients behind them.
            row |= {"n": design.n_patients, "events": design.n_events}
        for name in measures_for(evaluation.design.truth):
            estimate = evaluation.estimate(name)
            row |= {name: estimate.value, f"{name}_lo": estimate.lo, f"{name}_hi": estimate.hi}
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _per_site(cohort: CohortResult, cell: CellResult) -> SheetRows:
    sites = by_site(cohort, cell)
    return {"site": list(sites), **level_columns(sites.values())}


def selections(cohort: CohortResult) -> Iterator[tuple[CellResult, str]]:
    """A cell for each selection, best first, with its model where that had a part in it."""
    seen = set()
    for result in cohort.ordered:
        cell = result.cell
        tuned = any(x.tune for x in cell.reducer.steps) or any(x.model_selects for x in result.fits)
        key = (cell.reducer.label, cell.labelled, cell.model.label if tuned else "")
        if result.selected and key not in seen:
            seen.add(key)
            yield result, key[2]


def _features(cohort: CohortResult) -> Iterator[SheetRows]:
    in_spec_order = sorted(selections(cohort), key=lambda x: cohort.cells.index(x[0]))
    for result, model in in_spec_order:
        shares = {"feature": list(result.selected), "selected": list(result.selected.values())}
        yield cell_keys(cohort, result) | shares | {"model": model}
