"""Table 1: the patients' characteristics, by class, and in development beside validation."""

from collections.abc import Iterator
from math import isnan
from typing import NamedTuple

import numpy as np

from medbench.analysis.cohorts import CohortResult
from medbench.core.glossary import Glossary, is_yes_or_no
from medbench.core.privacy import RARE
from medbench.report.blocks import Block, Heading, Interval, Row, Table
from medbench.report.cohort_words import class_names, glossary, grouped_row_noun, row_noun
from medbench.report.document import section
from medbench.report.sections.participants import cohort_differences, described
from medbench.report.wording import ABSENT, counted, natural_order, significant
from medbench.stats.description import Description

_MAX_VARIABLES, _MAX_LEVELS, _MAX_CLASSES = 40, 8, 5
# A value is skewed if its mean is this many standard deviations from its median.
_SKEWED = 0.2
_BANDS = ", in bands"
_SPELLED_OUT = ("IQR, interquartile range", "SD, standard deviation")


class _Column(NamedTuple):
    heading: str
    variables: dict[str, Description]
    # 0 for all the patients, and then each class.
    group: int = 0
    cohort: str = ""


def _by_class(cohort: CohortResult, variables: list[Description], name: str = "") -> list[_Column]:
    classes, by_name = class_names(cohort), {x.name: x for x in variables}
    headings = ("All", *classes) if len(classes) <= _MAX_CLASSES else ("All",)
    return [_Column(heading, by_name, at, name) for at, heading in enumerate(headings)]


@section(12, only="files", once=True)
def table_one(cohort: CohortResult) -> Iterator[Block]:
    if not (people := described(cohort)) or not people.variables:
        return
    if not people.training:
        yield _of_one_cohort(cohort, people.variables, "")
        return
    first, second = ("Development", "Validation") if cohort.is_validation else ("Training", "Test")
    before = _by_class(cohort, people.training, first)
    after = _by_class(cohort, people.variables, second)
    # The classes are those of the cohort that the report is mainly about.
    columns = [before[0], *after] if cohort.record.frozen else [*before, after[0]]
    first, second = first.lower(), second.lower()
    title = f"Characteristics of the {row_noun(cohort)}s in {first} and in {second}."
    yield _table(cohort, columns, cohort_differences(people), f"{second} less {first}", title)


@section(10, "supplement", only="files")
def validation_by_class(cohort: CohortResult) -> Iterator[Block]:
    if (people := described(cohort)) and people.training and not cohort.record.frozen:
        yield Heading("More on the participants")
        yield _of_one_cohort(cohort, people.variables, " kept for testing")


def _of_one_cohort(cohort: CohortResult, variables: list[Description], which: str) -> Table:
    classes, positive = class_names(cohort), cohort.outcome.positive
    differences = {x.name: x.class_difference(positive) for x in variables if len(classes) == 2}
    title = f"Characteristics of the {row_noun(cohort)}s{which}"
    title += ", by outcome." if len(classes) <= _MAX_CLASSES else "."
    return _table(cohort, _by_class(cohort, variables), differences, "between the outcomes", title)


