"""The blocks that a section yields. They hold plain text, which each renderer escapes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import matplotlib.figure


class Interval(NamedTuple):
    """A table's cell: a value, and its interval as text."""

    value: str
    limits: str
    is_best: bool = False

    def __str__(self) -> str:
        return f"{self.value} ({self.limits})" if self.limits else self.value


Row = list[str | Interval]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 3


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["plain", "quiet", "verdict", "warning", "error"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Paragraph]


class Line(NamedTuple):
    """One line of a verdict: a label, and one or two short sentences."""

    label: str
    text: str
    # It tells of a failure or a doubt, which even the briefest account must keep.
    warns: bool = False


@dataclass(frozen=True)
class Verdict:
    lines: Sequence[Line]
    title: str = ""

    def groups(self) -> list[tuple[str, list[Line]]]:
        """Each label once, with its lines."""
        return [(label, list(run)) for label, run in groupby(self.lines, lambda x: x.label)]


@dataclass(frozen=True)
class Contents:
    """Links to the document's main headings, which the renderer finds."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Interval]]
    # The note below it.
    caption: str = ""
    # The first row is the leader.
    lead: bool = False
    # The first few columns hold words, and the rest numbers.
    text_columns: int = 1
    # For the terminal, which then also cuts a long table short.
    short_header: Sequence[str] = ()
    # It stands above the table, after the number that the document gives it.
    title: str = ""
    number: str = ""
    # The positions of the rows that belong under the one before, such as a category's levels.
    indented: Collection[int] = ()
    # For each column, a heading above its own. Neighbours with the same one share it.
    spanners: Sequence[str] = ()

    def spans(self) -> list[tuple[str, int]]:
        """Each spanner, with its number of columns."""
        return [(name, len(list(run))) for name, run in groupby(self.spanners)]

    def flat_header(self) -> list[str]:
        """The header with its spanners written in, for a format that has no merged cells."""
        pairs = zip_longest(self.spanners, self.header)
        return [f"{above}: {name}" if above else name for above, name in pairs]


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    figure: "matplotlib.figure.Figure"
    # It shows single rows, so it gets a file but stays out of the report, which may be shared.
    shows_rows: bool = False
    # What it shows, for a reader who cannot see it. The caption serves where this is empty.
    alt: str = ""


@dataclass(frozen=True)
class Picture:
    """A figure once it has been drawn. Its files are `path` with .png and .pdf."""

    path: str
    caption: str
    inches: float
    png: bytes
    alt: str
    number: str = ""


Block = Heading | Paragraph | Bullets | Verdict | Contents | Table | Picture


def numbered(number: str, text: str) -> str:
    return f"{number}. {text}" if number else text


def main_headings(blocks: Sequence[Block]) -> dict[int, str]:
    """The headings that the contents list, by their positions among the blocks."""
    return {at: x.text for at, x in enumerate(blocks) if isinstance(x, Heading) and x.level == 2}
