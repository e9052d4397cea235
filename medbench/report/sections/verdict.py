"""The verdict: what the figures show, in sentences."""

from collections.abc import Iterable, Iterator
from math import isnan

import numpy as np

from medbench.analysis.added_value import AddedValue, added_sets, added_value, clinical_threshold
from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.contests import Contest
from medbench.analysis.failures import miscalibration, only_class, runs_the_other_way
from medbench.analysis.reliance import without_strongest
from medbench.analysis.runs import Analysis
from medbench.analysis.sites import across_sites, confounding, transfer
from medbench.analysis.verdicts import (
    against_baseline,
    against_permutations,
    against_row_count,
    external_drop,
)
from medbench.report.blocks import Block, Paragraph
from medbench.report.document import section
from medbench.report.sections.added_value import added_value_finding
from medbench.report.sections.sites import new_site_range
from medbench.report.wording import decimals, in_a_sentence, in_words, metric_name, p_value, percent

# With up to this many sites, the verdict says how little they show about another.
_FEW_SITES = 5
# The verdict speaks of this many sets of added predictors. The table has the rest.
_MAX_SETS = 3
# An AUC that is printed as this or more is too good to pass without a word.
_NEARLY_PERFECT = 0.995


@section(10, "opening", only="files")
def verdicts_first(analysis: Analysis) -> Iterator[Block]:
    for cohort in analysis.cohorts:
        yield Paragraph(f"{cohort.name}: {cohort_verdict(cohort)}", "verdict")


@section(100, only="terminal")
def verdict_last(cohort: CohortResult) -> Iterator[Block]:
    yield Paragraph(cohort_verdict(cohort), "verdict")


def cohort_verdict(cohort: CohortResult) -> str:
    caveats = [x.message for x in cohort.record.findings if x.level == "caveat"]
    if not cohort.ranked:
        return " ".join(["No cell could be ranked.", *_unranked(cohort), *caveats])
    contests = cohort.contests
    if len(contests) > 3:
        # Of many shares of labels, the smallest and the largest are enough.
        contests = [contests[0], contests[-1]]
    sentences = [
        *(sentence for contest in contests for sentence in _standing(contest, cohort)),
        *_failures(cohort),
        *_absent_classes(cohort),
        *_baseline(cohort),
        *_permutations(cohort),
        *_sites(cohort),
        *_new_site(cohort),
        *_external(cohort),
        *_rests_on(cohort),
        *_nearly_perfect(cohort),
        *_unranked(cohort),
    ]
    return " ".join(sentences + caveats)


def _names(cells: Iterable[CellResult]) -> str:
    return in_words([cell.label for cell in cells])


def _standing(contest: Contest, cohort: CohortResult) -> Iterator[str]:
    leader = contest.leader.label
    figure = in_a_sentence(contest.measure, contest.leader.estimate(contest.measure))
    event = f" for the event{cohort.by_when}" if cohort.by_when else ""
    if (frozen := cohort.record.frozen) is not None:
        updated = f" and recalibrated on {frozen.recalibrated_on}" if frozen.recalibrated_on else ""
        model = f"The frozen {leader}, trained on {frozen.dataset}{updated}"
        yield f"{model}, has {figure} here{event}."
        return
    if len(contest.cells) == 1:
        yield f"{leader} has {figure}{event}."
        return
    corrected = (
        f"{percent(contest.corrected)}% after allowing for picking the best of {len(contest.cells)}"
    )
    yield f"{leader} leads, with {figure}{event}, or {corrected}."
    if contest.reference is not None:
        yield from _against_reference(contest, contest.reference)
        yield from _added_value(cohort, contest)
        return
    if tied := _names(x.b for x in contest.with_leader if not x.differs):
        yield f"{tied} cannot be told apart from it."
    if beaten := [x.b for x in contest.with_leader if x.differs]:
        # A list that is cut short keeps the largest gaps.
        yield f"It beats {_names(beaten if len(beaten) <= 5 else beaten[::-1])}."


