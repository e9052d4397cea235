"""A saved model's record of its study, so that a later cohort can be judged alike."""

from dataclasses import dataclass, field

from medbench.core.glossary import Glossary
from medbench.core.state import Saved
from medbench.data.source import Names
from medbench.data.time.keys import FollowUpKeys
from medbench.records.run import Performance
from medbench.stats.description import Description


@dataclass(frozen=True, kw_only=True, eq=False)
class Development(Saved, tag="development"):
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
    # The columns that `exclude` named. Its values may name patients, and are not kept.
    excluded_by: Names = ()
    follow_up: FollowUpKeys | None = None
    # What the spec itself set, as text.
    params: str = ""
    metric: str = "auc"
    seed: int = 0
    # Table 1 of the training rows.
    variables: list[Description] = field(default_factory=list)
    # Of a case-control sample: the population's share of positives, and then its own.
    case_control: tuple[float, ...] = ()
    glossary: Glossary = field(default_factory=Glossary)
    # From the spec's results folder, if that was current.
    performance: Performance | None = None
