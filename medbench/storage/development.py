"""What a saved model remembers of its study, so that a later cohort can be judged alike."""

from dataclasses import dataclass, field

from medbench.core.state import Saved
from medbench.data.source import Names
from medbench.records.run import share_most
from medbench.stats.aggregation import Aggregate
from medbench.stats.description import Description


@dataclass(frozen=True, kw_only=True, eq=False)
class Development(Saved, tag="development"):
    """The defaults are all that can be said of a format 1 model."""

    label: str | None = None
    merged_classes: dict[str, Names] | None = None
    # The column of sample ids in a second file of labels.
    labels_id: str | None = None
    group_pattern: str = ""
    # The spec said `group: none`.
    independent: bool = False
    site: str | None = None
    # Each column, with where its bands start.
    subgroups: list[dict[str, tuple[float, ...]]] = field(default_factory=list)
    aggregate: Aggregate | None = None
    # What the spec itself set, as text.
    params: str = ""
    metric: str = "auc"
    seed: int = 0
    # Table 1 of the training rows.
    variables: list[Description] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Checksums(Saved, tag="checksums"):
    """Of a whole cohort. None is of one row or one id, so none can confirm a patient."""

    # Of the table, as read and before `exclude`.
    tables: tuple[str, ...]
    # Of the predictors, in any order of rows; and of each measured column.
    rows: str
    columns: tuple[str, ...]

    def match(self, other: "Checksums") -> bool:
        return (
            self.rows == other.rows
            or not set(self.tables).isdisjoint(other.tables)
            or share_most(self.columns, other.columns)
        )
