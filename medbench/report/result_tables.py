"""The exported tables."""

from collections.abc import Callable, Iterator

import numpy as np

from medbench.analysis.added_value import p_added
from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult, Pair
from medbench.analysis.runs import Across, Analysis, Standing, standings
from medbench.analysis.sites import across_sites, by_site
from medbench.analysis.subgroups import subgroups
from medbench.core.arrays import Floats
from medbench.records.fits import TIMES
from medbench.report.sheet import Sheet, SheetRows
from medbench.spec.entries import options_text
from medbench.stats.comparison import Comparison
from medbench.stats.counts import Confusion, defined_mean
from medbench.stats.curves import THRESHOLDS, net_benefit_estimate, treat_all
from medbench.stats.description import MOMENTS, Description
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.measures import MEASURES, CountMeasure, measures_for

_TIMES = ("train_seconds", *TIMES)
_KEYS = ["dataset", "reducer", "model", "labelled"]
_FEATURES = ["dataset", "reducer", "feature", "selected", "labelled", "leaky", "model"]
_PAIR = ["dataset", "metric", "a", "b", *Comparison._fields, "p_holm", "p_adjusted", "p_added"]
_COHORT = ("dataset", "cohort", "variable", "level", "class", "n", "missing", "count", "share")


def build_tables(analysis: Analysis) -> dict[str, Sheet]:
    """The tables that every run has, and then those of the others that have any rows."""
    cohorts, across = analysis.cohorts, analysis.across

    def by_cell(blocks: Callable[[CohortResult, CellResult], Iterator[SheetRows]]) -> Sheet:
        cells = ((cohort, cell) for cohort in cohorts for cell in cohort.cells if cell.ok)
        return Sheet((cell_keys(*x) | block for x in cells for block in blocks(*x)), _KEYS)

    tables = {
        "summary": Sheet(_summary(cohort, x) for cohort in cohorts for x in cohort.cells),
        "folds": by_cell(_folds),
        "predictions": by_cell(_predictions),
        "per_class": by_cell(_per_class),
        "features": Sheet((block for cohort in cohorts for block in _features(cohort)), _FEATURES),
        "comparisons": Sheet((_pair(cohort, x) for cohort in cohorts for x in cohort.pairs), _PAIR),
    }
    if any(x.record.rows is not None and x.rows.sites is not None for x in cohorts):
        tables["per_site"] = by_cell(_per_site)
    if across is not None:
        tables["across_datasets"] = Sheet(_standing(across, x) for x in standings(across))
    others = {
        "cohort": Sheet((row for x in cohorts for row in _table_one(x)), (*_COHORT, *MOMENTS)),
        "subgroups": by_cell(_subgroups),
        "across_sites": by_cell(_across_sites),
        "net_benefit": by_cell(_net_benefit),
        "importance": by_cell(_importance),
    }
    return tables | {name: sheet for name, sheet in others.items() if sheet.blocks}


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


def _pair(cohort: CohortResult, pair: Pair) -> SheetRows:
    a, b, comparison, p_holm, p_adjusted = pair
    values = (cohort.name, cohort.metric, a.label, b.label, *comparison, p_holm, p_adjusted)
    return dict(zip(_PAIR, (*values, p_added(cohort, a, b)), strict=True))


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
    led = (x.corrected_estimate for x in cohort.contests if x.leader is cell)
    corrected = next(led, Estimate())
    row |= {"p_chance": cell.p_chance(cohort.metric), "corrected": corrected.value}
    return row | {"corrected_lo": corrected.lo, "corrected_hi": corrected.hi}


def _folds(cohort: CohortResult, cell: CellResult) -> Iterator[SheetRows]:
    design = cohort.design
    figures = ("train_accuracy", *_TIMES, "n_features", "model_size")
    yield {
        "repeat": design.repeat,
        "fold": [split.fold for split in cohort.record.splits],
        "n_train": [split.n_train for split in cohort.record.splits],
        "n_test": np.bincount(design.split),
        **cell.evaluation.by_split,
        **{figure: cell.per_split(figure) for figure in figures},
        "params": [options_text(fit.chosen) for fit in cell.fits],
    }


def _predictions(cohort: CohortResult, cell: CellResult) -> Iterator[SheetRows]:
    design, rows, predictions = cohort.design, cohort.rows, cell.predictions
    classes = np.array(cohort.outcome.classes, dtype=object)
    ids = None if cohort.record.aggregate else rows.ids
    # A class that a training set lacked has no score.
    scored = np.isfinite(predictions.scores) & (predictions.kind != "vote")
    scores = np.where(scored, predictions.scores, np.nan)
    truth, weighing = design.truth, dict[str, object]()
    true_classes = classes[truth.codes]
    if truth.times is not None:
        true_classes[truth.times.is_lost] = ""
        weighing = {"time": truth.times.time, "weight": truth.weights}
    elif cohort.outcome.weights() is not None:
        weighing = {"weight": truth.weights}
    yield {
        "repeat": design.repeat[design.split],
        "fold": np.array([split.fold for split in cohort.record.splits])[design.split],
        "row": rows.numbers[cohort.tested],
        "id": "" if ids is None else ids.astype(object)[cohort.tested],
        "group": "" if rows.groups is None else rows.groups.astype(object)[cohort.tested],
        "truth": true_classes,
        "predicted": classes[predictions.y_pred],
        **{f"score_{name}": scores[:, code] for code, name in enumerate(cohort.outcome.classes)},
        **weighing,
    }


