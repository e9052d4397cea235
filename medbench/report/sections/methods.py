"""A methods paragraph for a paper, from what really ran."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.core.options import idle_options
from medbench.records.run import Cell, FrozenModel
from medbench.report.blocks import Block, Heading, Paragraph
from medbench.report.document import section
from medbench.report.sections.added_value import added_value_methods
from medbench.report.sections.follow_up import follow_up_methods
from medbench.report.sections.sites import site_methods
from medbench.report.wording import counted, in_words, metric_name
from medbench.spec.building import METHODS, build_model, columns_read_by
from medbench.spec.entries import options_text, value_text
from medbench.spec.experiment import DEFAULT_INNER_FOLDS, ModelEntry, ReducerEntry, Threshold
from medbench.spec.reference import summary_of
from medbench.stats.sampling_variance import CLEAR_FACTOR, WEAK_FACTOR

_MERGED = {
    "mean": "the mean over their rows",
    "max": "the highest among their rows",
    "vote": "the share of their rows' votes with ties broken by the mean score",
}
_ALIGNED = (
    "To bridge platforms, each measurement in the test cohort was standardised by that cohort's own"
    " mean and SD, without its labels, and then given the training cohort's. Each test patient's"
    " prediction therefore depends on the values of the others."
)
_ON_PATIENTS = (
    "Tuning and cut-offs used patients' merged scores, and merged risks were calibrated by Platt"
    " scaling, within each training set."
)


@section(50, "closing", only="files")
def methods(analysis: Analysis) -> Iterator[Block]:
    if any(cell.ok for cohort in analysis.cohorts for cell in cohort.cells):
        yield Heading("Methods", 2)
        yield Paragraph(" ".join(methods_sentences(analysis)))


def methods_sentences(analysis: Analysis) -> Iterator[str]:
    cohorts = [cohort for cohort in analysis.cohorts if any(cell.ok for cell in cohort.cells)]
    cells = [result.cell for cohort in cohorts for result in cohort.cells if result.ok]
    frozen = cohorts[0].record.frozen
    verb = "evaluated" if frozen is None else "validated a frozen model,"
    yield f"We {verb} {_entries(cell.model for cell in cells)}."
    if frozen is not None:
        yield from _development(frozen)
    if reducers := _entries(cell.reducer for cell in cells):
        whole = any(not x.reducer.steps and not columns_read_by(x.model) for x in cells)
        yield f"Features were {'used whole, or ' if whole else ''}reduced by {reducers}."
    by_scheme: dict[str, list[str]] = {}
    for cohort in cohorts:
        by_scheme.setdefault(_scheme(cohort), []).append(_dataset(cohort))
    for scheme, names in by_scheme.items():
        yield f"On {in_words(names, 12)} we used {scheme}."
    yield from (x.message for x in cohorts[0].record.findings if x.code == "periods")
    if any(x.code == "aligned" for cohort in cohorts for x in cohort.record.findings):
        yield _ALIGNED
    yield from follow_up_methods(cohorts)
    yield from _predictors(cohorts)
    if frozen is None and not all(columns_read_by(cell.model) for cell in cells):
        yield from _preparation(cohorts, cells, analysis.run.robust)
    if frozen is None or frozen.recalibrated_on is None:
        yield from _inner_folds(cohorts, cells, analysis.run.metric)
    yield from _statistics(analysis, cohorts)
    yield from added_value_methods(cohorts)
    versions = analysis.run.environment.versions
    yield (
        f"Analyses used medbench {versions['medbench']} (Python {versions['python']}, NumPy"
        f" {versions['numpy']}, SciPy {versions['scipy']}) with seed {analysis.run.seed}."
    )


def _development(frozen: FrozenModel) -> Iterator[str]:
    chosen = f", which chose {options_text(frozen.chosen)}" if frozen.chosen else ""
    yield (
        f"It had been trained with medbench {frozen.version} on {frozen.dataset}"
        f" ({counted(frozen.n_rows, 'sample')}){chosen}."
    )
    if frozen.recalibrated_on:
        yield f"Its risks and cut-off had then been recalibrated on {frozen.recalibrated_on}."
    yield "Its preparation of the data, its parameters and its cut-off were applied unchanged."


def _grid(values: Sequence[object], between: str = ", ") -> str:
    if len(values) > 5:
        return f"{len(values)} values from {values[0]} to {values[-1]}"
    return between.join(map(str, values))


def _step(entries: list[ModelEntry | ReducerEntry], index: int) -> str:
    """Describes one step, as it stood in each cell of a sweep and on each dataset."""
    values: dict[str, dict[str, None]] = {}
    for entry in entries:
        step = entry.steps[index]
        method = METHODS.get(step.name)
        settings = {key: [value] for key, value in step.options.items()} | step.tune
        # A plug-in's options are the user's own, so all of them are told.
        idle = idle_options(method, settings) if method else ()
        stated = step.stated | {"scale": entry.scale if isinstance(entry, ModelEntry) else None}
        stated |= {key: f"tuned over {_grid(grid)}" for key, grid in step.tune.items()}
        for key, value in stated.items():
            if value is not None and value_text(value) and key not in idle:
                text = value_text(value)
                if isinstance(value, tuple | list):
                    text = f"[{', '.join(map(value_text, value))}]"
                values.setdefault(key, {})[text] = None
    summary = summary_of(method).partition(":")[0].rstrip(".") if method else step.name
    if step.draws:
        values["combinations tried"] = {f"{step.draws} at random": None}
    options = ", ".join(f"{key} = {_grid(list(x), ' or ')}" for key, x in values.items())
    return f"{summary}; {options}".removesuffix("; ").replace("= tuned", "tuned")


def _entries(entries: Iterable[ModelEntry | ReducerEntry]) -> str:
    alike: dict[tuple[str, ...], list[ModelEntry | ReducerEntry]] = {}
    for entry in entries:
        alike.setdefault((entry.series, *(step.name for step in entry.steps)), []).append(entry)
    described = [
        f"{series} ({', then '.join(_step(forms, index) for index in range(len(steps)))})"
        for (series, *steps), forms in alike.items()
        if steps
    ]
    return in_words(described, 12)


def _dataset(cohort: CohortResult) -> str:
    data, unit = cohort.data, "image" if cohort.data.images else "sample"
    if cohort.is_external and not cohort.record.evaluation_only:
        unit = f"training {unit}"
    parts = [counted(data.n_rows, unit)]
    if data.n_unlabelled:
        parts.append(f"{data.n_unlabelled:,} of them unlabelled")
    if not data.images:
        parts.append(counted(data.n_features, "feature"))
    return f"{cohort.name} ({', '.join(parts)}, {len(cohort.outcome.classes)} classes)"


def _scheme(cohort: CohortResult) -> str:
    cv, design, grouped = cohort.cv, cohort.design, cohort.rows.groups is not None
    stratified = "stratified " if cv.stratify else ""
    held = f"{100 * cv.test_size:.3g}% of the" if cv.test_size < 1 else cv.test_size
    if grouped:
        held = f"about {held}"
    scheme = {
        "kfold": f"{stratified}{design.n_folds}-fold cross-validation",
        "holdout": f"a {stratified}random hold-out of {held} samples",
        "fixed": f"a fixed test set of {len(cohort.record.splits[0].test):,} samples",
        "loo": f"leave-one-{cv.by or ('group' if grouped else 'sample')}-out cross-validation",
    }[cv.scheme]
    if cv.column and cv.scheme == "kfold":
        scheme = f"{design.n_folds}-fold cross-validation on the folds in the column '{cv.column}'"
    if cohort.record.evaluation_only:
        scheme = "all the samples as one test set, since nothing was fitted"
    if cohort.record.rebalanced:
        scheme += " (one of each other class was also left out, to keep the classes level)"
    if design.n_repeats > 1 and (cv.scheme == "fixed" or cv.column):
        scheme += f", with each model trained from {design.n_repeats} seeds"
    elif design.n_repeats > 1:
        scheme += f", repeated {design.n_repeats} times"
    if cv.labelled != (1.0,):
        shares = in_words([f"{100 * share:g}%" for share in cv.labelled], 9)
        scheme += f", keeping {shares} of the training labels"
    if grouped and not cohort.record.evaluation_only:
        scheme += ", with each patient's samples on one side of every split"
    return scheme


def _predictors(cohorts: list[CohortResult]) -> Iterator[str]:
    first, people = cohorts[0], cohorts[0].record.participants
    if first.is_whole_study and people and people.predictors and not first.record.evaluation_only:
        yield f"The candidate predictors were {in_words(people.predictors, 60)}."
    if first.record.frozen and people and people.predictors:
        yield f"Its predictors were {in_words(people.predictors, 60)}."
    merged = [(x.record.aggregate, x.outcome.positive is not None) for x in cohorts]
    for rule, has_positive in dict.fromkeys(merged):
        truth = ", and truly had the finding if any row did" if has_positive else ""
        if rule:
            yield f"Each patient had one prediction, {_MERGED[rule]}{truth}."
    if any(rule for rule, _ in merged) and not first.record.evaluation_only:
        yield _ON_PATIENTS
    if any(x.code == "related_rows" and x.level == "note" for x in first.record.findings):
        yield (
            "Samples that repeated or closely resembled each other were taken for one patient,"
            " and kept on one side of every split."
        )
    if any(columns_read_by(cell.cell.model) for cohort in cohorts for cell in cohort.cells):
        yield "Any row without an existing score was left out of every comparison."


def _preparation(cohorts: list[CohortResult], cells: list[Cell], robust: bool) -> Iterator[str]:
    used = {
        "imputation by median or mode": any(x.data.missing for x in cohorts),
        "one-hot coding": any(x.data.categories for x in cohorts),
        "feature reduction": any(cell.reducer.steps for cell in cells),
        "scaling": True,
    }
    steps = in_words([step for step in used if used[step]])
    yield f"Any {steps} that a model needed was fitted on training samples only."
    if leaky := sorted({cell.reducer.label for cell in cells if cell.leaky}):
        yield (
            f"The exception is {in_words(leaky)}, fitted before cross-validation to show that leak;"
            " those results are marked as leaky and were not ranked."
        )
    if robust and any(cohort.data.missing for cohort in cohorts):
        yield "Gaps in predictors left no row out, and a column with enough gaps got an indicator."


def _inner_folds(cohorts: list[CohortResult], cells: list[Cell], metric: str) -> Iterator[str]:
    models = list({cell.model.series: cell.model for cell in cells}.values())
    folds = in_words(sorted({str(x.cv.inner or DEFAULT_INNER_FOLDS) for x in cohorts}))
    inner = f"cross-validation within each training set (up to {folds} folds)"
    if any(step.tune for cell in cells for step in (*cell.reducer.steps, cell.model.step)):
        yield f"Tuned options were chosen by {metric_name(metric)} in {inner}."
    if names := in_words([model.series for model in models if _picks_its_penalty(model)]):
        yield f"The penalty of {names} maximised the marginal likelihood of each training set."
    if names := in_words([model.series for model in models if _is_calibrated(model)]):
        yield f"Scores of {names} were calibrated by Platt scaling on {inner}."
    yield from _cut_offs(cohorts, models, metric, inner)
    if names := in_words([model.series for model in models if model.class_weight]):
        yield (
            f"Classes were weighted inversely to their size in {names}, and any risks were then"
            " restored to the training prevalence."
        )


def _picks_its_penalty(model: ModelEntry) -> bool:
    return all(build_model(model.step, 0, x).picks_its_penalty for x in model.step.choices())


def _is_calibrated(model: ModelEntry) -> bool:
    """Whether it is calibrated, as a cut-off on the risk may force. No plug-in is imported."""
    on_a_risk = isinstance(model.threshold, float) and not model.step.is_plugin
    return model.calibrate or (on_a_risk and not build_model(model.step, 0).gives_probabilities)


def _cut_offs(
    cohorts: list[CohortResult], models: list[ModelEntry], metric: str, inner: str
) -> Iterator[str]:
    risks = {x.cell.model.series for y in cohorts for x in y.cells if x.has_probabilities}
    untrained = all(x.record.evaluation_only and not x.record.frozen for x in cohorts)
    by_rule: dict[str, list[str]] = {}
    for model in models:
        match rule := model.rule(metric):
            case "auto" if model.series in risks:
                how = f"set each risk against the {'' if untrained else 'training '}prevalence"
            case "auto" | "none" if columns_read_by(model) and model.series not in risks:
                cut = model.step.options.get("cut", "auto")
                named = {"auto": "the best value in the training rows", "median": "the median"}
                how = f"used {named.get(str(cut), value_text(cut))} as the cut-off"
            case "auto":
                how = (
                    "served all classes alike: where those were uneven, the cut-off followed the"
                    f" training prevalence or was chosen in {inner}"
                )
            case "none":
                how = "followed the method's own rule"
            case "youden":
                how = f"used the cut-off of largest Youden's index in {inner}"
            case Threshold():
                name, floor = next(x for x in vars(rule).items() if x[1])
                how = f"used the cut-off for a {name} of at least {floor:g} in {inner}"
            case _:
                how = f"used a cut-off of {rule:g} on the risk"
        by_rule.setdefault(how, []).append(model.series)
    for how, names in by_rule.items():
        yield f"Decisions {how}." if len(by_rule) == 1 else f"Decisions of {in_words(names)} {how}."


def _variation(schemes: Collection[str]) -> str:
    patients = "the variation between patients"
    if "resampled" in schemes or "leave-one-out" in schemes:
        where = ", except in a single test set," if "test set" in schemes else ""
        patients += f", allowing{where} for each patient's part in training the other fits"
    if "sites" not in schemes:
        return patients
    others = f" where they were left out, and elsewhere from {patients}" if len(schemes) > 1 else ""
    return f"the variation between sites{others}"


def _statistics(analysis: Analysis, cohorts: list[CohortResult]) -> Iterator[str]:
    schemes = dict.fromkeys(cohort.design.scheme for cohort in cohorts)
    ranks = "means over splits"
    if "leave-one-out" in schemes:
        ranks = "pooled too" if len(schemes) == 1 else f"{ranks} (pooled under leave-one-out)"
    if any(cohort.design.n_splits > 1 for cohort in cohorts):
        yield (
            "Metrics pool each repeat's test predictions, as does a subgroup's AUC; the overall"
            f" AUCs are {ranks}."
        )
    if any(cohort.outcome.positive is None for cohort in cohorts):
        yield "With several classes, a measure is the unweighted mean of each against the rest."
    yield (
        "We give 95% intervals (Wilson's at an effective sample size for proportions, and from"
        f" DeLong's placements on the probit scale for the AUC) from {_variation(schemes)}."
    )
    if set(schemes) - {"test set"}:
        yield (
            "That allowance is medbench's own: it multiplies variances by"
            f" {CLEAR_FACTOR:g} to {WEAK_FACTOR:g}, the more the weaker the signal. The"
            " factors were set by simulation, and are smaller for an existing score."
        )
    if any(
        x.design.scheme in {"resampled", "leave-one-out"} and x.design.n_repeats > 1
        for x in cohorts
    ):
        yield "Variances are those of a single repeat, since repeats reuse the same patients."
    if tests := sorted({x.comparison.test for y in cohorts for x in y.contrasts} - {""}):
        metrics = in_words(sorted({metric_name(cohort.metric) for cohort in cohorts}))
        rival, adjusted = "the leader", "for their number and for its having been picked"
        if analysis.run.reference:
            rival, adjusted = f"the reference, {analysis.run.reference},", "by Holm's method"
        yield (
            f"Methods were compared with {rival} on {metrics} by the {in_words(tests)}"
            f" {'tests' if len(tests) > 1 else 'test'}, adjusted {adjusted}."
        )
        yield "The leader's estimate was corrected for the optimism of picking the best."
    if any(cell.has_probabilities for cohort in cohorts for cell in cohort.ranked):
        more = ", log loss, calibration and net benefit"
        has_one = any(cohort.outcome.positive is not None for cohort in cohorts)
        yield f"Risks were judged by the Brier score{more if has_one else ' and log loss'}."
    if any(
        cohort.record.participants and cohort.record.participants.subgroups for cohort in cohorts
    ):
        yield "Subgroups with enough events and non-events were compared by Cochran's Q."
    yield from site_methods(cohorts)
    if analysis.across and analysis.across.friedman:
        yield "Across datasets we used Friedman's test and Nemenyi's critical difference."
    if analysis.across:
        yield "Pairs were compared across datasets by Wilcoxon's signed-rank test, after Holm."
    if count := len(cohorts[0].record.cells[0].permuted_keys):
        yield f"The whole pipeline was rerun on {counted(count, 'permutation')} of the labels."