def _table(
    cohort: CohortResult, columns: list[_Column], differences: dict[str, float], of: str, title: str
) -> Table:
    words, wholes = glossary(cohort), [x for x in columns if not x.group]
    variables = _in_order([*max((x.variables for x in wholes), key=len).values()], words)
    has_gaps = any(y.n_missing[0] for x in wholes for y in x.variables.values())
    rows: list[Row] = []
    indented = set[int]()
    for variable in variables[:_MAX_VARIABLES]:
        smd = differences.get(variable.name, np.nan)
        last = [ABSENT if isnan(smd) else f"{smd:z.2f}"] * bool(differences)
        held = [x.variables.get(variable.name) for x in wholes]
        last += [" / ".join(f"{x.n_missing[0]:,}" if x else ABSENT for x in held)] * has_gaps
        (name, codes), *levels = _lines(variable, words)
        figures = ("" if levels else _figure(variable, x, codes) for x in columns)
        rows.append([name, *figures, *last])
        for name, codes in levels:
            indented.add(len(rows))
            rows.append([name, *(_figure(variable, x, codes) for x in columns), *[""] * len(last)])
    sizes = [next(iter(x.variables.values())).n_rows[x.group] for x in columns]
    noun = grouped_row_noun(cohort)
    totals = (counted(int(n), noun) if noun else f"n = {n:,}" for n in sizes)
    header = [f"{x.heading} ({n})" for x, n in zip(columns, totals, strict=True)]
    header += ["SMD"] * bool(differences) + ["Missing, n"] * has_gaps
    shown = " ".join(str(row[0]) for row in rows)
    spelled = [text for text in _SPELLED_OUT if f"({text.partition(',')[0]})" in shown]
    spelled += [f"SMD, standardised mean difference ({of})"] * bool(differences)
    note = f"Each {noun} counts, so a patient may count more than once. " * bool(noun)
    note += "Percentages are of those with a value. " * ("n (%)" in shown and has_gaps)
    note += "; ".join(spelled) + "." * bool(spelled)
    if has_gaps and len(wholes) > 1:
        note += " Missing values are counted in each cohort in turn."
    if when := cohort.by_when:
        note += f" The outcomes are{when}; those censored earlier count only in the total."
    if len(variables) > _MAX_VARIABLES or any(len(x.levels) > _MAX_LEVELS for x in variables):
        note += " cohort.csv has every variable and level."
    above = ["", *(x.cohort for x in columns), *[""] * (len(header) - len(columns))]
    header, spanners = ["Characteristic", *header], above if len(wholes) > 1 else ()
    return Table(header, rows, note, title=title, indented=indented, spanners=spanners)


def _in_order(variables: list[Description], words: Glossary) -> list[Description]:
    """Puts the variables in the glossary's order, with each one's bands after it."""
    columns = words.in_order([*dict.fromkeys(x.name.removesuffix(_BANDS) for x in variables)])
    return sorted(variables, key=lambda x: columns.index(x.name.removesuffix(_BANDS)))


def _is_skewed(variable: Description) -> bool:
    mean, sd, median = variable.figures[0, :3]
    return bool(abs(mean - median) > _SKEWED * sd)


def _lines(variable: Description, words: Glossary) -> list[tuple[str, list[int]]]:
    """A variable's lines, each a name and the levels that it counts. Of two, one is enough."""
    column, levels = variable.name.removesuffix(_BANDS), variable.levels
    name = words.with_unit(column)
    if not levels:
        return [(f"{name}, {'median (IQR)' if _is_skewed(variable) else 'mean (SD)'}", [])]
    if len(levels) == 2 and column == variable.name:
        code = 0 if levels[1] == RARE else 1
        level = words.level(column, levels[code])
        is_plain = is_yes_or_no(levels) and level == levels[code]
        return [(f"{name}, n (%)" if is_plain else f"{name}: {level}, n (%)", [code])]
    codes = sorted(np.argsort(-variable.figures[0], kind="stable")[:_MAX_LEVELS].tolist())
    if column == variable.name:
        codes.sort(key=lambda code: (levels[code] == RARE, natural_order(levels[code])))
    lines = [(f"{name}, n (%)", []), *((words.level(column, levels[x]), [x]) for x in codes)]
    rest = [x for x in range(len(levels)) if x not in codes]
    return [*lines, ("All other levels", rest)] if rest else lines


def _figure(variable: Description, column: _Column, codes: list[int]) -> str | Interval:
    """One cell. `variable` is the row's own description, which sets its form and its digits."""
    own = column.variables.get(variable.name)
    if own is None or own.levels != variable.levels:
        return ABSENT
    figures, n = own.figures[column.group], own.n_observed[column.group]
    if not n or isnan(figures[0]):
        return ABSENT
    if codes:
        count = figures[codes].sum()
        return Interval(f"{count:,.0f}", f"{100 * count / n:.1f}")
    _, sd, median, low, high = variable.figures[0]
    if not _is_skewed(variable):
        # The mean gets three digits, unless that leaves its spread under two.
        scale = np.clip(abs(variable.figures[0, 0]), sd, 10 * sd)
        return Interval(significant(figures[0], scale), significant(figures[1], scale))
    spread, quartiles = high - low or sd, variable.figures[:, 2:]
    scale = np.clip(abs(median), spread, 10 * spread)
    # Quartiles are mostly measured values, whose own decimals are enough.
    for places in (1, 0):
        if np.allclose(quartiles, quartiles.round(places), equal_nan=True):
            scale = max(scale, 10 ** (2 - places))
    texts = [significant(x, scale) for x in figures[2:]]
    return Interval(texts[0], (" to " if figures[3] < 0 else "–").join(texts[1:]))
