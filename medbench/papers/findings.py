"""Groups a paper's counted values into findings, so that one gap counts once."""

from collections.abc import Iterable
from dataclasses import dataclass

from medbench.papers.index import CountedValue
from medbench.papers.reproduced_values import UNEXPLAINED, Counted

GROUPING = (
    "A finding is one method on one dataset, with all the values that the paper prints of it, since"
    " they rise and fall together. It differs if any of them does, and is inconclusive if all are."
)


@dataclass(frozen=True)
class PaperFinding:
    """The counted values of one method on one dataset."""

    name: str
    values: list[CountedValue]

    @property
    def verdict(self) -> Counted:
        verdicts = {value.verdict for value in self.values}
        if "differs" in verdicts:
            return "differs"
        return "agrees" if "agrees" in verdicts else "inconclusive"

    @property
    def is_unexplained(self) -> bool:
        return any(value.reason.startswith(UNEXPLAINED) for value in self.values)


def findings(values: Iterable[CountedValue]) -> list[PaperFinding]:
    groups: dict[str, list[CountedValue]] = {}
    for value in values:
        groups.setdefault(value.finding, []).append(value)
    return [PaperFinding(*group) for group in groups.items()]
