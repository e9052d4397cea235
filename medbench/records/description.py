"""What a cohort's patients are like: counts and summaries, and never a row's features."""

from dataclasses import dataclass, field

from medbench.core.arrays import Ints
from medbench.core.state import Saved
from medbench.stats.description import Description


@dataclass(frozen=True, eq=False)
class Grouping(Saved, tag="grouping"):
    """The rows' subgroups by one variable."""

    variable: str
    levels: tuple[str, ...]
    codes: Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class Participants(Saved, tag="participants"):
    # Of the whole dataset: the rows read, and those left out, by reason.
    n_read: int
    left_out: dict[str, int]
    # Table 1, of this cohort's rows. An external test also has that of the training rows.
    variables: list[Description]
    training: list[Description] | None = None
    # Empty for wide data and images.
    predictors: tuple[str, ...] = ()
    # Of a regression on all the predictors. It is 0 where no model is fitted, or they are many.
    n_parameters: int = 0
    # Of the rows that may be trained on.
    class_counts: tuple[int, ...] = ()
    expected_r2: float | None = None
    subgroups: list[Grouping] = field(default_factory=list)
