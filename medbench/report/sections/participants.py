"""The section on participants: their flow, whether they are enough, and their case mix."""

from collections.abc import Iterator

import numpy as np

from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Ints
from medbench.core.follow_up import FollowUp
from medbench.report.blocks import Block, Figure, Heading, Paragraph
from medbench.report.cohort_words import class_names, glossary, is_validation, row_noun
from medbench.report.document import section
from medbench.report.sample_size import sample_size
from medbench.report.sections.follow_up import follow_up_text
from medbench.report.wording import counted, in_words

# Cohen's small effect. Cohorts of a few dozen differ by this much through chance alone.
_NOTABLE = 0.2
_MAX_CLASSES = 4
_ANALYSED, _COHORTS = "Analysed", ("Development cohort", "Validation cohort")


def is_described(cohort: CohortResult) -> bool:
    """Whether the report describes its patients. A comparison leaves that to cohort.csv."""
    return cohort.record.participants is not None and cohort.is_whole_study


def _left_out(cohort: CohortResult) -> list[str]:
    assert cohort.record.participants is not None
    unknown = {"without an outcome": int((~cohort.outcome.known).sum())}
    return [
        f"{n:,} {why}" for why, n in (cohort.record.participants.left_out | unknown).items() if n
    ]


def _parts(cohort: CohortResult) -> dict[str, Ints]:
    """The analysed rows, by what they served for."""
    known, tested = np.flatnonzero(cohort.outcome.known), np.unique(cohort.tested_rows)
    if not cohort.is_external or cohort.record.evaluation_only:
        return {_COHORTS[1] if cohort.record.frozen else _ANALYSED: known}
    names = _COHORTS if cohort.internal else ("Training set", "Test set")
    return dict(zip(names, (np.setdiff1d(known, tested), tested), strict=True))


def _size(cohort: CohortResult, rows: Ints) -> str:
    size, groups = counted(len(rows), row_noun(cohort)), cohort.rows.group_codes
    return (
        size
        if groups is None
        else f"{size} from {counted(len(np.unique(groups[rows])), 'patient')}"
    )


@section(10, only="files", once=True)
def flow(cohort: CohortResult) -> Iterator[Block]:
    if not is_described(cohort) or (people := cohort.record.participants) is None:
        return
    outcome, reasons = cohort.outcome, in_words(_left_out(cohort), 9)
    read = counted(people.n_read, row_noun(cohort))
    kept = f"Of {read}, {outcome.known.sum():,} were analysed, leaving out {reasons}."
    sentences = [kept if reasons else f"All {read} were analysed."]
    for name, rows in (parts := _parts(cohort)).items():
        ending = "."
        if isinstance(outcome, FollowUp):
            ending = follow_up_text(outcome.take(rows))
        elif outcome.positive is not None:
            events = int(outcome.class_counts(rows)[outcome.positive])
            ending = f", with {counted(events, 'event')} ({events / len(rows):.1%})."
        who = "cohort" if name == _ANALYSED else name.lower()
        if len(parts) == 1 and not reasons:
            sentences = [f"All {_size(cohort, rows)} were analysed{ending}"]
        else:
            sentences.append(f"The {who} had {_size(cohort, rows)}{ending}")
    if cohort.record.aggregate and outcome.positive is not None:
        count = cohort.design.n_events
        sentences.append(
            f"A patient is positive if any of their rows is, as {count:,} of those tested are."
        )
    yield Heading("Participants")
    yield Paragraph(" ".join([*sentences, *_case_mix(cohort)]))


@section(11, only="report", once=True)
def flow_diagram(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.flow import flow_figure

    if is_described(cohort) and (people := cohort.record.participants) is not None:
        ends = [
            [name, _size(cohort, rows), *_outcomes(cohort, rows)]
            for name, rows in _parts(cohort).items()
        ]
        start = f"{counted(people.n_read, row_noun(cohort))} in the data"
        yield flow_figure(start, _left_out(cohort), ends)


def _outcomes(cohort: CohortResult, rows: Ints) -> list[str]:
    names, outcome = class_names(cohort), cohort.outcome
    if len(names) > _MAX_CLASSES:
        return [f"{len(names)} classes"]
    counts = np.bincount(outcome.strata[rows], minlength=len(names) + 1)
    names += (f"Censored{cohort.by_when}",) * bool(counts[-1])
    return [f"{name} ({count:,})" for name, count in zip(names, counts, strict=False)]


def _case_mix(cohort: CohortResult) -> Iterator[str]:
    """How a validation cohort differs from the patients whom the model was developed on."""
    people = cohort.record.participants
    if not is_validation(cohort) or people is None or not people.training:
        return
    positive, by_name = cohort.outcome.positive, {x.name: x for x in people.variables}
    if cohort.record.frozen and positive is not None and cohort.outcome.times is None:
        sizes = people.training[0].n_rows
        yield f"In development, {sizes[1 + positive] / sizes[0]:.1%} had an event."
    differences = {x.name: x.difference(0, by_name[x.name], 0) for x in people.training}
    notable = sorted(
        (name for name, smd in differences.items() if abs(smd) >= _NOTABLE),
        key=lambda name: -abs(differences[name]),
    )
    if listed := in_words(
        [f"{glossary(cohort).name(x)} ({differences[x]:.2f})" for x in notable], 8
    ):
        yield f"By standardised difference, the cohorts differ on {listed}."
    elif people.predictors:
        yield f"No predictor's standardised difference from development is {_NOTABLE} or more."


@section(13, only="files")
def enough_patients(cohort: CohortResult) -> Iterator[Block]:
    if is_described(cohort) and cohort.internal is None and (text := sample_size(cohort.record)):
        yield Paragraph(text)
