"""A methods paragraph for a paper, from what really ran."""

from typing import Any

from medbench.report.analysis import Analysis, TrialResult
from medbench.report.cells import CellResult
from medbench.report.wording import counted, in_words, metric_name
from medbench.spec.entries import value_text
from medbench.spec.experiment import DEFAULT_INNER_FOLDS
from medbench.spec.methods import METHODS
from medbench.spec.reference import summary_of

_INTERVALS = {
    "resampled": "Wilson intervals at an effective sample size from the Nadeau-Bengio corrected"
    " variance, capped at the number of patients",
    "single": "Wilson intervals, with DeLong's variance for the AUC and a bootstrap variance for"
    " metrics that are not proportions",
    "clustered": "Wilson intervals at an effective sample size from a bootstrap of patients",
}


def methods_paragraph(analysis: Analysis) -> str:
    trials = [trial for trial in analysis.trials if any(cell.ok for cell in trial.cells)]
    if not trials:
        return ""
    cells = [cell for trial in trials for cell in trial.cells if cell.ok]
    by_scheme: dict[str, list[str]] = {}
    for trial in trials:
        by_scheme.setdefault(_scheme(trial), []).append(_dataset(trial))
    versions = analysis.run.environment["versions"]
    sentences = [
        f"We evaluated {in_words(_pipelines(cells, 'model'), 12)}.",
        *[
            f"Features were reduced by {in_words(x, 12)}."
            for x in [_pipelines(cells, "reducer")]
            if x
        ],
        *(f"On {in_words(names, 12)} we used {scheme}." for scheme, names in by_scheme.items()),
        *_preparation(trials, cells),
        *_inner_folds(trials, cells, analysis.run.metric),
        *_statistics(analysis, trials, cells),
        f"Analyses used medbench {versions['medbench']} (Python {versions['python']}, NumPy"
        f" {versions['numpy']}) with seed {analysis.run.seed}.",
    ]
    return " ".join(sentences)


def _grid(values: list[Any], between: str = ", ") -> str:
    if len(values) > 5:
        return f"{len(values)} values from {values[0]} to {values[-1]}"
    return between.join(map(str, values))


def _step(forms: list[dict[str, Any]]) -> str:
    """One step, as it stood in each cell of a sweep and on each dataset."""
    values: dict[str, dict[str, Any]] = {}
    for form in forms:
        stated = form["params"] | {"scale": form.get("scale")}
        stated |= {key: f"tuned over {_grid(grid)}" for key, grid in form["tune"].items()}
        for key, value in stated.items():
            if value is not None:
                values.setdefault(key, {})[value_text(value)] = None
    method = METHODS.get(name := forms[0]["name"])
    summary = summary_of(method).partition(":")[0].rstrip(".") if method else name
    options = ", ".join(f"{key} = {_grid(list(x), ' or ')}" for key, x in values.items())
    return f"{summary}; {options}".removesuffix("; ").replace("= tuned", "tuned")


def _pipelines(cells: list[CellResult], kind: str) -> list[str]:
    forms: dict[tuple[str, ...], list[list[dict[str, Any]]]] = {}
    for result in cells:
        cell = result.cell
        steps = [cell.model_entry] if kind == "model" else cell.reducer_entry["steps"]
        series = cell.model_series if kind == "model" else cell.reducer_series
        if steps:
            forms.setdefault((series, *(step["name"] for step in steps)), []).append(steps)
    return [
        f"{series} ({', then '.join(_step(list(step)) for step in zip(*found, strict=True))})"
        for (series, *_), found in forms.items()
    ]


def _dataset(trial: TrialResult) -> str:
    facts, training = trial.trial.facts, "training " * trial.design.fixed
    parts = [counted(facts["n_rows"], training + ("image" if facts["images"] else "sample"))]
    parts += [f"{facts['n_unlabelled']:,} of them unlabelled"] * bool(facts["n_unlabelled"])
    parts += [counted(facts["n_features"], "feature")] * (not facts["images"])
    return f"{trial.name} ({', '.join(parts)}, {len(trial.rows.classes)} classes)"