def _failures(cohort: CohortResult) -> Iterator[str]:
    leader = cohort.ranked[0]
    whose = "Its risks" if len(cohort.ranked) == 1 else f"The risks of {leader.label}"
    for name, how, x in miscalibration(leader) if cohort.design.scheme == "test set" else ():
        limits = f"{x.value:.2f}, {x.lo:.2f} to {x.hi:.2f}"
        yield f"{whose}{cohort.by_when} are {how} ({metric_name(name)} {limits})."
    for code, name in enumerate(cohort.outcome.classes):
        if cells := [cell for cell in cohort.ranked if only_class(cell) == code]:
            verb = "calls" if len(cells) == 1 else "call"
            yield f"{_names(cells)} {verb} every patient '{name}', which is of no use."
    for cell in filter(runs_the_other_way, cohort.ranked):
        fix = "Remove" if cell.cell.model.step.options.get("lower") else "Add"
        yield (
            f"{cell.label} runs the other way: reversed, its AUC is"
            f" {percent(1 - cell.estimate('auc').value)}%. {fix} `lower: true`."
        )


def _against_reference(contest: Contest, reference: CellResult) -> Iterator[str]:
    contrasts, name = contest.with_reference, f"the reference, {reference.label}"
    for how, cells in (
        ("better than", [x.a for x in contrasts if x.differs and x.comparison.difference > 0]),
        ("not clearly different from", [x.a for x in contrasts if not x.differs]),
        ("worse than", [x.a for x in contrasts if x.differs and x.comparison.difference < 0]),
    ):
        if cells:
            yield f"{_names(cells)} {'is' if len(cells) == 1 else 'are'} {how} {name}."


def _added_value(cohort: CohortResult, contest: Contest) -> Iterator[str]:
    """Gives each larger set's score test and change in performance, or else the best cell's."""
    sets = sorted(added_sets(cohort, contest), key=lambda x: (x.test.p is None, x.test.p))
    larger = [x for x in sets if x.test.obstacle != "not_nested"]
    for added in larger[:_MAX_SETS]:
        yield added_value_finding(cohort, added)
        yield from _changes(cohort, added.change)
    if not larger:
        yield from _changes(cohort, added_value(cohort, contest)[0])
        yield from (added_value_finding(cohort, x) for x in sets[:1])


def _changes(cohort: CohortResult, best: AddedValue) -> Iterator[str]:
    parts = [("AUC", best.auc, percent, " points"), ("the Brier score", best.brier, decimals, "")]
    at = f" per 100 patients at a risk of {clinical_threshold(cohort):.1%}{cohort.by_when}"
    changes = [
        f"{name} by {'' if text(x.difference).startswith('-') else '+'}{text(x.difference)}{unit}"
        f" ({text(x.lo)} to {text(x.hi)})"
        for name, x, text, unit in (*parts, ("net benefit", best.net_benefit, percent, at))
        if x is not None and not isnan(x.difference)
    ]
    # Where all the test rows are of one class, always naming it would seem to add the most.
    if changes and not isnan(best.auc.difference):
        yield f"Against the reference, {best.contrast.a.label} changes {in_words(changes)}."


def _absent_classes(cohort: CohortResult) -> Iterator[str]:
    classes, tested = cohort.outcome.classes, np.flatnonzero(cohort.design.truth.totals)
    if absent := in_words([f"'{x}'" for code, x in enumerate(classes) if code not in tested]):
        limit = "say nothing of finding it" if len(classes) == len(tested) + 1 else "omit them"
        if len(tested) == 1:
            limit = "cannot show that the classes are told apart"
        yield f"The test rows lack {absent}, so these figures {limit}."


def _baseline(cohort: CohortResult) -> Iterator[str]:
    if (confounded := confounding(cohort)) and confounded.is_total:
        yield (
            "The outcome follows the site: all or nearly all of a site's patients are of one class."
            " So these figures cannot show whether a model recognises the outcome or only the site."
        )
        return
    if confounded:
        risk = ", so a model can score by telling sites apart"
        yield f"The outcome differs by site{'' if cohort.design.scheme == 'sites' else risk}."
    if (result := against_baseline(cohort)) is None:
        return
    weak, n_cells = result.weak, len(cohort.ranked)
    bar = "chance" if result.measure == "auc" else "the majority baseline"
    baseline = f"{bar} ({metric_name(result.measure)} {percent(result.level)}%)"
    if (within := result.within_sites) is not None:
        if isnan(within.value):
            yield "No split tests both classes at one site, so there is no AUC within sites."
            return
        yield f"Within sites, {cohort.ranked[0].label} has {in_a_sentence('auc', within)}."
        baseline += " within sites"
    if (count := against_row_count(cohort)) is not None:
        yield (
            "A patient's number of rows goes with the outcome, and alone has"
            f" {in_a_sentence('auc', count.auc)}."
        )
        weak, baseline = [x for x in cohort.ranked if x in (*weak, *count.weak)], "that"
    if not weak:
        yield f"{'All beat' if n_cells > 1 else 'It beats'} {baseline}."
    elif len(weak) == n_cells > 1:
        yield f"None clearly beats {baseline}."
    else:
        yield f"{_names(weak)} {'does' if len(weak) == 1 else 'do'} not clearly beat {baseline}."


