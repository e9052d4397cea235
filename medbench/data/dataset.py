"""The record that every reader ends in."""

from dataclasses import dataclass, replace

from medbench.core.arrays import Bools, Ints, Texts
from medbench.core.samples import Samples


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    samples: Samples
    classes: tuple[str, ...]
    positive: int | None
    # Each row's place among its own file's data rows, from 0.
    rows: Ints
    # The file's own count of columns, which is all that identifies those of a bare matrix.
    file_width: int
    ids: Texts | None = None
    groups: Texts | None = None
    sites: Texts | None = None
    # The test rows of the dataset's own split. A user's are never trained on.
    held_out: Bools | None = None
    from_catalogue: bool = False
    notes: tuple[str, ...] = ()

    def take(self, rows: Ints) -> "Dataset":
        return replace(
            self,
            samples=self.samples.take(rows),
            rows=self.rows[rows],
            ids=None if self.ids is None else self.ids[rows],
            groups=None if self.groups is None else self.groups[rows],
            sites=None if self.sites is None else self.sites[rows],
            held_out=None if self.held_out is None else self.held_out[rows],
        )
