"""What a reproduction finds: values beside the printed ones, figures, and claims."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from matplotlib.figure import Figure

from medbench.stats.evaluation import Estimate

if TYPE_CHECKING:
    from medbench.papers.lab import Lab

RULE = (
    "A value agrees when the printed one lies inside our 95% interval or, for a value without an"
    " interval (a count, a time, a training figure), within 10% of ours."
)

Verdict = Literal["agrees", "differs", "stand-in data", "printed value lost", "not in the paper"]
Status = Literal["holds", "does not hold", "undecided"]


@dataclass(frozen=True)
class Value:
    """One number of a table. `printed` is only ever compared with."""

    # What it is, as column → text, such as {"data": "colon", "method": "ELM", "measure": ...}.
    keys: dict[str, str]
    ours: float | str
    sd: float = math.nan
    lo: float = math.nan
    hi: float = math.nan
    # A number; "lost" where the surviving text lacks it; None for a row that we added.
    printed: float | Literal["lost"] | None = None
    printed_sd: float = math.nan
    stand_in: bool = False
    # It depends on the machine, so it stays out of the counts of agreement.
    is_time: bool = False

    @property
    def verdict(self) -> Verdict:
        if self.stand_in:
            return "stand-in data"
        if self.printed is None or self.printed == "lost":
            return "not in the paper" if self.printed is None else "printed value lost"
        assert not isinstance(self.ours, str)
        if math.isnan(self.lo):
            near = abs(self.printed - self.ours) <= 0.1 * abs(self.ours)
        else:
            near = self.lo - 1e-9 <= self.printed <= self.hi + 1e-9
        return "agrees" if near else "differs"


def in_percent(estimate: Estimate) -> tuple[float, float, float, float]:
    """The four positional figures of a `Value`."""
    return 100 * estimate.value, 100 * estimate.sd, 100 * estimate.lo, 100 * estimate.hi


class PaperTable(NamedTuple):
    caption: str
    values: list[Value]


class PaperFigure(NamedTuple):
    """The caption says so if the data are a stand-in. Any values are written as a table too."""

    caption: str
    figure: Figure
    values: list[Value] = []  # noqa: RUF012


class ClaimResult(NamedTuple):
    status: Status
    evidence: str


def all_of(results: Iterable[ClaimResult]) -> ClaimResult:
    """A claim about several cases fails if one does, and holds only if all do."""
    cases = list(results)
    statuses = {result.status for result in cases}
    status: Status = "holds" if statuses == {"holds"} else "undecided"
    evidence = " ".join(result.evidence for result in cases)
    return ClaimResult("does not hold" if "does not hold" in statuses else status, evidence)


@dataclass(frozen=True, kw_only=True)
class Paper:
    key: str
    citation: str
    # By file name, as in the paper: "table2", "figure3".
    items: dict[str, Callable[["Lab"], PaperTable | PaperFigure]]
    # By the claim's wording.
    claims: dict[str, Callable[["Lab"], ClaimResult]] = field(default_factory=dict)
