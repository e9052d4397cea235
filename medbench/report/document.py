"""The registry of sections, and the one document that every format shows."""

import pkgutil
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, NamedTuple, TypeVar

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.report import sections
from medbench.report.blocks import Block, Figure, Heading, Picture

F = TypeVar("F", bound=Callable[[Any], Iterable[Block | Figure]])


class Section(NamedTuple):
    order: int
    # `cohort` sections take each CohortResult in turn. The others take the Analysis.
    part: Literal["opening", "cohort", "closing"]
    only: Literal["terminal", "files", "report"] | None
    make: Callable[[Any], Iterable[Block | Figure]]


SECTIONS: list[Section] = []


def section(
    order: int,
    part: Literal["opening", "cohort", "closing"] = "cohort",
    only: Literal["terminal", "files", "report"] | None = None,
) -> Callable[[F], F]:
    """Registers a function of sections/. One that draws is `only` for a run with a "report"."""

    def register(make: F) -> F:
        SECTIONS.append(Section(order, part, only, make))
        return make

    return register


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)
    # The figures' files, by their paths in the results folder.
    files: dict[str, bytes] = field(default_factory=dict)

    def add(self, items: Iterable[Block | Figure], prefix: str = "") -> None:
        for item in items:
            if not isinstance(item, Figure):
                self.blocks.append(item)
                continue
            from medbench.report.figures.style import rendered

            path = f"figures/{prefix}{item.name}"
            self.files |= {f"{path}.{x}": rendered(item.figure, x) for x in ("png", "pdf")}
            if not item.shows_rows:
                inches = item.figure.get_figwidth()
                self.blocks.append(Picture(path, item.caption, inches, self.files[f"{path}.png"]))


def compose(analysis: Analysis, *uses: Literal["terminal", "files", "report"]) -> Document:
    for module in pkgutil.iter_modules(sections.__path__):
        import_module(f"{sections.__name__}.{module.name}")
    wanted = sorted((x for x in SECTIONS if x.only in (None, *uses)), key=lambda x: x.order)
    document, stems = Document(), set[str]()

    def add(part: str, subject: Analysis | CohortResult, prefix: str = "") -> None:
        for make in (x.make for x in wanted if x.part == part):
            document.add(make(subject), prefix)

    add("opening", analysis)
    for number, cohort in enumerate(analysis.cohorts, start=1):
        stem = re.sub(r"\W+", "_", cohort.name).strip("_").lower()[:40]
        while not stem or stem in stems:
            stem += str(number)
        stems.add(stem)
        document.blocks.append(Heading(cohort.name, 2))
        add("cohort", cohort, f"{stem}-")
    add("closing", analysis)
    return document
