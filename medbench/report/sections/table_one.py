"""The section on participants: their flow, Table 1, and whether they are enough."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from medbench.analysis.cohorts import CohortResult
from medbench.core.follow_up import FollowUp
from medbench.core.privacy import RARE
from medbench.core.times import EVENT
from medbench.records.run import Cohort
from medbench.report.blocks import Block, Heading, Paragraph, Table
from medbench.report.document import section
from medbench.report.sections.follow_up import follow_up_text
from medbench.report.wording import ABSENT, counted, in_words, significant
from medbench.stats import sample_size as riley
from medbench.stats.description import Description

_MAX_VARIABLES, _MAX_LEVELS, _MAX_CLASSES = 40, 8, 5


@section(35, only="files")
def participants(cohort: CohortResult) -> Iterator[Block]:
    """The flow and Table 1. A comparison on several datasets leaves them to cohort.csv."""
    if (people := cohort.record.participants) is None or not cohort.is_whole_study:
        return
    yield Heading("Participants")
    yield Paragraph(flow(cohort))
    if variables := people.variables[:_MAX_VARIABLES]:
        yield _table_one(cohort, variables, people.training)
    if cohort.internal is None and (text := sample_size(cohort.record)):
        yield Paragraph(text)


def flow(cohort: CohortResult) -> str:
    people, rows, design = cohort.record.participants, cohort.rows, cohort.design
    assert people is not None
    left_out = people.left_out | {"unlabelled": int((~rows.outcome.known).sum())}
    reasons = in_words([f"{count:,} {why}" for why, count in left_out.items() if count], 9)
    labelled = np.flatnonzero(rows.outcome.known)
    text = f"Of {counted(people.n_read, 'row')} read, "
    text += (
        f"{len(labelled):,} were analysed, leaving out {reasons}."
        if reasons
        else "all were analysed."
    )
    tested = np.unique(cohort.tested_rows)
    size = counted(len(tested), "row")
    if rows.groups is not None:
        size += f" from {counted(len(np.unique(rows.groups[tested])), 'patient')}"
    text += f" {'This test set has' if cohort.is_external else 'The splits test'} {size}"
    if isinstance(outcome := rows.outcome, FollowUp):
        text += follow_up_text(outcome.take(tested))
    elif rows.outcome.positive is None:
        text += "."
    else:
        events = int(rows.outcome.class_counts(tested)[rows.outcome.positive])
        text += f", with {counted(events, 'event')} ({events / len(tested):.1%})."
    if cohort.record.aggregate and rows.outcome.positive is not None:
        text += f" A patient is positive if any of their rows is, as {design.n_events:,} are."
    return text


def _table_one(
    cohort: CohortResult, variables: list[Description], training: list[Description] | None
) -> Table:
    classes, positive = cohort.outcome.classes, cohort.outcome.positive
    groups = range(len(classes) + 1 if len(classes) <= _MAX_CLASSES else 1)
    sizes = variables[0].n_rows
    header = ["Variable", *(f"{('All', *classes)[x]} (n = {sizes[x]:,})" for x in groups)]
    caption = "Table 1. Mean (SD), or rows (% of those with a value)."
    if isinstance(outcome := cohort.outcome, FollowUp):
        caption += f" The classes are {outcome.by_when}; those censored earlier count only in All."
    before = {x.name: x for x in training or ()}
    if before:
        n_trained = next(x.n_rows[0] for x in before.values())
        header += [f"Training (n = {n_trained:,})", "SMD"]
        caption += " SMD is the standardised difference of these rows from the training rows."
    elif len(classes) == 2:
        header.append("SMD")
        caption += " SMD is the standardised difference between the classes."
    rows, has_smd = [], bool(before) or len(classes) == 2
    for variable in variables:
        columns, smd = [(variable, group) for group in groups], np.nan
        if (other := before.get(variable.name)) is not None and other.levels == variable.levels:
            columns.append((other, 0))
            smd = other.difference(0, variable, 0)
        elif len(classes) == 2 and not before:
            smd = variable.class_difference(positive)
        last = [f"{variable.n_missing[0]:,}"]
        if has_smd:
            last.insert(0, ABSENT if isnan(smd) else f"{smd:z.2f}")
        for name, level in _lines(variable):
            figures = [_figure(x, group, level) for x, group in columns]
            if before and len(columns) == len(groups):
                figures.append(ABSENT)
            rows.append([name, *figures, *last])
            # The SMD and the gaps are the whole variable's, so only its first line has them.
            last = [""] * len(last)
    if len(variables) == _MAX_VARIABLES or any(len(x.levels) > _MAX_LEVELS for x in variables):
        caption += " cohort.csv has every variable and level."
    return Table([*header, "Missing"], rows, caption)


def _lines(variable: Description) -> list[tuple[str, int | None]]:
    """A variable's lines in Table 1, each a name and a level. Of two levels, one is enough."""
    if not variable.levels:
        return [(variable.name, None)]
    shown = np.sort(np.argsort(-variable.figures[0], kind="stable")[:_MAX_LEVELS]).tolist()
    if len(shown) == 2:
        shown = shown[:1] if variable.levels[1] == RARE else shown[1:]
    return [(f"{variable.name}: {variable.levels[x]}", x) for x in shown]


