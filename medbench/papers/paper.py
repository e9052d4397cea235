"""A paper's declaration: its items, its claims, and its summary for the first page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from matplotlib.figure import Figure

from medbench.papers.claim_tests import ClaimResult
from medbench.papers.lab import Lab, Quick
from medbench.papers.reproduced_values import Value


class PaperTable(NamedTuple):
    caption: str
    values: list[Value]


class PaperFigure(NamedTuple):
    """A figure, and any values for a table. The caption says so if the data are a stand-in."""

    caption: str
    figure: Figure
    values: list[Value] = []  # noqa: RUF012


@dataclass(frozen=True)
class Headline:
    claim: str
    printed: str
    ours: str
    result: str


@dataclass(frozen=True)
class MainTable:
    caption: str
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Summary:
    table: MainTable
    headline: Headline | None = None


@dataclass(frozen=True, kw_only=True)
class Paper:
    key: str
    citation: str
    # By file name, as in the paper: "table2", "figure3".
    items: dict[str, Callable[[Lab], PaperTable | PaperFigure]]
    # The summary is made from this item's values.
    main_item: str
    summary: Callable[[Lab, list[Value]], Summary]
    quick: Quick
    main_figure: str | None = None
    # By the claim's wording.
    claims: dict[str, Callable[[Lab], ClaimResult]] = field(default_factory=dict)
    stand_in_claims: dict[str, Callable[[Lab], ClaimResult]] = field(default_factory=dict)
    # The readings that the paper's text or its printed values suggested.
    inferred: tuple[str, ...] = ()
