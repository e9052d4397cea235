"""What models gain over the reference, and the score test of their further predictors."""

from collections.abc import Iterator
from math import isnan

from medbench.analysis.added_value import (
    AddedSet,
    AddedValue,
    added_sets,
    added_value,
    clinical_threshold,
    main_first,
)
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.contests import Contest
from medbench.records.run import Obstacle
from medbench.report.blocks import Block, Heading, Line, Paragraph, Row, Table
from medbench.report.cohort_words import glossary, named, setting
from medbench.report.document import section
from medbench.report.sections.performance import MAX_COMPARISONS, abbreviations
from medbench.report.wording import (
    ABSENT,
    change,
    in_words,
    metric_name,
    p_text,
    p_value,
    shown,
    with_interval,
)

# The verdict speaks of this many sets of added predictors. The table has the rest.
_MAX_SETS = 3
_REASONS: dict[Obstacle, str] = {
    "not_nested": "it lacks predictors that the reference has",
    "not_fixed": "that needs both sets of predictors to be named first, and not tuned",
    "classes": "the test is for two classes",
    "many_added": "each added term needs five patients of the rarer class, and there are {n:,}",
    "many_in_reference": "the reference has too many terms for {n:,} patients of the rarer class",
    "collinear": "its further predictors are constant, or follow from the reference's",
    "separated": "the reference's predictors already predict every training row",
}


def _is_of_other_rows(cohort: CohortResult) -> bool:
    """Whether the score test is of training rows, and so says nothing of the tested ones."""
    return cohort.is_external and not cohort.record.evaluation_only


def _finding(cohort: CohortResult, added: AddedSet, *, brief: bool = False) -> str:
    """Says what the test found for one set of predictors, or why there is no test."""
    test, contrast = added.test, added.change.contrast
    if test.obstacle is not None:
        reason = _REASONS[test.obstacle].format(n=test.n_rarer)
        return f"{named(contrast.a)} has no test of added value: {reason}."
    verb = "together add" if len(test.added) > 1 else "adds"
    is_adjusted = sum(x.p is not None for x in cohort.record.added_tests) > 1
    names = in_words([*map(glossary(cohort).name, test.added)], 4 if brief else 12)
    statistic = "" if brief else f"robust score test, χ² = {test.statistic:.1f} on {test.df} df, "
    in_training = _is_of_other_rows(cohort)
    opening = "There is no clear evidence that " + "in the training set " * in_training
    if added.adds:
        opening = "In the training set, " if in_training else "Yes. " * brief
    return (
        f"{opening}{names} {verb} information to the reference, {named(contrast.b)}"
        f" ({statistic}{'adjusted ' * is_adjusted}{p_value(added.p_adjusted)})."
    )


def _answer(cohort: CohortResult, added: AddedSet) -> Iterator[Line]:
    """Whether a set adds value. Patients who were kept apart answer by their own paired change."""
    contrast, auc = added.change.contrast, added.change.auc
    is_apart, gain = _is_of_other_rows(cohort), contrast.comparison.difference
    if is_apart and added.test.added and not isnan(auc.difference):
        answer, how = ("Yes", "better") if gain > 0 else ("No", "worse")
        if not contrast.differs:
            answer, how = "Unclear", "neither clearly better nor clearly worse"
        names = in_words([*map(glossary(cohort).name, added.test.added)], 4)
        text = f"{answer}. In the patients tested here, {metric_name(cohort.metric)} is {how}"
        yield Line("Added value", f"{text} with {names}.", warns=answer == "No")
    if cohort.internal is None:
        finding = _finding(cohort, added, brief=True)
        if added.adds and not is_apart and auc.hi < 0:
            finding += " Yet this model predicts worse than the reference."
        elif added.adds and not is_apart and auc.lo <= 0:
            finding += " How much that improves prediction is uncertain."
        yield Line("Added value", finding)


def added_value_lines(cohort: CohortResult, contest: Contest) -> Iterator[Line]:
    """Gives each larger set's score test and change in performance, or else the best model's."""
    if not contest.with_reference:
        return
    sets = sorted(added_sets(cohort, contest), key=lambda x: (x.test.p is None, x.test.p))
    larger = [x for x in sets if x.test.obstacle != "not_nested"]
    for each in larger[:_MAX_SETS]:
        yield from _answer(cohort, each)
        yield from (Line("Added value", x) for x in _changes(cohort, each.change))
    if not larger:
        yield from (Line("Compared", x) for x in _changes(cohort, main_first(cohort, contest)[0]))
        if sets and cohort.internal is None:
            yield Line("Added value", _finding(cohort, sets[0]))


def _changes(cohort: CohortResult, gain: AddedValue) -> Iterator[str]:
    benefit = f"net benefit at a risk of {clinical_threshold(cohort):.1%}{cohort.by_when}"
    parts = (
        ("AUC", gain.auc, "auc", " points"),
        ("the Brier score", gain.brier, "brier", ""),
        # It is a share of the patients, as an accuracy is.
        (benefit, gain.net_benefit, "accuracy", " per 100 patients"),
    )
    changes = [
        f"{name} by {change(measure, x, unit)}"
        for name, x, measure, unit in parts
        if x is not None and not isnan(x.difference)
    ]
    # Where all the test rows are of one class, always naming it would seem to add the most.
    if changes and not isnan(gain.auc.difference):
        yield f"Against the reference, {named(gain.contrast.a)} changes {in_words(changes)}."


@section(48, only="files")
def against_the_reference(cohort: CohortResult) -> Iterator[Block]:
    for contest in (x for x in cohort.contests if x.with_reference):
        yield from _table(cohort, contest)


def _table(cohort: CohortResult, contest: Contest) -> Iterator[Block]:
    values = added_value(cohort, contest)[:MAX_COMPARISONS]
    reference = values[0].contrast.b
    header = ["Model", "AUC, points", "Brier score", "Net benefit, per 100", "Adjusted p"]
    rows: list[Row] = [
        [
            x.contrast.a.label,
            with_interval(x.auc),
            shown("brier", x.brier) if x.brier else ABSENT,
            with_interval(x.net_benefit) if x.net_benefit else ABSENT,
            p_text(x.contrast.p_adjusted),
        ]
        for x in values
    ]
    note = "Values are each model less the reference (95% confidence interval)."
    note += f" The p-value is for {metric_name(contest.measure)}."
    if any(x.net_benefit for x in values):
        note += f" Net benefit is at a risk of {clinical_threshold(cohort):.1%}{cohort.by_when}."
    elif not reference.has_probabilities:
        note += " The reference gives no risks; `calibrate: true` would give it some."
    sets = added_sets(cohort, contest)[:MAX_COMPARISONS]
    is_tested = any(x.test.p is not None for x in sets)
    yield Heading("Added value" if is_tested else "Against the reference")
    if sets and cohort.internal is None:
        yield Paragraph(" ".join(_finding(cohort, x) for x in sets))
    title = f"Change in performance from the reference, {named(reference)}, {setting(cohort)}."
    yield Table(header, rows, note + abbreviations(["auc"]), title=title)
