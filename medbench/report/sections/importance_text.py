"""The section on the predictors that the leading model relies on."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.records.fits import Failure
from medbench.report.blocks import Block, Figure, Heading, Paragraph
from medbench.report.cohort_words import glossary, model_name, row_noun, scheme_name
from medbench.report.document import section
from medbench.report.wording import counted, in_words, metric_name, percent

_MAX_NAMED = 5


def _finding(cohort: CohortResult) -> Paragraph:
    name = model_name(cohort, cohort.ranked[0])
    if cohort.importance is None:
        error = next(x.error for x in cohort.refits if isinstance(x, Failure))
        return Paragraph(f"A refit of {name} failed, so it has no importances: {error}", "warning")
    metric, falls, words = metric_name(cohort.metric), cohort.importance.falls, glossary(cohort)
    clear = [f"{words.name(x)} ({percent(y.difference)})" for x, y in falls.items() if y.lo > 0]
    if not clear:
        return Paragraph(
            f"No single predictor, when shuffled, clearly lowered the {metric} of {name}."
        )
    listed = in_words(clear, _MAX_NAMED + 1)
    return Paragraph(f"The {metric} of {name} fell, by these points, on shuffling {listed}.")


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


@section(55, "supplement", only="report")
def importance_picture(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.forests import importance_figure

    if cohort.importance is not None and cohort.importance.falls:
        yield importance_figure(cohort, cohort.importance)
