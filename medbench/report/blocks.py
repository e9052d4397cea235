"""The blocks that a section yields. They hold plain text, which each renderer escapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import matplotlib.figure


class Interval(NamedTuple):
    """A table's cell: a value, and its interval as text."""

    value: str
    limits: str

    def __str__(self) -> str:
        return f"{self.value} ({self.limits})" if self.limits else self.value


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


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Interval]]
    caption: str = ""
    # The first row is the leader.
    lead: bool = False
    # The first few columns hold words, and the rest numbers.
    text_columns: int = 1
    # For the terminal, which then also cuts a long table short.
    short_header: Sequence[str] = ()


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    figure: "matplotlib.figure.Figure"
    # It shows single rows, so it gets a file but stays out of the report, which may be shared.
    shows_rows: bool = False


@dataclass(frozen=True)
class Picture:
    """A figure once it has been drawn. Its files are `path` with .png and .pdf."""

    path: str
    caption: str
    inches: float
    png: bytes


Block = Heading | Paragraph | Bullets | Table | Picture