def _over_repeats(values: dict[str, Floats]) -> SheetRows:
    return {name: defined_mean(by_repeat, axis=0) for name, by_repeat in values.items()}


def _per_class(cohort: CohortResult, cell: CellResult) -> Iterator[SheetRows]:
    confusion = Confusion(cell.predictions.confusion_by_repeat)
    counted = {"n": confusion.tp + confusion.fn, **confusion.counts()}
    for name, measure in MEASURES.items():
        if isinstance(measure, CountMeasure) and measure.by_class:
            counted[name] = measure.formula(confusion)
    each = list(map(cell.predictions.for_class, range(len(cohort.outcome.classes))))
    ranks = [measure for measure in MEASURES.values() if measure.reads == "ranks"]
    yield {
        "class": cohort.outcome.classes,
        **_over_repeats(counted),
        **{measure.name: list(map(measure.value, each)) for measure in ranks},
    }


def _level_row(evaluation: Evaluation, estimate: Callable[[str], Estimate]) -> SheetRows:
    """A site's or subgroup's counts, and every measure with its interval."""
    design, confusion = evaluation.design, Confusion(evaluation.predictions.confusion_by_repeat)
    counts = {"n": confusion.n_rows}
    if (positive := design.truth.positive) is not None:
        counts["events"] = (confusion.tp + confusion.fn)[:, positive]
        counts |= {name: values[:, positive] for name, values in confusion.counts().items()}
    row = _over_repeats(counts)
    if design.truth.is_weighted:
        # The other counts are estimates, and these are the patients behind them.
        row |= {"n": design.n_patients, "events": design.n_events}
    for name in measures_for(design.truth):
        row[name], _, row[f"{name}_lo"], row[f"{name}_hi"] = estimate(name)
    return row


def _stacked(rows: list[SheetRows]) -> SheetRows:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _per_site(cohort: CohortResult, cell: CellResult) -> Iterator[SheetRows]:
    if sites := by_site(cohort, cell):
        yield {"site": list(sites)} | _stacked([_level_row(x, x.estimate) for x in sites.values()])


def _across_sites(cohort: CohortResult, cell: CellResult) -> Iterator[SheetRows]:
    for name, pooled in across_sites(cohort, cell).pooled.items():
        yield {"measure": name} | {x: y for x, y in pooled._asdict().items() if x != "n_sites"}


def _subgroups(cohort: CohortResult, cell: CellResult) -> Iterator[SheetRows]:
    for part in subgroups(cohort, cell):
        names = {"variable": part.variable, "level": [level.name for level in part.levels]}
        rows = [_level_row(level.evaluation, level.estimate) for level in part.levels]
        yield names | _stacked(rows) | {"p_difference": part.p_difference(cohort.metric)}


def _net_benefit(cohort: CohortResult, cell: CellResult) -> Iterator[SheetRows]:
    if cell.has_probabilities and cohort.outcome.positive is not None:
        estimates = [net_benefit_estimate(cell.evaluation, x) for x in THRESHOLDS]
        value, _, low, high = np.array(estimates).T
        benefit = {"net_benefit": value, "treat_all": treat_all(cohort.prevalence, THRESHOLDS)}
        yield {"threshold": THRESHOLDS, **benefit, "lo": low, "hi": high}


def _importance(cohort: CohortResult, cell: CellResult) -> Iterator[SheetRows]:
    if cohort.importance is not None and cell is cohort.refitted:
        for name, (fall, lo, hi, *_) in cohort.importance.falls.items():
            yield {"feature": name, "importance": fall, "lo": lo, "hi": hi, "metric": cohort.metric}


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


def _table_one(cohort: CohortResult) -> Iterator[SheetRows]:
    if (people := cohort.record.participants) is None:
        return
    before = {variable.name: variable for variable in people.training or ()}
    role = "test" if cohort.is_external else "training"
    parts = [("training", list(before.values()))] if cohort.internal is None else []
    for kind, variables in (*parts, (role, people.variables)):
        for variable in variables:
            keys: SheetRows = {"dataset": cohort.name, "cohort": kind, "variable": variable.name}
            if len(cohort.outcome.classes) == 2:
                keys["smd_classes"] = variable.class_difference(cohort.outcome.positive)
            if kind == "test" and variable.name in before:
                keys["smd_cohorts"] = before[variable.name].difference(0, variable, 0)
            for group, name in enumerate(("all", *cohort.outcome.classes)):
                yield keys | {"class": name} | _figures(variable, group)


def _figures(variable: Description, group: int) -> SheetRows:
    n, figures = variable.n_observed[group], variable.figures[group]
    counts: SheetRows = {"n": n, "missing": variable.n_missing[group]}
    if not variable.levels:
        return counts | {"level": ""} | dict(zip(MOMENTS, figures, strict=True))
    shares = figures / n if n else np.nan
    held = np.nan if np.isnan(figures[0]) else figures.astype(int)
    return counts | {"level": variable.levels, "count": held, "share": shares}
