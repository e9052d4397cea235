"""How a table gives its follow-up. A saved model keeps this, to read a later cohort alike."""

from dataclasses import dataclass

from medbench.core.state import Saved
from medbench.data.cells.text_values import fold
from medbench.data.source import Names

_NO_EVENT = "no event"


@dataclass(frozen=True, kw_only=True)
class FollowUpKeys(Saved, tag="follow_up_keys"):
    time: str | dict[str, str]
    horizon: float
    competing: Names | dict[str, str]
    # The label's values, and the one that is the event.
    statuses: Names
    event: int
    by_when: str = ""
    # Of the training rows, to one digit. A later cohort's shows if it has another unit.
    usual_time: float = float("nan")

    @property
    def classes(self) -> tuple[str, str]:
        others = [x for code, x in enumerate(self.statuses) if code != self.event]
        is_named = len(others) == 1 and not fold(others[0]).startswith("cens")
        return others[0] if is_named else _NO_EVENT, self.statuses[self.event]
