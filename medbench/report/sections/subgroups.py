"""The main model in each subgroup and at each site: the verdict's lines, and the table."""

from collections.abc import Iterator
from functools import partial
from math import isnan

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.subgroups import MIN_EVENTS, SITE, Breakdown, Level, breakdowns, subgroups
from medbench.analysis.verdicts import chance_level
from medbench.core.privacy import RARE
from medbench.report.blocks import Block, Heading, Line, Row, Table
from medbench.report.cohort_words import glossary, level_name, model_name, setting
from medbench.report.document import section
from medbench.report.sections.performance import abbreviations, classes_note, measure_title
from medbench.report.wording import (
    counted,
    in_brackets,
    in_prose,
    in_words,
    metric_name,
    natural_order,
    p_text,
    p_value,
    percent,
    shown,
)
from medbench.stats.intervals import LEVEL

# The verdict gives figures for this many variables, and for this many levels of each.
_MAX_VARIABLES, _MAX_LEVELS = 3, 3
# A level with fewer patients is said to be small.
_FEW_PATIENTS = 100
# The table leaves out a variable with more levels than 30, its missing values and its rare ones.
_MAX_IN_TABLE = 32


def subgroup_lines(cohort: CohortResult) -> Iterator[Line]:
    said = [(x, [*_lines(cohort, x)]) for x in subgroups(cohort, cohort.main)]
    said.sort(key=lambda item: not any(line.warns for line in item[1]))
    rest = []
    for at, (part, lines) in enumerate(said):
        if at < _MAX_VARIABLES or any(line.warns for line in lines):
            yield from lines
        else:
            rest.append(glossary(cohort).name(part.variable))
    if rest:
        yield Line("Subgroups", f"The table of subgroups also has {in_words(rest)}.")


def _lines(cohort: CohortResult, part: Breakdown) -> Iterator[Line]:
    cell, measure, variable = cohort.main, cohort.metric, glossary(cohort).name(part.variable)
    name = partial(level_name, cohort, part)

    def listed(levels: list[Level]) -> str:
        return in_words([f"{name(x)} ({counted(x.n_patients, 'patient')})" for x in levels], 3)

    judged = [x for x in part.levels if not isnan(x.estimate(measure).value)]
    figures = in_words([f"{in_prose(measure, x.estimate(measure))} for {name(x)}" for x in judged])
    if len(judged) > _MAX_LEVELS:
        low, *_, high = sorted(judged, key=lambda x: x.estimate(measure).value)
        ends = [f"{percent(x.estimate(measure).value)}% for {name(x)}" for x in (low, high)]
        figures = f"from {' to '.join(ends)}"
    p = part.p_difference(measure)
    test = "" if isnan(p) else f"; {'a' if p < LEVEL else 'no'} clear difference ({p_value(p)})"
    sentences = [f"{metric_name(measure)} {figures}{test}."] if judged else []
    # A share of the commonest class differs between levels, so it is no common bar.
    chance = None if measure == "accuracy" else chance_level(cohort, measure)
    weak = [x for x in judged if chance is not None and not x.estimate(measure).lo > chance]
    if worse := [x for x in weak if chance is not None and x.estimate(measure).hi < chance]:
        sentences.append(f"It is worse than chance for {listed(worse)}.")
    if unclear := [x for x in weak if x not in worse]:
        sentences.append(f"It does not clearly beat chance for {listed(unclear)}.")
    if not weak and p < LEVEL and chance is not None:
        sentences.append("It beats chance in each.")
    if unjudged := [x for x in part.levels if x not in judged]:
        sentences.append(f"There are too few events or non-events to judge {listed(unjudged)}.")
    small = [x for x in judged if x.n_patients < _FEW_PATIENTS]
    if small and len(small) < len(judged) and len(sentences) == 1:
        sentences.append(f"The figure is rough for {listed(small)}.")
    yield Line("Subgroups", f"{variable}: {' '.join(sentences)}", bool(p < LEVEL or weak))
    if cell.has_probabilities and len(judged) > 1:
        off = [
            f"too {how} for {name(x)} {in_brackets('oe_ratio', x.estimate('oe_ratio'))}"
            for x in judged
            if (how := _risks_unlike_the_rest(x, cell, LEVEL / len(judged)))
        ]
        if off:
            yield Line("Subgroups", f"{variable}: the risks are {in_words(off, 3)}.", warns=True)


def _risks_unlike_the_rest(level: Level, cell: CellResult, alpha: float) -> str:
    """Whether a level's risks are "high" or "low", beyond any such fault in the whole cohort."""
    low, high = level.evaluation.limits("oe_ratio", alpha)
    overall = cell.estimate("oe_ratio").value
    return "high" if high < min(1, overall) else "low" if low > max(1, overall) else ""


def shown_breakdowns(cohort: CohortResult) -> list[Breakdown]:
    parts = breakdowns(cohort, cohort.main) if cohort.ranked else []
    if parts and cohort.rows.sites is not None and parts[-1].variable == SITE:
        parts[-1].levels.sort(key=lambda x: (x.name == RARE, natural_order(x.name)))
    return [part for part in parts if len(part.levels) <= _MAX_IN_TABLE]


@section(60, only="files")
def subgroup_table(cohort: CohortResult) -> Iterator[Block]:
    if not (parts := shown_breakdowns(cohort)):
        return
    cell, words = cohort.main, glossary(cohort)
    names = list(dict.fromkeys([cohort.metric, "sensitivity", "specificity"]))
    if cell.has_probabilities and cohort.outcome.positive is not None:
        names.append("oe_ratio")
    rows: list[Row] = []
    indented = set[int]()
    for part in parts:
        p = p_text(part.p_difference(cohort.metric))
        rows.append([words.with_unit(part.variable), *[""] * (len(names) + 2), p])
        for x in part.levels:
            indented.add(len(rows))
            counts = f"{x.n_patients:,}", f"{x.n_events:,}"
            figures = (shown(name, x.estimate(name)) for name in names)
            rows.append([level_name(cohort, part, x), *counts, *figures, ""])
    events = "Events" if cohort.outcome.positive is not None else "Outside the commonest class"
    header = ["Subgroup", "Patients", events, *map(measure_title, names), "p"]
    note = (
        f"Values are estimates (95% confidence interval). {classes_note(cohort, names)}Each p"
        " tests for a difference in"
        f" {metric_name(cohort.metric)} between one variable's levels, unadjusted. A level with"
        f" under {MIN_EVENTS} events or non-events has no estimate.{abbreviations(names)}"
    )
    title = f"Performance of {model_name(cohort, cell)} in each subgroup, {setting(cohort)}."
    yield Heading("Subgroups")
    yield Table(header, rows, note, title=title, indented=indented)
