"""What a run stores. These names and fields are the store's format: see `store.FORMAT`."""

from dataclasses import dataclass, field
from typing import Any

from medbench.core.arrays import Floats, Ints, Texts
from medbench.core.state import Saved


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome(Saved):
    """One pipeline on one split."""

    error: str = ""
    truth: Ints | None = None
    predicted: Ints | None = None
    scores: Floats | None = None
    probabilities: bool = False
    # train_accuracy, the four times, n_features and model_size.
    figures: dict[str, float] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)
    selected: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    # What the optional protocols gave: `curve`, `staged`, or an explanation's own keys.
    artifacts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class SplitRecord(Saved):
    repeat: int
    fold: int
    test: Ints
    n_train: int
    majority: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Cell(Saved):
    reducer: str
    model: str
    labelled: float
    params: str
    leaky: bool
    # The labels without their sweeps' values, and those values.
    reducer_series: str
    model_series: str
    swept: dict[str, Any]
    # The two entries with their defaults filled in.
    reducer_entry: dict[str, Any]
    model_entry: dict[str, Any]
    # Outcomes' keys: for each split; the same for each permutation; for the fit on all rows.
    keys: list[str] = field(default_factory=list)
    permuted_keys: list[list[str]] = field(default_factory=list)
    explanation_keys: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows(Saved):
    """What the statistics need to know of a dataset's rows; never their features."""

    classes: tuple[str, ...]
    positive: int | None
    y: Ints
    numbers: Ints
    ids: Texts | None
    groups: Texts | None
    group_codes: Ints | None
    sites: Texts | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial(Saved):
    """One dataset under one scheme. With `error`, its data could not be had."""

    name: str
    cells: list[Cell]
    cv: dict[str, Any]
    error: str = ""
    rows: Rows | None = None
    splits: list[SplitRecord] = field(default_factory=list)
    overview: str = ""
    notes: list[str] = field(default_factory=list)
    # checksum, n_rows, n_features, and whether it has `missing` values and `categories`.
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Saved):
    name: str
    metric: str
    seed: int
    trials: list[Trial]
    spec: dict[str, Any]
    environment: dict[str, Any]
