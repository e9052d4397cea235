"""The verdict's lines on whether the models beat chance, and what else could explain them."""

from collections.abc import Iterator
from math import isnan

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.sites import confounding
from medbench.analysis.verdicts import against_baseline, against_permutations, against_row_count
from medbench.report.blocks import Line
from medbench.report.verdict.standing import labels_of
from medbench.report.wording import in_a_sentence, metric_name, p_value, percent


def against_chance(cohort: CohortResult) -> Iterator[Line]:
    if (confounded := confounding(cohort)) and confounded.is_total:
        text = (
            "The outcome follows the site: all or nearly all of a site's patients are of one class."
            " So these figures cannot show whether a model recognises the outcome or only the site."
        )
        yield Line("Sites", text, warns=True)
        return
    if confounded:
        risk = (
            ""
            if cohort.design.scheme == "sites"
            else ", so a model can score by telling sites apart"
        )
        yield Line("Sites", f"The outcome differs by site{risk}.", warns=bool(risk))
    if (result := against_baseline(cohort)) is None:
        return
    weak, leader, n_cells = result.weak, cohort.ranked[0].label, len(cohort.ranked)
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
        lead = (
            "A patient's number of rows goes with the outcome, and alone has"
            f" {in_a_sentence('auc', count.auc)}. "
        )
        weak, baseline = [x for x in cohort.ranked if x in (*weak, *count.weak)], "that"
    if not weak:
        who = "All beat" if n_cells > 1 else "It beats"
    elif len(weak) == n_cells > 1:
        who = "None clearly beats"
    else:
        who = f"{labels_of(weak)} {'does' if len(weak) == 1 else 'do'} not clearly beat"
    yield Line(label, f"{lead}{who} {baseline}.", warns=bool(weak or lead))


def against_shuffles(cohort: CohortResult) -> Iterator[Line]:
    leader = cohort.ranked[0]
    if len(leader.permuted):
        rival = f"{len(leader.permuted)} shuffles of the labels"
        if len(cohort.ranked) > 1:
            rival = f"the best model on each of {rival}"
        p = p_value(against_permutations(cohort))
        yield Line("Compared", f"Against {rival}, {leader.label} has {p}.")
