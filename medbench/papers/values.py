"""A reproduced value beside the printed one, and the rule that judges the two."""

import math
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Floats
from medbench.stats.evaluation import Estimate, deviation
from medbench.stats.intervals import LEVEL

RULE = (
    "A value differs when the printed one lies outside our 95% interval. Where the paper prints an"
    " SD, Welch's test decides instead, and a count differs when it is over 10% off. A gap smaller"
    " than one row never differs. A value that does not differ is inconclusive if our interval also"
    " holds the majority baseline (for a gain, 0), and otherwise agrees."
)
UNEXPLAINED = "unexplained"
TEST_ACCURACY = "test accuracy (%)"

# A number; "lost" where the surviving text lacks it; None for a row that we added.
Printed = float | Literal["lost"] | None
Counted = Literal["agrees", "inconclusive", "differs"]
# Why a value that has a printed one beside it is not counted.
Aside = Literal[
    "dataset size",
    "time",
    "another reading",
    "another method",
    "printed twice",
    "suggested a reading",
    "inferred measure",
]
Verdict = Counted | Aside | Literal["stand-in data", "printed value lost", "not in the paper"]
COUNTED: tuple[Counted, ...] = get_args(Counted)
# These are not counted, but measure what the paper does, so a gap is still marked.
_COMPARABLE = ("another reading", "printed twice", "suggested a reading")


@dataclass(frozen=True)
class Value:
    """One number of a table. `printed` is only ever compared with."""

    # What it is, as column → text, such as {"data": "colon", "method": "ELM", "measure": ...}.
    keys: dict[str, str]
    ours: float | str
    sd: float = math.nan
    lo: float = math.nan
    hi: float = math.nan
    printed: Printed = None
    printed_sd: float = math.nan
    # The trials behind `sd` and behind `printed_sd`.
    trials: tuple[int, int] | None = None
    # What one more right row would add to it.
    one_row: float = math.nan
    # What it would be if the method had learned nothing.
    baseline: float = math.nan
    # Values of one quantity share a panel in the figure of printed against reproduced.
    quantity: str = "accuracy (%)"
    # The method and dataset that it is a figure of. The tally counts all such values as one.
    finding: str = ""
    stand_in: bool = False
    aside: Aside | None = None
    # The possible causes of a gap that were tested, and whether each closes it.
    reasons: dict[str, bool] = field(default_factory=dict)

    @property
    def gap(self) -> float:
        assert not isinstance(self.ours, str) and isinstance(self.printed, int | float)
        return abs(self.printed - self.ours)

    @property
    def is_contradicted(self) -> bool:
        assert not isinstance(self.ours, str) and isinstance(self.printed, int | float)
        if self.gap < self.one_row:
            return False
        if self.trials:
            from scipy.stats import ttest_ind_from_stats

            ours = self.ours, self.sd, self.trials[0]
            printed = self.printed, self.printed_sd, self.trials[1]
            return bool(ttest_ind_from_stats(*ours, *printed, equal_var=False).pvalue < LEVEL)
        if math.isnan(self.lo):
            return self.gap > 0.1 * abs(self.ours)
        return not self.lo - 1e-9 <= self.printed <= self.hi + 1e-9

    @property
    def verdict(self) -> Verdict:
        if self.stand_in:
            return "stand-in data"
        if self.printed is None or self.printed == "lost":
            return "not in the paper" if self.printed is None else "printed value lost"
        if self.aside:
            return self.aside
        if self.is_contradicted:
            return "differs"
        return "inconclusive" if self.lo <= self.baseline <= self.hi else "agrees"

    @property
    def differs(self) -> bool:
        """Whether it differs from the printed value, counted or not."""
        return self.verdict in ("differs", *_COMPARABLE) and self.is_contradicted

    @property
    def reason(self) -> str:
        """The reason why it differs, if it does."""
        if self.verdict != "differs":
            return ""
        if closing := [words for words, closes_gap in self.reasons.items() if closes_gap]:
            return "; ".join(closing)
        return f"{UNEXPLAINED} (tried: {'; '.join(self.reasons)})" if self.reasons else UNEXPLAINED

    def with_reason(self, words: str, *, closes_gap: bool) -> "Value":
        return replace(self, reasons=self.reasons | {words: closes_gap})

    def tried(self, reading: str, other: "Value") -> "Value":
        """Tests another reading. It must halve the gap, since a wider interval explains nothing."""
        closes = not other.is_contradicted and other.gap <= self.gap / 2
        return self.with_reason(f"{reading} gives {number(other.ours)}", closes_gap=closes)

    def among(self, runs: str, figures: Floats) -> "Value":
        """Tests whether the printed value could be one of the single runs that ours sums up."""
        assert isinstance(self.printed, int | float)
        low, high = float(figures.min()), float(figures.max())
        words = f"{runs} range from {number(low)} to {number(high)}"
        return self.with_reason(words, closes_gap=low <= self.printed <= high)


# A figure on stand-in data. Unless told otherwise, the paper's own has not survived.
stand_in = partial(Value, printed="lost", stand_in=True)


def having(values: Iterable[Value], **keys: str) -> list[Value]:
    return [value for value in values if keys.items() <= value.keys.items()]


def printed_values(key: str) -> dict[str, Any]:
    """The values that a paper prints. They are only ever compared with."""
    return tomllib.loads((Path(__file__).parent / "printed" / f"{key}.toml").read_text("utf-8"))


def number(value: float | str) -> str:
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return ""
    if float(value).is_integer():
        return f"{value:,.0f}"
    return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"


def mean_and_sd(values: Floats) -> tuple[float, float]:
    return float(values.mean()), deviation(values)


def in_percent(estimate: Estimate) -> tuple[float, float, float, float]:
    """An estimate in percent, as the four positional figures of a `Value`."""
    return 100 * estimate.value, 100 * estimate.sd, 100 * estimate.lo, 100 * estimate.hi


def one_test_row(cohort: CohortResult) -> float:
    """The points of accuracy that one test row is worth. The folds of a repeat are pooled."""
    return 100 * cohort.design.n_repeats / len(cohort.design.truth)


def accuracy_value(
    keys: dict[str, str],
    cohort: CohortResult,
    cell: CellResult,
    printed: Printed,
    aside: Aside | None = None,
) -> Value:
    return Value(
        keys,
        *in_percent(cell.estimate("accuracy")),
        printed=printed,
        one_row=one_test_row(cohort),
        baseline=100 * cohort.baseline_accuracy,
        finding=f"{cell.cell.model.label} on {cohort.name}",
        aside=aside,
    )


def size_values(
    data: str, sizes: Mapping[str, int], printed: Mapping[str, Any], *, stand_in: bool = False
) -> list[Value]:
    """A dataset's counts of rows, features and the like, beside those that the paper prints."""
    value = partial(Value, stand_in=stand_in, aside="dataset size")
    return [
        value({"data": data, "measure": measure}, size, printed=printed.get(measure, "lost"))
        for measure, size in sizes.items()
    ]
