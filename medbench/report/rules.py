"""Hyperboxes as rules: rules.csv has them all, and rules.md each class's main ones."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.models.hyperbox.explanation import BoxRules
from medbench.report.blocks import Table
from medbench.report.renderers.markdown import markdown_text, render_markdown
from medbench.report.result_tables import cell_keys
from medbench.report.sheet import Sheet, SheetRows
from medbench.report.wording import counted, percent

_MAX_SHOWN_FOR_A_CLASS = 10
_HEADER = ("Rule", "If", "In levels", "Then", "Training support", "Training precision (%)")
_PREAMBLE = """\
# Rules

Each rule is a hyperbox of one fit on all rows, widened to whole levels of each column.

**Support and precision are training figures.** Support counts the labelled rows that meet a rule,
and precision is the share of those that have its class. They flatter the rules, and `summary.md`
has the tested figures of the model, which goes by the nearest box. A row may meet several rules,
or none.

A rule with little support describes single patients: share this file and `rules.csv` only as you
would share the data."""


class Rule(NamedTuple):
    then: str
    in_units: str
    in_levels: str
    train_support: int
    train_precision: float
    train_unlabelled: int
    boxes: int
    # The corners of its boxes, before they were widened to whole levels.
    box_extent: str


def rule_files(analysis: Analysis) -> dict[str, bytes]:
    rows: list[SheetRows] = []
    sections = [_PREAMBLE]
    for cohort in analysis.cohorts:
        for cell in cohort.cells:
            if rules := rules_of(cohort, cell):
                keys = cell_keys(cohort, cell)
                rows += [keys | {"rule": n} | x._asdict() for n, x in enumerate(rules, start=1)]
                sections += _section(cohort, cell, rules)
    if not rows:
        return {}
    markdown = "\n\n".join(sections) + "\n"
    return {"rules.csv": Sheet(rows).csv(), "rules.md": markdown.encode()}


def rules_of(cohort: CohortResult, cell: CellResult) -> list[Rule]:
    if not cell.explained(BoxRules):
        return []
    (fitted,) = cell.explained(BoxRules)
    return box_rules(fitted, cohort.explained_classes(cell))


def box_rules(fitted: BoxRules, classes: list[str]) -> list[Rule]:
    """The rules by class, and then by how many more training rows each gets right than chance."""
    names = fitted.names.tolist()
    columns = list(map(_Column, names, fitted.indicators, fitted.cuts))
    rules = []
    gain = fitted.correct - fitted.support * fitted.class_shares[fitted.labels]
    for at in np.lexsort((-fitted.unlabelled, -gain, fitted.labels)):
        first, last, low, high = (
            x[at].tolist() for x in (fitted.first, fitted.last, fitted.low, fitted.high)
        )
        conditions = _conditions(list(zip(columns, first, last, strict=True)))
        support, corners = int(fitted.support[at]), zip(names, low, high, strict=True)
        rules.append(
            Rule(
                then=classes[fitted.labels[at]],
                in_units=" and ".join(x.in_units(a, b) for x, a, b in conditions) or "always",
                in_levels=" and ".join(x.in_levels(a, b) for x, a, b in conditions) or "always",
                train_support=support,
                train_precision=fitted.correct[at] / support if support else np.nan,
                train_unlabelled=int(fitted.unlabelled[at]),
                boxes=int(fitted.boxes[at]),
                box_extent="; ".join(f"{x} {v:.7g} to {w:.7g}" for x, v, w in corners),
            )
        )
    return rules


def main_rules(rules: list[Rule], most: int) -> Iterator[tuple[int, Rule]]:
    """The first few rules of each class, with their numbers."""
    for _, of_class in groupby(enumerate(rules, start=1), key=lambda item: item[1].then):
        yield from islice(of_class, most)


class _Column(NamedTuple):
    # An indicator's name is "category=level".
    name: str
    is_indicator: bool
    cuts: list[float]

    @property
    def category(self) -> str | None:
        return self.name.partition("=")[0] if self.is_indicator else None

    def in_levels(self, first: int, last: int) -> str:
        if self.is_indicator:
            return self.name.replace("=", " is " if first > 1 else " is not ", 1)
        return f"{self.name} is {first}-{last}" if last > first else f"{self.name} is {first}"

    def in_units(self, first: int, last: int) -> str:
        if self.is_indicator:
            return self.in_levels(first, last)
        if last > len(self.cuts):
            return f"{self.name} ≥ {self.cuts[first - 2]:.12g}"
        below = f"{self.name} < {self.cuts[last - 1]:.12g}"
        return below if first == 1 else f"{self.cuts[first - 2]:.12g} ≤ {below}"


def _conditions(ranges: list[tuple[_Column, int, int]]) -> list[tuple[_Column, int, int]]:
    """A rule's conditions, less those that every row meets, and "is not b" after "is a"."""
    stated = {column.category for column, first, _ in ranges if first > 1} - {None}
    return [
        (column, first, last)
        for column, first, last in ranges
        if first > 1 or (last <= len(column.cuts) and column.category not in stated)
    ]


def _section(cohort: CohortResult, cell: CellResult, rules: list[Rule]) -> Iterator[str]:
    (fitted,) = cell.explained(BoxRules)
    shown = [
        (str(n), x.in_units, x.in_levels, x.then, str(x.train_support), percent(x.train_precision))
        for n, x in main_rules(rules, _MAX_SHOWN_FOR_A_CLASS)
    ]
    sentences = [f"{counted(len(rules), 'rule')} in {len(fitted.cuts[0]) + 1} levels."]
    if len(shown) < len(rules):
        sentences.append("These are each class's main ones; `rules.csv` has all.")
    if left_out := fitted.columns_left_out:
        sentences.append(
            f"They use the {len(fitted.names)} columns that best part the classes, and leave out"
            f" the model's other {left_out:,}."
        )
    yield f"## {markdown_text(cohort.name)}: {markdown_text(cell.label)}"
    yield " ".join(sentences)
    yield render_markdown([Table(_HEADER, shown)]).rstrip()