def _permutations(cohort: CohortResult) -> Iterator[str]:
    leader = cohort.ranked[0]
    if len(leader.permuted):
        rival = f"{len(leader.permuted)} shuffles of the labels"
        if len(cohort.ranked) > 1:
            rival = f"the best cell on each of {rival}"
        yield f"Against {rival}, {leader.label} has {p_value(against_permutations(cohort))}."


def _new_site(cohort: CohortResult) -> Iterator[str]:
    leader = cohort.ranked[0]
    if predicted := across_sites(cohort, leader).predicted:
        ranges = [f"{metric_name(x)} {new_site_range(x, y, '%')}" for x, y in predicted.items()]
        kind = "95% prediction interval" + ("s" if len(ranges) > 1 else "")
        yield f"At a new site, expect {leader.label} to have {in_words(ranges)} ({kind})."


def _sites(cohort: CohortResult) -> Iterator[str]:
    if (result := transfer(cohort)) is None:
        return
    leader, name = cohort.ranked[0].label, metric_name(result.measure)

    def at(sites: list[str]) -> str:
        listed = in_words([f"{x} ({name} {percent(result.estimates[x].value)}%)" for x in sites])
        return f"{'site' if len(sites) == 1 else 'sites'} {listed}"

    if result.reversed:
        yield f"{leader} fails to transfer: it is worse than chance at {at(result.reversed)}."
    if result.failed:
        yield f"{leader} fails to transfer to {at(result.failed)}, though it works elsewhere."
    if (count := cohort.design.n_folds) <= _FEW_SITES and len(result.estimates) > 1:
        values = sorted(estimate.value for estimate in result.estimates.values())
        yield (
            f"Only {count} sites were tested, which says little about another; at these,"
            f" the {name} of {leader} ran from {percent(values[0])}% to {percent(values[-1])}%."
        )


def _external(cohort: CohortResult) -> Iterator[str]:
    if cohort.internal is not None and (drop := external_drop(cohort.internal, cohort)):
        outcome = "fails to transfer" if drop.fails else "does worse here"
        yield (
            f"{drop.cell.label}, which led in cross-validation, {outcome}: its"
            f" {metric_name(cohort.metric)} falls from {percent(drop.internal.value)}% to"
            f" {percent(drop.external.value)}%."
        )


def _rests_on(cohort: CohortResult) -> Iterator[str]:
    leader = cohort.ranked[0]
    if not (names := leader.cell.strongest):
        return
    them = "it" if len(names) == 1 else "them"
    rests = f"{leader.label} rests most on {in_words(names)}"
    if not leader.cell.without_keys:
        yield f"{leader.label} rests on {in_words(names)} alone."
    elif (result := without_strongest(cohort)) is None:
        yield f"{rests}, and could not be tested without {them}."
    else:
        name, without = metric_name(result.measure), f"{percent(result.without)}%"
        if result.on_own_splits:
            yield f"{rests}. Refitted without {them}, the model has {name} {without}."
        else:
            yield (
                f"{rests}. In a separate check, the model has {name} {percent(result.intact)}%"
                f" with {them} and {without} when refitted without {them}."
            )
    which = f"Was {names[0]}" if len(names) == 1 else "Were they"
    yield f"{which} known at the time of prediction?"


def _nearly_perfect(cohort: CohortResult) -> Iterator[str]:
    if any(round(cell.evaluation.value("auc"), 3) >= _NEARLY_PERFECT for cell in cohort.ranked):
        yield (
            f"An AUC of {percent(_NEARLY_PERFECT)}% or more is unusual: check whether the outcome"
            " was worked out from the predictors, or a predictor from the outcome."
        )


def _unranked(cohort: CohortResult) -> Iterator[str]:
    if failed := [cell for cell in cohort.cells if not cell.ok]:
        yield f"{_names(failed)} failed, and {'is' if len(failed) == 1 else 'are'} not ranked."
    if blank := [x for x in cohort.cells if x.ok and not x.cell.leaky and isnan(cohort.value(x))]:
        verb = "has" if len(blank) == 1 else "have"
        yield f"{_names(blank)} {verb} no {metric_name(cohort.metric)} to be ranked by."
