"""The patients, the outcome and the scheme of validation, in prose."""

from collections.abc import Iterator, Sequence

from medbench.analysis.cohorts import CohortResult
from medbench.core.case_control import CaseControl
from medbench.core.follow_up import FollowUp
from medbench.core.names import matching
from medbench.report.cohort_words import glossary, outcome_name
from medbench.report.wording import counted, in_words
from medbench.spec.building import columns_read_by

_MERGED = {
    "mean": "the mean over their records",
    "max": "the highest among their records",
    "vote": "the share of their records' votes with ties broken by the mean score",
}
_OFTEN_EPONYMOUS = {"class", "criteria", "grade", "index", "scale", "score", "stage", "status"}
_BY_FINDING = {
    "related_rows": "Records that repeated or closely resembled each other were taken for one"
    " patient, and kept on one side of every split.",
    "aligned": "To bridge platforms, each measurement in the test cohort was standardised by that"
    " cohort's own mean and SD, without its labels, and then given the training cohort's. Each test"
    " patient's prediction therefore depends on the values of the others.",
}


def study_sentences(cohorts: list[CohortResult]) -> Iterator[str]:
    first = cohorts[0]
    if first.is_whole_study:
        yield from _one_study(first)
    yield from _schemes(cohorts)
    yield from (x.message for x in first.record.findings if x.code == "periods")
    findings = [x for cohort in cohorts for x in cohort.record.findings if x.level != "stop"]
    # As a caveat, that one says the opposite: that `group: none` left such records apart.
    told = {x.code for x in findings if x.code != "related_rows" or x.level == "note"}
    yield from (sentence for code, sentence in _BY_FINDING.items() if code in told)
    yield from _follow_up(cohorts)
    yield from _case_control(cohorts)
    merged = [(x.record.aggregate, x.outcome.positive is not None) for x in cohorts]
    for rule, has_positive in dict.fromkeys(merged):
        truth = ", and truly had the finding if any record did" if has_positive else ""
        if rule:
            yield f"Each patient had one prediction, {_MERGED[rule]}{truth}."
    if any(columns_read_by(cell.cell.model) for cohort in cohorts for cell in cohort.cells):
        yield "Patients for whom an existing model had no result were left out of all comparisons."


def columns_in_words(cohort: CohortResult, patterns: Sequence[str]) -> str:
    """Names the columns that a spec lists, with any wildcards spelled out where that is known."""
    if "*" in patterns:
        return "all eligible predictors"
    known = people.predictors if (people := cohort.record.participants) else ()
    names: dict[str, None] = {}
    for pattern in patterns:
        names |= dict.fromkeys([known[at] for at in matching(pattern, known)] or [pattern])
    return in_words([_in_a_sentence(glossary(cohort).name(x)) for x in names], 60)


def _in_a_sentence(name: str) -> str:
    """Lowers a name's capital, unless it may be a person's, as in "Killip class"."""
    is_plain = name[1:].islower() and not _OFTEN_EPONYMOUS & set(name.split()[1:])
    return name.lower() if is_plain else name


def _size(cohort: CohortResult) -> str:
    data = cohort.data
    if data.images:
        return counted(data.n_rows, "image")
    is_grouped = cohort.rows.group_codes is not None
    if is_grouped and 0 < data.n_patients < data.n_rows - data.n_unlabelled:
        return f"{counted(data.n_rows, 'record')} of {counted(data.n_patients, 'patient')}"
    return counted(data.n_rows, "patient")


def _one_study(cohort: CohortResult) -> Iterator[str]:
    record, people, outcome = cohort.record, cohort.record.participants, cohort.outcome
    use = "tested in" if record.evaluation_only else "developed in"
    unlabelled = f", {n:,} of them without an outcome" if (n := cohort.data.n_unlabelled) else ""
    subject = "The model was" if len(cohort.cells) == 1 else "Models were"
    opening = "We validated a frozen model in" if record.frozen else f"{subject} {use}"
    yield f"{opening} {_size(cohort)}{unlabelled}."
    if outcome.positive is None:
        yield f"The outcome had {len(outcome.classes)} classes."
    elif outcome.times is None:
        yield f"The outcome was {_in_a_sentence(outcome_name(cohort))}."
    if people is None or (record.evaluation_only and not record.frozen):
        return
    kind = "Its" if record.frozen else "The candidate"
    if people.predictors:
        yield f"{kind} predictors were {columns_in_words(cohort, people.predictors)}."
    elif not cohort.data.images:
        yield f"There were {counted(cohort.data.n_features, 'predictor')}."
    if people.n_parameters and len(outcome.classes) == 2:
        yield "We calculated the minimum sample size (Riley et al. 2019; Riley et al. 2020)."


