"""The index of a papers folder: its items, claims and files, and the findings that it counts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from medbench.core.errors import MedbenchError
from medbench.core.files import write_atomically
from medbench.papers.claims import ClaimResult
from medbench.papers.paper import Summary
from medbench.papers.values import COUNTED, UNEXPLAINED, Counted, Value

GROUPING = (
    "A finding is one method on one dataset, with all the values that the paper prints of it, since"
    " they rise and fall together. It differs if any of them does, and is inconclusive if all are."
)

_NAME = "index.json"


@dataclass(frozen=True)
class CountedValue:
    """A printed value that the tally counts."""

    what: str
    finding: str
    quantity: str
    ours: float
    printed: float
    verdict: Counted
    reason: str


def counted_values(values: Iterable[Value]) -> list[CountedValue]:
    return [
        CountedValue(
            ", ".join(value.keys.values()),
            value.finding,
            value.quantity,
            float(f"{value.ours:.6g}"),
            float(value.printed),
            verdict,
            value.reason,
        )
        for value in values
        if isinstance(value.printed, int | float)
        for verdict in COUNTED
        if value.verdict == verdict
    ]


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


@dataclass(frozen=True)
class ItemRecord:
    caption: str
    formats: list[str]
    counted: list[CountedValue]


@dataclass
class PaperRecord:
    items: dict[str, ItemRecord] = field(default_factory=dict)
    claims: dict[str, ClaimResult] = field(default_factory=dict)
    summary: Summary | None = None

    @property
    def counted(self) -> list[CountedValue]:
        return [value for item in self.items.values() for value in item.counted]


@dataclass
class FolderRecord:
    quick: bool
    # Each is a checksum, a space and a name.
    files: list[str]
    papers: dict[str, PaperRecord] = field(default_factory=dict)


_JSON = TypeAdapter(FolderRecord)


class Index:
    """A folder's index. It outlives a run, so items that cannot be remade stay listed."""

    def __init__(self, folder: Path, *, quick: bool) -> None:
        self.folder, self.record = folder, FolderRecord(quick, files=[])
        if (path := folder / _NAME).exists():
            try:
                self.record = _JSON.validate_json(path.read_bytes())
            except ValidationError:
                raise MedbenchError(
                    f"This version of medbench did not write {path}. Choose another --out."
                ) from None
        if self.record.quick != quick:
            kind = "quick" if self.record.quick else "full"
            raise MedbenchError(f"{folder} holds a {kind} reproduction. Choose another --out.")

    def exports(self) -> set[tuple[str, str]]:
        return {(line[65:], line[:64]) for line in self.record.files}

    def set_exports(self, exports: Iterable[tuple[str, str]]) -> None:
        self.record.files = [f"{checksum} {name}" for name, checksum in sorted(exports)]
        write_atomically(self.folder / _NAME, _JSON.dump_json(self.record, indent=1) + b"\n")