def _threshold(rule: Any) -> str:
    if rule == "youden":
        return "to maximise Youden's index"
    return next(f"for a {name} of at least {floor:g}" for name, floor in rule.items() if floor)


def _scheme(trial: TrialResult) -> str:
    cv, design, grouped = trial.trial.cv, trial.design, trial.rows.groups is not None
    stratified, size = "stratified " * cv["stratify"], cv["test_size"]
    held = f"{size:.0%} of the" if size < 1 else size
    scheme = {
        "kfold": f"{stratified}{design.n_splits // design.n_repeats}-fold cross-validation",
        "holdout": f"a {stratified}random hold-out of {held} samples",
        "fixed": f"a fixed test set of {len(trial.trial.splits[0].test):,} samples",
        "loo": f"leave-one-{cv['by'] or ('group' if grouped else 'sample')}-out cross-validation",
    }[cv["scheme"]]
    if design.n_repeats > 1:
        scheme += f", repeated {design.n_repeats} times"
    if (shares := cv["labelled"]) != (1.0,):
        scheme += (
            f", keeping {in_words([f'{100 * x:g}%' for x in shares], 9)} of the training labels"
        )
    return scheme + ", with each patient's samples on one side of every split" * grouped


def _preparation(trials: list[TrialResult], cells: list[CellResult]) -> list[str]:
    steps = ["imputation by median or mode"] * any(x.trial.facts["missing"] for x in trials)
    steps += ["one-hot coding"] * any(x.trial.facts["categories"] for x in trials)
    steps += ["feature reduction"] * any(x.cell.reducer_entry["steps"] for x in cells)
    fitted = in_words([*steps, "scaling"])
    sentences = [f"Any {fitted} that a model needed was fitted on training samples only."]
    if leaky := sorted({x.cell.reducer for x in cells if x.cell.leaky}):
        sentences.append(
            f"The exception is {in_words(leaky)}, fitted before cross-validation to show that leak;"
            " those results are marked as leaky and were not ranked."
        )
    return sentences


def _inner_folds(trials: list[TrialResult], cells: list[CellResult], metric: str) -> list[str]:
    def having(key: str) -> str:
        return in_words(list({x.cell.model_series: 0 for x in cells if x.cell.model_entry[key]}))

    folds = in_words(sorted({str(x.trial.cv["inner"] or DEFAULT_INNER_FOLDS) for x in trials}))
    inner = f"cross-validation within each training set (up to {folds} folds)"
    tuned = having("tune") or any(y["tune"] for x in cells for y in x.cell.reducer_entry["steps"])
    sentences = [f"Tuned options were chosen by {metric_name(metric)} in {inner}."] * bool(tuned)
    if names := having("calibrate"):
        sentences.append(f"Scores of {names} were calibrated by Platt scaling on {inner}.")
    rules = {x.cell.model_series: y for x in cells if (y := x.cell.model_entry["threshold"])}
    for name, rule in rules.items():
        sentences.append(f"The threshold of {name} was set {_threshold(rule)} in {inner}.")
    if names := having("class_weight"):
        sentences.append(f"Classes were weighted inversely to their size in {names}.")
    return sentences


def _statistics(
    analysis: Analysis, trials: list[TrialResult], cells: list[CellResult]
) -> list[str]:
    intervals = "; or ".join(dict.fromkeys(_INTERVALS[trial.design.kind] for trial in trials))
    sentences = [
        "Metrics pool each repeat's test predictions, except the AUC and average precision, which"
        f" are means over splits. We give 95% {intervals}."
    ]
    if tests := sorted({pair.comparison.test for x in trials for pair in x.pairs} - {""}):
        metrics = in_words(sorted({metric_name(trial.metric) for trial in trials}))
        sentences.append(
            f"Methods were compared on {metrics} by the {in_words(tests)} test,"
            " with Holm's adjustment."
        )
    if analysis.ranking:
        sentences.append(
            "Across datasets we used Friedman's test and Nemenyi's critical difference."
        )
    if shuffles := len(cells[0].shuffled):
        sentences.append(
            f"The whole pipeline was rerun on {counted(shuffles, 'permutation')} of the labels."
        )
    return sentences
