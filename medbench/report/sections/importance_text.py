"""The section on the predictors that the leading model relies on."""

from collections.abc import Iterator

from medbench.analysis.cohorts import CohortResult
from medbench.records.fits import Failure
from medbench.report.blocks import Block, Figure, Heading, Paragraph
from medbench.report.cohort_words import glossary, model_name, row_noun
from medbench.report.document import section
from medbench.report.wording import counted, in_words, metric_name, percent

_MAX_NAMED = 5


def _text(cohort: CohortResult) -> Iterator[Block]:
    if not cohort.refits:
        return
    leader = cohort.ranked[0]
    yield Heading("Predictors in validation" if cohort.internal else "Predictors")
    if (importance := cohort.importance) is None:
        error = next(x.error for x in cohort.refits if isinstance(x, Failure))
        yield Paragraph(
            f"A refit of {model_name(cohort, leader)} failed, so there is none: {error}", "warning"
        )
        return
    metric, falls = metric_name(cohort.metric), importance.falls
    clear = [
        f"{glossary(cohort).name(name)} ({percent(x.difference)})"
        for name, x in falls.items()
        if x.lo > 0
    ]
    result = (
        f"No single predictor, when shuffled, clearly lowered the {metric} of"
        f" {model_name(cohort, leader)}."
    )
    if clear:
        result = (
            f"The {metric} of {model_name(cohort, leader)} fell, by these points, on shuffling"
            f" {in_words(clear, _MAX_NAMED + 1)}."
        )
    yield Paragraph(result)
    sentences = [
        f"From {counted(importance.n_fits, 'refit')} and {counted(importance.shuffles, 'shuffle')}"
        f" of {importance.n_rows:,} held-out {row_noun(cohort)}s. A category is one predictor."
    ]
    if importance.n_shuffled < importance.n_used:
        sentences.append(
            f"A refit used up to {importance.n_used:,} predictors, too many to shuffle. It shuffled"
            f" the {importance.n_shuffled} of largest F in its own training rows, and the others"
            " count as 0 there."
        )
    if (left_out := cohort.data.n_features - len(falls)) > 0:
        why = "used" if importance.n_shuffled == importance.n_used else "shuffled"
        sentences.append(f"Left out: {counted(left_out, 'predictor')} that no refit {why}.")
    sentences.append(
        "Predictors that stand in for each other all look unimportant, the intervals do not allow"
        " for their number, and importance is not cause."
    )
    yield Paragraph(" ".join(sentences), "quiet")


def _picture(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.forests import importance_figure

    if cohort.importance is not None and cohort.importance.falls:
        yield importance_figure(cohort, cohort.importance)


# A validation's own importances repeat much of development's, so they are in the supplement.
section(54, only="files")(lambda cohort: () if cohort.internal else _text(cohort))
section(55, only="report")(lambda cohort: () if cohort.internal else _picture(cohort))
section(54, "supplement", "files")(lambda cohort: _text(cohort) if cohort.internal else ())
section(55, "supplement", "report")(lambda cohort: _picture(cohort) if cohort.internal else ())
