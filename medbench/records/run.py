"""The record of a run: its cohorts, their splits and cells, and where to find each fit."""

from dataclasses import dataclass, field
from typing import Literal

from medbench.core.arrays import Ints, Texts
from medbench.core.findings import Finding
from medbench.core.options import Options
from medbench.core.outcome import Outcome
from medbench.core.state import Saved
from medbench.data.checksums import Checksums
from medbench.data.participants import Participants
from medbench.spec.experiment import CV, ModelEntry, ReducerEntry
from medbench.stats.aggregation import Aggregate


@dataclass(frozen=True, kw_only=True, eq=False)
class SplitRecord(Saved, tag="split"):
    repeat: int
    fold: int
    test: Ints
    n_train: int
    majority: int


def cell_name(reducer: ReducerEntry, model: ModelEntry) -> str:
    return model.label if reducer.label == "none" else f"{reducer.label} + {model.label}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Cell(Saved, tag="cell"):
    # The two entries have their methods' defaults filled in.
    reducer: ReducerEntry
    model: ModelEntry
    labelled: float
    # What the spec itself set, as text.
    params: str
    # The keys of its fits: on each split; the same for each permutation; on all rows.
    keys: list[str] = field(default_factory=list)
    permuted_keys: list[list[str]] = field(default_factory=list)
    explanation_keys: list[str] = field(default_factory=list)
    # Of the refits for importance, if it leads.
    importance_keys: list[str] = field(default_factory=list)
    # Its strongest predictors, if it leads, and the keys of its refits without them.
    strongest: tuple[str, ...] = ()
    without_keys: tuple[str, ...] = ()
    nested_keys: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return cell_name(self.reducer, self.model)

    @property
    def leaky(self) -> bool:
        return self.reducer.fit_on == "all"


@dataclass(frozen=True, kw_only=True, eq=False)
class CohortRows(Saved, tag="rows"):
    """A dataset's rows as the statistics need them: never with their features."""

    outcome: Outcome
    numbers: Ints
    ids: Texts | None
    groups: Texts | None
    group_codes: Ints | None
    sites: Texts | None

    def patients(self, rows: Ints) -> Ints:
        """The patient of each of these rows. Without groups, each row is one."""
        return rows if self.group_codes is None else self.group_codes[rows]


@dataclass(frozen=True, kw_only=True)
class DataSummary(Saved, tag="data_summary"):
    # Of the features and labels: the cohort's identity, whatever it is called.
    checksum: str
    n_rows: int
    n_unlabelled: int
    n_features: int
    images: bool
    missing: bool
    categories: bool
    # The labelled patients who may be trained on, each counted once.
    n_patients: int = 0
    # Of its table, before any columns were chosen.
    source_checksum: str = ""
    # Of some columns' values, in any order of rows.
    fingerprints: tuple[str, ...] = ()

    @property
    def checksums(self) -> Checksums:
        return Checksums(
            tables=(self.source_checksum,), rows=self.checksum, columns=self.fingerprints
        )


@dataclass(frozen=True, kw_only=True)
class Performance(Saved, tag="performance"):
    """One model's figures in one cohort, small enough for a saved model to carry."""

    # By measure: the value, and its 95% limits.
    estimates: dict[str, tuple[float, float, float]]
    n_patients: int
    n_events: int
    # How it was tested, such as "cross-validation".
    scheme: str
    cut_off: str
    # Fitting itself put its O:E near 1.
    has_forced_mean: bool


@dataclass(frozen=True, kw_only=True)
class FrozenModel(Saved, tag="frozen_model"):
    """The saved model that a validation tested, as its report describes it."""

    file: str
    sha256: str
    # The version of medbench that fitted it, and to what.
    version: str
    dataset: str
    n_rows: int
    chosen: Options
    recalibrated_on: str | None
    # The model counts its training rows' classes, so the majority baseline is training's.
    knows_classes: bool
    development: Performance | None = None


Obstacle = Literal[
    "not_nested",
    "not_fixed",
    "classes",
    "many_added",
    "many_in_reference",
    "collinear",
    "separated",
]


@dataclass(frozen=True, kw_only=True)
class AddedTest(Saved, tag="added_test"):
    """The score test of what a set of predictors adds to the reference's, or why it has none."""

    # The names of the cells that have this set.
    cells: tuple[str, ...]
    obstacle: Obstacle | None = None
    # The training patients of the rarer class.
    n_rarer: int = 0
    added: tuple[str, ...] = ()
    statistic: float = 0.0
    df: int = 0
    p: float | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Cohort(Saved, tag="cohort"):
    """One dataset under one scheme. With `error`, its data could not be had."""

    name: str
    # The dataset's title. Its cross-validated rows and its external test set share it.
    dataset: str
    kind: Literal["cross-validated", "external"]
    cv: CV
    cells: list[Cell]
    error: str = ""
    rows: CohortRows | None = None
    data: DataSummary | None = None
    splits: list[SplitRecord] = field(default_factory=list)
    # Each training set lacks one patient of every class, so scores can be pooled for an AUC.
    rebalanced: bool = False
    # Nothing was fitted, so all the rows are one test set.
    evaluation_only: bool = False
    # The saved model that `validate` tested, if it did.
    frozen: FrozenModel | None = None
    aggregate: Aggregate | None = None
    participants: Participants | None = None
    overview: str = ""
    findings: list[Finding] = field(default_factory=list)
    added_tests: tuple[AddedTest, ...] = ()
    # For nested intervals: each row's fold in each repeat, or −1 if it is never tested.
    nested_folds: Ints | None = None


@dataclass(frozen=True, kw_only=True)
class Environment(Saved, tag="environment"):
    versions: dict[str, str]
    code: str
    hardware: dict[str, str | int | None]


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Saved, tag="run"):
    name: str
    metric: str
    seed: int
    cohorts: list[Cohort]
    # The spec as `run.json` shows it. Nothing is computed from it.
    spec: Options
    environment: Environment
    reference: str | None = None
    # Gaps got indicators, and wild values were tamed.
    robust: bool = False
