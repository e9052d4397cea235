"""A paper's declaration: its items, its claims, and its summary for the first page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from matplotlib.figure import Figure

from medbench.papers.claims import ClaimResult
from medbench.papers.lab import Lab, Quick
from medbench.papers.tables import MainTable
from medbench.papers.values import Value


class Item(NamedTuple):
    """A table of values, a figure, or both. The caption says so if the data are a stand-in."""

    caption: str
    values: list[Value]
    figure: Figure | None = None


@dataclass(frozen=True)
class Headline:
    claim: str
    printed: str
    ours: str
    result: str


@dataclass(frozen=True)
class Summary:
    table: MainTable
    headline: Headline | None = None


@dataclass(frozen=True, kw_only=True)
class Paper:
    citation: str
    # By file name, as in the paper: "table2", "figure3".
    items: dict[str, Callable[[Lab], Item]]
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
