"""The verdict's lines on the best model, its rivals, and what its further predictors add."""

from collections.abc import Iterable, Iterator
from math import isnan

from medbench.analysis.added_value import AddedValue, added_sets, added_value, clinical_threshold
from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.contests import Contest
from medbench.report.blocks import Line
from medbench.report.sections.added_value import added_value_finding
from medbench.report.wording import change, in_a_sentence, in_prose, in_words

# The verdict speaks of this many sets of added predictors. The table has the rest.
_MAX_SETS = 3


def labels_of(cells: Iterable[CellResult]) -> str:
    return in_words([cell.label for cell in cells])


def best(cohort: CohortResult, contest: Contest) -> Line:
    leader = contest.leader.label
    figure = in_a_sentence(contest.measure, contest.leader.estimate(contest.measure))
    figure += f" for the event{cohort.by_when}" if cohort.by_when else ""
    if (frozen := cohort.record.frozen) is not None:
        updated = f" and recalibrated on {frozen.recalibrated_on}" if frozen.recalibrated_on else ""
        return Line("Model", f"{leader}, as trained on {frozen.dataset}{updated}: {figure} here.")
    if len(contest.cells) == 1:
        return Line("Model", f"{leader}: {figure}.")
    corrected = in_prose(contest.measure, contest.corrected_estimate)
    if corrected in figure:
        return Line("Best", f"{leader}: {figure}, the best of {len(contest.cells)}.")
    allowing = f"allowing for the choice among {len(contest.cells)}"
    return Line("Best", f"{leader}: {figure}, or {corrected} {allowing}.")


def rivals(contest: Contest) -> Iterator[str]:
    """Sets the models against the reference or, without one, against the leader."""
    if (reference := contest.reference) is not None:
        contrasts, name = contest.with_reference, f"the reference, {reference.label}"
        for how, cells in (
            ("better than", [x.a for x in contrasts if x.differs and x.comparison.difference > 0]),
            ("not clearly different from", [x.a for x in contrasts if not x.differs]),
            ("worse than", [x.a for x in contrasts if x.differs and x.comparison.difference < 0]),
        ):
            if cells:
                yield f"{labels_of(cells)} {'is' if len(cells) == 1 else 'are'} {how} {name}."
                name = "the reference"
        return
    leader = contest.leader.label
    if tied := labels_of(x.b for x in contest.with_leader if not x.differs):
        yield f"{tied} cannot be told apart from {leader}."
    if beaten := [x.b for x in contest.with_leader if x.differs]:
        # A list that is cut short keeps the largest gaps.
        yield f"{leader} beats {labels_of(beaten if len(beaten) <= 5 else beaten[::-1])}."


def added(cohort: CohortResult, contest: Contest) -> Iterator[Line]:
    """Gives each larger set's score test and change in performance, or else the best model's."""
    if not contest.with_reference:
        return
    sets = sorted(added_sets(cohort, contest), key=lambda x: (x.test.p is None, x.test.p))
    larger = [x for x in sets if x.test.obstacle != "not_nested"]
    for each in larger[:_MAX_SETS]:
        finding = added_value_finding(cohort, each, brief=True)
        if each.adds and each.change.auc.lo <= 0:
            finding += " How much that improves prediction is uncertain."
        yield Line("Added value", finding)
        yield from (Line("Added value", x) for x in _changes(cohort, each.change))
    if not larger:
        yield from (Line("Compared", x) for x in _changes(cohort, added_value(cohort, contest)[0]))
        yield from (Line("Added value", added_value_finding(cohort, x)) for x in sets[:1])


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
        yield f"Against the reference, {gain.contrast.a.label} changes {in_words(changes)}."
