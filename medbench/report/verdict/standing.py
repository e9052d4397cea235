"""The verdict's lines on the best model, against its rivals and against chance."""

from collections.abc import Iterator
from math import isnan

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.contests import Contest
from medbench.analysis.sites import confounding
from medbench.analysis.verdicts import (
    against_baseline,
    against_permutations,
    against_row_count,
    runs_the_other_way,
)
from medbench.report.blocks import Line
from medbench.report.cohort_words import named, subject
from medbench.report.wording import in_a_sentence, in_prose, metric_name, p_value, percent


def standing(cohort: CohortResult, contests: list[Contest]) -> list[Line]:
    lines = [_best(cohort, x) for x in contests]
    lines += [Line("Compared", text) for x in contests for text in _rivals(x)]
    last = len(lines) - 1
    for line in _against_chance(cohort):
        # Good news needs no line of its own.
        if line.label == "Compared" and not line.warns:
            lines[last] = lines[last]._replace(text=f"{lines[last].text} {line.text}")
        else:
            lines.append(line)
    return lines


def _best(cohort: CohortResult, contest: Contest) -> Line:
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


def _rivals(contest: Contest) -> Iterator[str]:
    """Sets the models against the reference or, without one, against the leader."""
    if (reference := contest.reference) is not None:
        contrasts, name = contest.with_reference, f"the reference, {named(reference)}"
        for how, cells in (
            ("better than", [x.a for x in contrasts if x.differs and x.comparison.difference > 0]),
            ("not clearly different from", [x.a for x in contrasts if not x.differs]),
            ("worse than", [x.a for x in contrasts if x.differs and x.comparison.difference < 0]),
        ):
            if cells:
                yield f"{subject(cells, 'is', 'are')} {how} {name}."
                name = "the reference"
        return
    leader = named(contest.leader)
    if tied := named(*(x.b for x in contest.with_leader if not x.differs)):
        yield f"{tied} cannot be told apart from {leader}."
    if beaten := [x.b for x in contest.with_leader if x.differs]:
        # A list that is cut short keeps the largest gaps.
        yield f"{leader} beats {named(*(beaten if len(beaten) <= 5 else beaten[::-1]))}."


def _against_chance(cohort: CohortResult) -> Iterator[Line]:
    if confounding(cohort) == "total":
        text = (
            "The outcome follows the site: all or nearly all of a site's patients are of one class."
            " So these figures cannot show whether a model recognises the outcome or only the site."
        )
        yield Line("Sites", text, warns=True)
        return
    if confounding(cohort):
        is_mixed = cohort.design.scheme != "sites"
        risk = ", so a model can score by telling sites apart" * is_mixed
        yield Line("Sites", f"The outcome differs by site{risk}.", warns=is_mixed)
    if (result := against_baseline(cohort)) is None:
        return
    weak, leader, n_cells = result.weak, named(cohort.main), len(cohort.ranked)
    baseline = f"the majority baseline ({metric_name(result.measure)} {percent(result.level)}%)"
    baseline, label = "chance" if result.measure == "auc" else baseline, "Compared"
    if (within := result.within_sites) is not None:
        if isnan(within.value):
            text = "No split tests both classes at one site, so there is no AUC within sites."
            yield Line("Sites", text, warns=True)
            return
        yield Line("Sites", f"Within sites, {leader} has {in_a_sentence('auc', within)}.")
        baseline, label = f"{baseline} within sites", "Sites"
    lead = ""
    if (count := against_row_count(cohort)) is not None:
        auc = in_a_sentence("auc", count.auc)
        lead = f"A patient's number of rows goes with the outcome, and alone has {auc}. "
        weak, baseline = [x for x in cohort.ranked if x in (*weak, *count.weak)], "that"
    if not lead and (worse := [x for x in weak if runs_the_other_way(cohort, x)]):
        yield Line("Compared", f"{subject(worse, 'is', 'are')} worse than chance.", warns=True)
        if not (weak := [x for x in weak if x not in worse]):
            return
    if not weak:
        who = "All beat" if n_cells > 1 else "It beats"
    elif len(weak) == n_cells > 1:
        who = "None clearly beats"
    else:
        who = f"{subject(weak, 'does', 'do')} not clearly beat"
    yield Line(label, f"{lead}{who} {baseline}.", warns=bool(weak or lead))


def against_shuffles(cohort: CohortResult) -> Iterator[Line]:
    leader = cohort.ranked[0]
    if len(leader.permuted):
        rival = f"{len(leader.permuted)} shuffles of the labels"
        if len(cohort.ranked) > 1:
            rival = f"the best model on each of {rival}"
        p = p_value(against_permutations(cohort))
        yield Line("Compared", f"Against {rival}, {named(leader)} has {p}.")
