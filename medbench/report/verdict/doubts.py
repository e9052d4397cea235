"""The verdict's lines on what failed, and on what calls for caution."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.verdicts import runs_the_other_way
from medbench.report.blocks import Line
from medbench.report.cohort_words import class_names, named, subject
from medbench.report.sample_size import needed_size
from medbench.report.wording import counted, in_words, metric_name, percent
from medbench.spec.building import existing_model

# An AUC that is printed as this or more is too good to pass without a word.
_NEARLY_PERFECT = 0.995
# The usual minimum for a validation, with the outcome and without it (Vergouwe et al. 2005).
_ENOUGH_EVENTS = 100


def failures(cohort: CohortResult) -> Iterator[str]:
    if not cohort.ranked:
        yield "No model could be ranked."
    elif cohort.design.truth.n_present > 1:
        for code, name in enumerate(class_names(cohort)):
            if cells := [x for x in cohort.ranked if (x.predictions.y_pred == code).all()]:
                calls = subject(cells, "calls", "call")
                yield f"{calls} every patient '{name}', which is of no use."
    main = cohort.main if cohort.ranked else None
    for cell in cohort.ranked:
        model = None if cell.predictions.n_terms is None else existing_model(cell.cell.model)
        if model and (auc := cell.estimate("auc")).hi < 0.5:
            yield (
                f"{named(cell)} runs the other way: reversed, its AUC is {percent(1 - auc.value)}%."
                f" {model.reversal()}"
            )
        elif cell is main and runs_the_other_way(cohort, cell):
            yield (
                f"{named(cell)} runs the other way in these patients: the higher it rates one, the"
                " less likely the outcome. Check that the outcome and the predictors are coded as"
                " they were in training."
            )
    if failed := [cell for cell in cohort.cells if not cell.ok]:
        yield f"{named(*failed)} failed, and {'is' if len(failed) == 1 else 'are'} not ranked."
    if blank := [x for x in cohort.cells if x.ok and not x.cell.leaky and isnan(cohort.value(x))]:
        yield f"{subject(blank, 'has', 'have')} no {metric_name(cohort.metric)} to be ranked by."


def cautions(cohort: CohortResult) -> Iterator[Line]:
    if cohort.ranked:
        yield from (Line("Caution", x, warns=True) for x in _absent_classes(cohort))
        yield from (Line("Caution", x, warns=True) for x in _nearly_perfect(cohort))
        yield from (Line("Caution", x) for x in _few_patients(cohort))
    for finding in (x for x in cohort.record.findings if x.level == "caveat"):
        # Every validation has that one.
        yield Line("Caution", finding.message, warns=finding.code != "overlap")


def _absent_classes(cohort: CohortResult) -> Iterator[str]:
    classes, tested = class_names(cohort), np.flatnonzero(cohort.design.truth.totals)
    if absent := in_words([f"'{x}'" for code, x in enumerate(classes) if code not in tested]):
        limit = "say nothing of finding it" if len(classes) == len(tested) + 1 else "omit them"
        if len(tested) == 1:
            limit = "cannot show that the classes are told apart"
        yield f"The tested patients lack {absent}, so these figures {limit}."


def _nearly_perfect(cohort: CohortResult) -> Iterator[str]:
    if any(round(cell.evaluation.value("auc"), 3) >= _NEARLY_PERFECT for cell in cohort.ranked):
        yield (
            f"An AUC of {percent(_NEARLY_PERFECT)}% or more is unusual: check whether the outcome"
            " was worked out from the predictors, or a predictor from the outcome."
        )


def _few_patients(cohort: CohortResult) -> Iterator[str]:
    design = cohort.design
    if cohort.is_validation:
        if cohort.outcome.positive is not None and 0 < design.n_rarer < _ENOUGH_EVENTS:
            kind = "event" if design.n_rarer == design.n_events else "non-event"
            few = counted(design.n_rarer, kind)
            yield f"With {few} this is rough: a validation calls for {_ENOUGH_EVENTS}."
    elif (size := needed_size(cohort.record)) and size.n_patients < size.minimum.needed:
        verb = "calls" if size.n_parameters == 1 else "call"
        yield (
            f"{size.n_patients:,} patients are few: {counted(size.n_parameters, 'parameter')}"
            f" {verb} for {size.minimum.needed:,} patients."
        )