def _schemes(cohorts: list[CohortResult]) -> Iterator[str]:
    if cohorts[0].is_whole_study:
        if not cohorts[0].record.evaluation_only:
            ways = (f"{'in' if x.is_external else 'by'} {_scheme(x)}" for x in cohorts)
            yield f"Performance was estimated {', and then '.join(ways)}."
        return
    by_scheme: dict[str, list[str]] = {}
    for x in cohorts:
        parts = [_size(x), *[counted(x.data.n_features, "predictor")] * (not x.data.images)]
        described = f"{x.name} ({', '.join(parts)}, {len(x.outcome.classes)} classes)"
        by_scheme.setdefault(_scheme(x), []).append(described)
    for scheme, names in by_scheme.items():
        yield f"On {in_words(names, 12)} we used {scheme}."


def _scheme(cohort: CohortResult) -> str:
    cv, design, grouped = cohort.cv, cohort.design, cohort.rows.groups is not None
    if cohort.record.evaluation_only:
        return "all the patients as one test set, since nothing was fitted"
    stratified, unit = "stratified " * cv.stratify, "records" if grouped else "patients"
    held = f"{100 * cv.test_size:.3g}% of the" if cv.test_size < 1 else cv.test_size
    scheme = {
        "kfold": f"{design.n_folds}-fold cross-validation on prespecified folds"
        if cv.column
        else f"{stratified}{design.n_folds}-fold cross-validation",
        "holdout": f"a {stratified}random hold-out of {'about ' * grouped}{held} {unit}",
        "fixed": f"a separate test set of {len(cohort.record.splits[0].test):,} {unit}",
        "loo": f"leave-one-{cv.by or 'patient'}-out cross-validation",
    }[cv.scheme]
    if cohort.record.rebalanced:
        scheme += " (one of each other class was also left out, to keep the classes level)"
    if design.n_repeats > 1 and (cv.scheme == "fixed" or cv.column):
        scheme += f", with each model trained from {design.n_repeats} seeds"
    elif design.n_repeats > 1:
        scheme += f", repeated {design.n_repeats} times"
    if cv.labelled != (1.0,):
        shares = in_words([f"{100 * share:g}%" for share in cv.labelled], 9)
        scheme += f", keeping {shares} of the training labels"
    if grouped and cv.scheme != "fixed":
        scheme += ", with each patient's records on one side of every split"
    return scheme


def _follow_up(cohorts: list[CohortResult]) -> Iterator[str]:
    if not (timed := [x.outcome for x in cohorts if isinstance(x.outcome, FollowUp)]):
        return
    yield (
        f"The outcome was the event {in_words(list(dict.fromkeys(x.by_when for x in timed)), 3)}."
        " Measures were weighted by the inverse of the Kaplan-Meier probability of staying"
        " uncensored (Graf et al. 1999), which assumes that censoring does not follow the"
        " predictors; their intervals take those weights as known."
    )
    if any(outcome.has_competing for outcome in timed):
        yield (
            "A patient with a competing event counted as free of the event, in Harrell's C too"
            " (Wolbers et al. 2009), which was not weighted."
        )


def _case_control(cohorts: list[CohortResult]) -> Iterator[str]:
    sampled = [x for x in cohorts if isinstance(x.outcome, CaseControl)]
    shares = [f"{100 * x.prevalence:.3g}%" for x in sampled if x.design.truth.is_case_control]
    if not shares:
        return
    yield (
        "As the sample was of cases and controls, measures were weighted to a prevalence of"
        f" {' or '.join(dict.fromkeys(shares))}, which was taken as known."
    )
    if not sampled[0].record.evaluation_only:
        yield "Fitted risks were moved to it by the prior correction (King and Zeng 2001)."
