"""What medbench has to tell the user about their data or their results."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from medbench.core.errors import DataError
from medbench.core.options import Options
from medbench.core.state import Saved

# These notes go to the report's audit and to `check`, and a run does not print them.
_ROUTINE = frozenset(
    {"annotations", "duration", "image_sizes", "labelled_missing", "merged_spellings"}
    | {"missing_values", "small_class", "title_rows"}
)


@dataclass(frozen=True)
class Finding(Saved, tag="finding"):
    # A short, stable name for its kind, such as "missing_values".
    code: str
    message: str
    # A note says what was done, a caveat qualifies the verdict, and a stop ends the run or cell.
    level: Literal["note", "caveat", "stop"] = "note"
    # For a hazard in the data: the dataset keys that state its likelier reading, for `init`.
    fix: Options = field(default_factory=dict, compare=False)
    # The hazard itself, in one sentence and without advice, for `init` to quote.
    cause: str = ""

    @property
    def is_routine(self) -> bool:
        """Whether it only records something that could not have changed a result."""
        return self.level == "note" and self.code in _ROUTINE


class StopError(DataError):
    """The data allow two readings, and only the user can choose."""

    def __init__(
        self, origin: str, stops: Sequence[Finding], shown: int = 6, closing: str = ""
    ) -> None:
        lines = [stop.message for stop in stops[:shown]]
        if len(stops) > shown:
            lines.append(f"And {len(stops) - shown:,} more.")
        if closing:
            lines.append(closing)
        super().__init__(f"{origin}: " + "\n".join(lines))
        self.stops = stops
