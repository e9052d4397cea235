"""The predictors that the leader relies on: the verdict's line, and their importance."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult, first_error
from medbench.analysis.reliance import without_strongest
from medbench.report.blocks import Block, Heading, Line, Paragraph
from medbench.report.cohort_words import glossary, model_name, named, row_noun, scheme_name
from medbench.report.document import section
from medbench.report.wording import counted, in_words, metric_name, percent

_MAX_NAMED = 5


def rests_on(cohort: CohortResult) -> Iterator[Line]:
    leader = cohort.refitted
    if not (names := [*map(glossary(cohort).name, leader.cell.strongest)]):
        return
    them, text = "it" if len(names) == 1 else "them", in_words(names)
    text += "" if leader is cohort.main is cohort.ranked[0] else f" (for {named(leader)})"
    if not leader.cell.without_keys:
        text += " alone."
    elif (result := without_strongest(cohort)) is None:
        text += f"; it could not be tested without {them}."
    elif result.on_own_splits:
        text += f"; {metric_name(result.measure)} {percent(result.without)}% without {them}."
    else:
        text += (
            f"; in a separate check, {metric_name(result.measure)} {percent(result.intact)}% with"
            f" {them} and {percent(result.without)}% without."
        )
    which = "Was it" if len(names) == 1 else "Were they"
    yield Line("Rests on", f"{text} {which} known at the time of prediction?")


def _finding(cohort: CohortResult) -> Paragraph:
    name = model_name(cohort, cohort.refitted)
    if cohort.importance is None:
        error = first_error(cohort.refits)
        return Paragraph(f"A refit of {name} failed, so it has no importances: {error}", "warning")
    metric, falls, words = metric_name(cohort.metric), cohort.importance.falls, glossary(cohort)
    clear = [f"{words.name(x)} ({percent(y.difference)})" for x, y in falls.items() if y.lo > 0]
    if listed := in_words(clear, _MAX_NAMED + 1):
        return Paragraph(f"The {metric} of {name} fell, by these points, on shuffling {listed}.")
    return Paragraph(f"No single predictor, when shuffled, clearly lowered the {metric} of {name}.")


@section(54, only="files")
def strongest_predictors(cohort: CohortResult) -> Iterator[Block]:
    if cohort.refits and cohort.internal is None:
        yield Heading("Predictors")
        yield _finding(cohort)


@section(54, "supplement", only="files")
def importance_text(cohort: CohortResult) -> Iterator[Block]:
    if cohort.refits and cohort.internal is not None:
        yield Heading("Importance")
        yield Paragraph(f"In validation: {_finding(cohort).text}")
    if (importance := cohort.importance) is None:
        return
    yield Heading("Importance")
    sentences = [
        f"In {scheme_name(cohort)}, importance is from {counted(importance.n_fits, 'refit')} and"
        f" {counted(importance.shuffles, 'shuffle')}"
        f" of {importance.n_rows:,} held-out {row_noun(cohort)}s. A category is one predictor."
    ]
    if importance.n_shuffled < importance.n_used:
        sentences.append(
            f"A refit used up to {importance.n_used:,} predictors, too many to shuffle. It shuffled"
            f" the {importance.n_shuffled} of largest F in its own training rows, and the others"
            " count as 0 there."
        )
    if (left_out := cohort.data.n_features - len(importance.falls)) > 0:
        why = "used" if importance.n_shuffled == importance.n_used else "shuffled"
        sentences.append(f"Left out: {counted(left_out, 'predictor')} that no refit {why}.")
    sentences.append(
        "Predictors that stand in for each other all look unimportant, the intervals do not allow"
        " for their number, and importance is not cause."
    )
    yield Paragraph(" ".join(sentences), "quiet")
