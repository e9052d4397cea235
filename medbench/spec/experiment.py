"""A validated experiment, with sweeps and per-dataset options already expanded."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Ge, Gt, Le

from medbench.core.draws import grid_choices
from medbench.core.estimator_objects import GivenEstimator
from medbench.core.method import Scaling
from medbench.core.options import Count, InnerShare, Options
from medbench.core.state import Saved
from medbench.data.source import Source
from medbench.stats.measures import MEASURES

Folds = Annotated[int, Ge(2)]
LabelShare = Annotated[float, Gt(0), Le(1)]
if TYPE_CHECKING:
    Metric = str
else:
    Metric = Literal[
        *(
            name
            for name, measure in MEASURES.items()
            if measure.is_share and measure.reads != "times"
        )
    ]

DEFAULT_FOLDS = 10
DEFAULT_INNER_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class CV(Saved, tag="cv"):
    scheme: Annotated[Literal["kfold", "holdout", "fixed", "loo"], "How rows are split."] = "kfold"
    folds: Annotated[Folds | None, "For `kfold`: 10, or as many as the data allow."] = None
    test_size: Annotated[Count | InnerShare, "For `holdout`: a share, or a row count."] = 0.25
    stratify: Annotated[bool, "Keep the classes' shares in each split."] = True
    by: Annotated[Literal["site"] | None, "For `loo`: leave one site out."] = None
    column: Annotated[str | None, "For `kfold`: the column that holds your own folds."] = None
    inner: Annotated[Folds | None, "Folds for tuning: 5, or as many as the data allow."] = None
    labelled: Annotated[
        tuple[LabelShare, ...], "The share of training labels to keep; a list gives a cell each."
    ] = (1.0,)


@dataclass(frozen=True, kw_only=True)
class Threshold(Saved, tag="threshold"):
    """A cut-off's floor on sensitivity or specificity. With neither, it maximises Youden's J."""

    sensitivity: Annotated[LabelShare | None, "The least sensitivity."] = None
    specificity: Annotated[LabelShare | None, "The least specificity."] = None


Rule = Threshold | InnerShare | Literal["auto", "none", "youden"] | None


@dataclass(frozen=True)
class Step(Saved, tag="step"):
    """A method, its fixed options, and the values to choose among inside each training set."""

    name: str
    options: Options = field(default_factory=dict)
    tune: dict[str, list[object]] = field(default_factory=dict)
    # Try only this many combinations of `tune`, picked at random.
    draws: int | None = None
    # The spec's folder, for a plug-in whose module lies there.
    folder: str | None = None
    # From Python: the object or class that stood in place of a plug-in's name.
    given: GivenEstimator | None = None

    @property
    def stated(self) -> Options:
        """Its fixed options, with those that a given object came with."""
        return (self.given.stated if self.given else {}) | self.options

    @property
    def is_plugin(self) -> bool:
        return "." in self.name

    def choices(self, seed: int = 0) -> list[Options]:
        return grid_choices(self.tune, self.draws, seed)


@dataclass(frozen=True, kw_only=True)
class Entry(Saved):
    label: str
    # The label without the values of its sweep, and those values.
    series: str
    swept: Options = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ReducerEntry(Entry, tag="reducer_entry"):
    steps: tuple[Step, ...] = ()
    fit_on: Annotated[
        Literal["train", "all"], "`all` fits on test rows too, to measure that leak."
    ] = "train"


@dataclass(frozen=True, kw_only=True)
class ModelEntry(Entry, tag="model_entry"):
    step: Step
    scale: Annotated[Scaling | None, "Overrides the scaling that the model asks for."] = None
    class_weight: Annotated[Literal["balanced"] | None, "Weigh each class equally."] = None
    calibrate: Annotated[bool, "Turn scores into probabilities, by inner folds."] = False
    threshold: Annotated[
        Rule,
        "`auto` serves all classes alike, and `none` keeps the method's own rule. The others set"
        " the positive class's cut-off: at a risk, or by inner folds.",
    ] = "auto"

    def rule(self, metric: str) -> Threshold | float | Literal["auto", "none", "youden"]:
        """The decision rule. A method's own aims at accuracy, so is that metric's default."""
        if self.threshold is None or (self.threshold == "auto" and metric == "accuracy"):
            return "none"
        return self.threshold

    @property
    def steps(self) -> tuple[Step, ...]:
        return (self.step,)


@dataclass(frozen=True, kw_only=True, eq=False)
class DatasetEntry:
    """One dataset, and everything that runs on it."""

    title: str
    # The file and line of its entry, for messages.
    where: str
    source: Source
    cv: CV
    reducers: tuple[ReducerEntry, ...]
    models: tuple[ModelEntry, ...]


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment:
    datasets: tuple[DatasetEntry, ...]
    name: Annotated[str, "Names the results folder; by default, the spec file's stem."] = (
        "experiment"
    )
    seed: Annotated[int, Ge(0), "Fixes every split and random start."] = 0
    repeats: Annotated[Count, Le(100_000), "Times to repeat the scheme."] = 1
    metric: Annotated[Metric, "Drives `tune`, the ranking and the comparisons."] = "auc"
    reference: Annotated[
        str | None, "The cell that the others are compared with, by its name in the tables."
    ] = None
    threshold: Annotated[Rule, "The `threshold` of every model that states none."] = "auto"
    prepare: Annotated[
        Literal["robust", "plain"],
        "`plain` marks no gap, tames no wild value and pools no rare level.",
    ] = "robust"
    intervals: Annotated[
        Literal["influence", "nested"],
        "`nested` measures the variance by 150 more fits a cell: narrower, and for a paper.",
    ] = "influence"
    permutations: Annotated[
        int, Ge(0), Le(100_000), "Reruns on shuffled labels, for a p-value against chance."
    ] = 0
