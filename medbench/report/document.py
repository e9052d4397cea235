"""The registry of sections, and the one document that every format shows."""

import pkgutil
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import groupby
from typing import Any, Literal, NamedTuple, TypeVar

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.report import sections
from medbench.report.blocks import Block, Figure, Heading, Picture, Table

F = TypeVar("F", bound=Callable[[Any], Iterable[Block | Figure]])
# In the document's order. Sections of "cohort" and "supplement" take each CohortResult in turn,
# and the others take the Analysis.
Part = Literal["opening", "cohort", "closing", "supplement", "end"]
Use = Literal["terminal", "files", "report"]


class Section(NamedTuple):
    order: int
    part: Part
    only: Use | None
    # Of a dataset's cohorts it takes only the last, which holds the first as `internal`.
    once: bool
    make: Callable[[Any], Iterable[Block | Figure]]


SECTIONS: list[Section] = []


def section(
    order: int, part: Part = "cohort", only: Use | None = None, *, once: bool = False
) -> Callable[[F], F]:
    """Registers a function of sections/. One that draws is `only` for a run with a "report"."""

    def register(make: F) -> F:
        SECTIONS.append(Section(order, part, only, once, make))
        return make

    return register


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)
    # The figures' files, by their paths in the results folder.
    files: dict[str, bytes] = field(default_factory=dict)
    # What comes before each table's and figure's number: "S" in the supplement.
    series: str = ""
    _counts: Counter[str] = field(default_factory=Counter)
    _heading: Heading | None = None

    def add(self, items: Iterable[Block | Figure], prefix: str = "") -> None:
        """Numbers tables and figures, and drops a heading that repeats the one before it."""
        for item in items:
            if isinstance(item, Figure):
                self._draw(item, f"figures/{prefix}{item.name}")
            elif isinstance(item, Table) and item.title:
                title = item.title.removesuffix(".") + "."
                self.blocks.append(replace(item, title=title, number=self._next("Table")))
            elif item != self._heading:
                self.blocks.append(item)
                self._heading = item if isinstance(item, Heading) else self._heading

    def _next(self, kind: str) -> str:
        self._counts[name := f"{kind} {self.series}"] += 1
        return f"{name}{self._counts[name]}"

    def _draw(self, item: Figure, path: str) -> None:
        from medbench.report.figures.style import PRINT_DPI, rendered

        self.files |= {f"{path}.{x}": rendered(item.figure, x, PRINT_DPI) for x in ("png", "pdf")}
        if not item.shows_rows:
            inches, png = item.figure.get_figwidth(), self.files[f"{path}.png"]
            alt, number = item.alt or item.caption, self._next("Figure")
            self.blocks.append(Picture(path, item.caption, inches, png, alt, number))


def compose(analysis: Analysis, *uses: Use) -> Document:
    """Builds the document. A dataset's development and validation share their headings."""
    for module in pkgutil.iter_modules(sections.__path__):
        import_module(f"{sections.__name__}.{module.name}")
    if "report" in uses:
        import_module("medbench.report.plots")
    wanted = sorted((x for x in SECTIONS if x.only in (None, *uses)), key=lambda x: x.order)
    document, stems = Document(), _file_stems(analysis.cohorts)
    studies = [(x, list(y)) for x, y in groupby(analysis.cohorts, lambda x: x.record.dataset)]

    def add(part: Part) -> None:
        for make in (x.make for x in wanted if x.part == part):
            document.add(make(analysis))

    def add_each(part: Part, level: int) -> None:
        """Adds each dataset's sections, under a heading of this level if there are several."""
        for title, cohorts in studies:
            made = [(y, [*x.make(y)]) for x in wanted if x.part == part for y in cohorts[-x.once :]]
            if len(studies) > 1 and any(items for _, items in made):
                document.add([Heading(title, level)])
            for cohort, items in made:
                document.add(_at_level(items, level + (len(studies) > 1)), f"{stems[cohort]}-")

    add("opening")
    add_each("cohort", 2)
    add("closing")
    if "files" in uses:
        document.add([Heading("Supplement", 2)])
        document.series = "S"
        add_each("supplement", 3)
    add("end")
    return document


def _at_level(items: list[Block | Figure], level: int) -> list[Block | Figure]:
    return [replace(x, level=level) if isinstance(x, Heading) else x for x in items]


def _file_stems(cohorts: list[CohortResult]) -> dict[CohortResult, str]:
    stems: dict[CohortResult, str] = {}
    for number, cohort in enumerate(cohorts, start=1):
        stem = re.sub(r"\W+", "_", cohort.name).strip("_").lower()[:40]
        while not stem or stem in stems.values():
            stem += str(number)
        stems[cohort] = stem
    return stems
