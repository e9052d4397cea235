"""The section on participants: their flow, whether they are enough, and their case mix."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Ints
from medbench.core.follow_up import FollowUp
from medbench.core.times import COMPETING
from medbench.data.participants import Participants
from medbench.report.blocks import Block, Heading, Paragraph
from medbench.report.cohort_words import (
    class_names,
    glossary,
    grouped_row_noun,
    row_noun,
    time_unit,
)
from medbench.report.document import section
from medbench.report.sample_size import sample_size
from medbench.report.wording import counted, in_words, significant
from medbench.stats.aggregation import representatives

# Cohen's small effect. Cohorts of a few dozen differ by this much through chance alone.
_NOTABLE = 0.2
_MAX_CLASSES = 4
_ANALYSED, _COHORTS = "Analysed", ("Development cohort", "Validation cohort")


def described(cohort: CohortResult) -> Participants | None:
    """Its patients, if the report describes them. A comparison leaves that to cohort.csv."""
    return cohort.record.participants if cohort.is_whole_study else None


def left_out(cohort: CohortResult, people: Participants) -> list[str]:
    unknown = {"without an outcome": int((~cohort.outcome.known).sum())}
    return [f"{n:,} {why}" for why, n in (people.left_out | unknown).items() if n]


def _parts(cohort: CohortResult) -> dict[str, Ints]:
    """The analysed rows, by what they served for."""
    known, tested = np.flatnonzero(cohort.outcome.known), np.unique(cohort.tested_rows)
    if not cohort.is_external or cohort.record.evaluation_only:
        return {_COHORTS[1] if cohort.record.frozen else _ANALYSED: known}
    names = _COHORTS if cohort.internal else ("Training set", "Test set")
    return dict(zip(names, (np.setdiff1d(known, tested), tested), strict=True))


def _size(cohort: CohortResult, rows: Ints) -> str:
    size, groups = counted(len(rows), row_noun(cohort)), cohort.rows.group_codes
    if groups is None:
        return size
    patients = cohort.merged_patients if cohort.record.aggregate else groups
    return f"{size} from {counted(len(np.unique(patients[rows])), 'patient')}"


def _counted_rows(cohort: CohortResult, rows: Ints) -> tuple[Ints, str]:
    """The rows whose outcomes the analysis counts, and what each is, where that needs saying."""
    if not cohort.record.aggregate:
        return rows, grouped_row_noun(cohort)
    outcome, patients = cohort.outcome, cohort.merged_patients[rows]
    return rows[representatives(outcome.y[rows], outcome.positive, patients)], "patient"


@section(10, only="files", once=True)
def flow(cohort: CohortResult) -> Iterator[Block]:
    if (people := described(cohort)) is None:
        return
    outcome, reasons = cohort.outcome, in_words(left_out(cohort, people), 9)
    read = counted(people.n_read, row_noun(cohort))
    kept = f"Of {read}, {outcome.known.sum():,} were analysed, leaving out {reasons}."
    sentences = [kept if reasons else f"All {read} were analysed."]
    for name, rows in (parts := _parts(cohort)).items():
        ending, (units, noun) = ".", _counted_rows(cohort, rows)
        if isinstance(outcome, FollowUp):
            ending = _follow_up(outcome.take(units)) + f" These counts are of {noun}s." * bool(noun)
        elif outcome.positive is not None:
            events = int(outcome.class_counts(units)[outcome.positive])
            count = f"an event in {counted(events, noun)}" if noun else counted(events, "event")
            ending = f", with {count} ({events / len(units):.1%})."
        who = "cohort" if name == _ANALYSED else name.lower()
        if len(parts) == 1 and not reasons:
            sentences = [f"All {_size(cohort, rows)} were analysed{ending}"]
        else:
            sentences.append(f"The {who} had {_size(cohort, rows)}{ending}")
    if cohort.record.aggregate and outcome.positive is not None:
        sentences.append("A patient is positive if any of their rows is.")
    yield Heading("Participants")
    yield Paragraph(" ".join([*sentences, *_case_mix(cohort, people)]))


def flow_ends(cohort: CohortResult) -> list[list[str]]:
    """The lines of each analysed part's box in the flow diagram."""
    parts = _parts(cohort).items()
    return [[name, _size(cohort, rows), *_outcomes(cohort, rows)] for name, rows in parts]


def _follow_up(outcome: FollowUp) -> str:
    """Ends a sentence that gave the number of patients."""
    times = outcome.times
    counts = [counted(int(times.has_event.sum()), "event")]
    if n_competing := int(((times.status == COMPETING) & (times.time <= times.horizon)).sum()):
        counts.append(counted(n_competing, "competing event"))
    median = times.median_follow_up()
    length = significant(median, median) + time_unit(outcome)
    return (
        f", with {in_words(counts)} {outcome.by_when}; {times.is_lost.sum():,} were censored"
        f" earlier. The median follow-up was {'not reached' if isnan(median) else length}"
        " (reverse Kaplan-Meier)."
    )


def _outcomes(cohort: CohortResult, rows: Ints) -> list[str]:
    names, outcome = class_names(cohort), cohort.outcome
    if len(names) > _MAX_CLASSES:
        return [f"{len(names)} classes"]
    rows, noun = _counted_rows(cohort, rows)
    counts = np.bincount(outcome.strata[rows], minlength=len(names) + 1).tolist()
    names += (f"Censored{cohort.by_when}",) * bool(counts[-1])
    sizes = (counted(count, noun) if noun else f"{count:,}" for count in counts)
    return [f"{name} ({size})" for name, size in zip(names, sizes, strict=False)]


def cohort_differences(people: Participants) -> dict[str, float]:
    """Each variable's standardised difference: the tested patients less the training ones."""
    later = {x.name: x for x in people.variables}
    return {x.name: x.difference(0, later[x.name], 0) for x in people.training or ()}


def _case_mix(cohort: CohortResult, people: Participants) -> Iterator[str]:
    """How a validation cohort differs from the patients whom the model was developed on."""
    if not cohort.is_validation or not people.training:
        return
    positive = cohort.outcome.positive
    if cohort.record.frozen and positive is not None and cohort.outcome.times is None:
        sizes = people.training[0].n_rows
        of = f" of the {noun}s" if (noun := grouped_row_noun(cohort)) else ""
        yield f"In development, {sizes[1 + positive] / sizes[0]:.1%}{of} had an event."
    notable = [x for x in cohort_differences(people).items() if abs(x[1]) >= _NOTABLE]
    notable.sort(key=lambda item: -abs(item[1]))
    if listed := in_words([f"{glossary(cohort).name(x)} ({smd:.2f})" for x, smd in notable], 8):
        yield f"By standardised difference, the cohorts differ on {listed}."
    elif people.predictors:
        yield f"No predictor's standardised difference from development is {_NOTABLE} or more."


@section(13, only="files")
def enough_patients(cohort: CohortResult) -> Iterator[Block]:
    if described(cohort) and cohort.internal is None and (text := sample_size(cohort.record)):
        yield Paragraph(text)