def _figure(variable: Description, group: int, level: int | None) -> str:
    figures, n = variable.figures[group], variable.n_observed[group]
    if not n or isnan(figures[0]):
        return ABSENT
    if level is not None:
        return f"{figures[level]:,.0f} ({100 * figures[level] / n:.1f})"
    # The whole cohort's SD sets the digits, so that a row has the same number throughout.
    (mean, sd), scale = figures[:2], variable.figures[0, 1]
    return f"{significant(mean, scale)} ({significant(sd, scale)})"


def sample_size(cohort: Cohort) -> str:
    """The sample size by Riley's criteria, if there are two classes and few enough predictors."""
    people, rows = cohort.participants, cohort.rows
    if not people or not rows or cohort.evaluation_only:
        return ""
    counts = np.array(people.class_counts)
    if not people.n_parameters or len(rows.outcome.classes) != 2 or not counts.all():
        return ""
    prevalence = counts[rows.outcome.positive or 0] / counts.sum()
    size = riley.minimum_size(people.n_parameters, prevalence, people.expected_r2)
    assumed = f"a prevalence of {prevalence:.1%}"
    if (times := rows.outcome.times) is not None:
        times = times.take(np.unique(np.concatenate([x.test for x in cohort.splits])))
        n_events, total = np.count_nonzero(times.status == EVENT), times.time.sum()
        size = riley.minimum_size_with_follow_up(
            people.n_parameters,
            max(n_events, 1) / total,
            total / len(times.time),
            times.horizon,
            people.expected_r2,
        )
        assumed = f"that {n_events / len(times.time):.1%} have the event during follow-up,"
    n_patients = cohort.data.n_patients if cohort.data else counts.sum()
    basis = (
        "as stated"
        if people.expected_r2
        else f"{riley.USUAL_SHARE:.0%} of its maximum, for want of `expected_r2`"
    )
    return (
        f"Sample size: a regression with {counted(people.n_parameters, 'parameter')} needs at least"
        f" {size.needed:,} patients by the criteria of Riley et al. (2019, 2020), and"
        f" {'there are' if n_patients >= size.needed else 'there are only'} {n_patients:,}. That"
        f" assumes {assumed} and a Cox-Snell R² of {size.r_squared:.3f}"
        f" ({basis}), and asks for shrinkage of {riley.SHRINKAGE} ({size.for_shrinkage:,}),"
        f" optimism in R² of {riley.OPTIMISM} ({size.for_optimism:,}) and the overall risk within"
        f" {riley.MARGIN} ({size.for_overall_risk:,}). A more flexible model needs more."
    )
