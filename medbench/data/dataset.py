"""The record that every reader ends in."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from medbench.core.arrays import Bools, Ints, Texts
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.glossary import Glossary
from medbench.core.outcome import Outcome
from medbench.core.samples import Samples
from medbench.core.splitting import count_units, holdout
from medbench.data.alignment import Alignment
from medbench.data.columns.patients import patient_codes
from medbench.data.time.keys import FollowUpKeys
from medbench.stats.aggregation import Aggregate, representatives


@dataclass(frozen=True)
class RowFlow:
    """How the rows of the training and test files came down to the dataset's."""

    read: int = 0
    # By reason, in the order in which they were left out.
    left_out: dict[str, int] = field(default_factory=dict)

    def without(self, count: int, reason: str) -> "RowFlow":
        return replace(self, left_out=self.left_out | {reason: count}) if count else self


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    samples: Samples
    outcome: Outcome
    # Each row's position among its own file's data rows, from 0.
    rows: Ints
    # The file's own count of columns, which is all that identifies those of a bare matrix.
    file_width: int
    file_encoding: str | None = None
    ids: Texts | None = None
    # The patients' names. `samples.groups` also joins copied rows, so it can exist without these.
    groups: Texts | None = None
    sites: Texts | None = None
    # The test rows of the dataset's own split. A user's are never trained on.
    held_out: Bools | None = None
    from_catalogue: bool = False
    findings: tuple[Finding, ...] = ()
    # The columns that `subgroups` and `score` models name, by the spec's spellings.
    extra: Samples | None = None
    flow: RowFlow = field(default_factory=RowFlow)
    # Tells that two datasets are the same rows, whichever features and classes each one uses.
    source_checksum: str = ""
    aggregate: Aggregate | None = None
    follow_up: FollowUpKeys | None = None
    # Each row's fold in the user's own column, or −1.
    folds: Ints | None = None
    aligned_columns: Texts | None = None
    glossary: Glossary = field(default_factory=Glossary)

    @cached_property
    def alignment(self) -> Alignment | None:
        if self.aligned_columns is None:
            return None
        held = self.own_test_rows
        training = self.samples if held is None else self.samples.take(~held)
        return Alignment.of(training, self.aligned_columns)

    @cached_property
    def aligned_samples(self) -> Samples:
        """The rows as models get them. Under `align`, a test set's are on training's scale."""
        data, held = self.samples, self.own_test_rows
        if self.alignment is None or held is None:
            return data
        X = data.X.copy()
        X[held] = self.alignment.apply(X[held], data.columns)
        return replace(data, X=X)

    @cached_property
    def merged_patients(self) -> Ints | None:
        """Under `aggregate`, each row's patient. Rows that are merely related are not merged."""
        return None if self.aggregate is None or self.groups is None else patient_codes(self.groups)

    @cached_property
    def main_sites(self) -> Texts | None:
        """Each row's site or, under `aggregate`, the site with most of its patient's rows."""
        if self.sites is None or (patients := self.merged_patients) is None:
            return self.sites
        names, site = np.unique(self.sites, return_inverse=True)
        pairs, counts = np.unique(patients * len(names) + site, return_counts=True)
        pairs = pairs[np.lexsort((-counts, pairs // len(names)))]
        main: Texts = names[pairs[np.diff(pairs // len(names), prepend=-1) > 0] % len(names)]
        return main[patients]

    def patient_counts(self, rows: Bools) -> Ints:
        """Each class's count among these rows or, under `aggregate`, among their patients."""
        if (patients := self.merged_patients) is None:
            return self.outcome.class_counts(rows)
        chosen = representatives(self.outcome.y[rows], self.positive, patients[rows])
        return self.outcome.class_counts(np.flatnonzero(rows)[chosen])

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outcome.classes

    @property
    def positive(self) -> int | None:
        return self.outcome.positive

    def count_patients(self, rows: Bools) -> int:
        """Counts those with a labelled row among these. Without groups, each row is one."""
        groups = self.samples.groups
        return count_units(self.outcome.strata[rows], None if groups is None else groups[rows])

    def patients_by_class(self) -> list[int]:
        return [self.count_patients(self.outcome.y == code) for code in range(len(self.classes))]

    @property
    def has_own_test_set(self) -> bool:
        return self.own_test_rows is not None

    @property
    def own_test_rows(self) -> Bools | None:
        return None if self.from_catalogue else self.held_out

    def overview(self) -> str:
        data, shape = self.samples, self.samples.columns.image_shape
        what = f"rows × {len(data.columns):,} predictors"
        if shape:
            # The files' own size, which `embed` sees, and not that of their copies.
            sizes = {shape} if data.originals is None else {x.size for x in data.originals}
            size = "{}×{}".format(*min(sizes)) if len(sizes) == 1 else "several sizes"
            what = f"images of {size}"
        groups = ""
        if data.groups is not None:
            units = len(np.unique(data.groups))
            groups = f", in {units:,} {'unrelated sets' if self.groups is None else 'groups'}"
        counts = [f"{x} {n:,}" for x, n in zip(self.classes, data.class_counts(), strict=True)]
        if self.positive is not None:
            counts[self.positive] += " (positive)"
        if self.follow_up is not None and (times := self.outcome.times) is not None:
            return (
                f"{len(data):,} {what}{groups}. The event is '{self.classes[self.positive or 0]}':"
                f" {times.has_event.sum():,} had it {self.follow_up.by_when}, and"
                f" {times.is_lost.sum():,} were censored earlier."
            )
        return f"{len(data):,} {what}{groups}. Classes: {listing(counts, 10)}."

    def noting(self, *findings: Finding) -> "Dataset":
        return replace(self, findings=(*self.findings, *findings))

    def grouped(self, groups: Ints | None) -> "Dataset":
        return replace(self, samples=replace(self.samples, groups=groups))

    def take(self, rows: Ints, reason: str = "not sampled") -> "Dataset":
        """Keeps these rows, and records the `reason` for leaving out the others."""
        return replace(
            self,
            flow=self.flow.without(len(self.rows) - len(rows), reason),
            samples=self.samples.take(rows),
            outcome=self.outcome.take(rows),
            extra=None if self.extra is None else self.extra.take(rows),
            rows=self.rows[rows],
            folds=None if self.folds is None else self.folds[rows],
            ids=None if self.ids is None else self.ids[rows],
            groups=None if self.groups is None else self.groups[rows],
            sites=None if self.sites is None else self.sites[rows],
            held_out=None if self.held_out is None else self.held_out[rows],
        )

    def sample(self, size: int, seed: int) -> "Dataset":
        """A stratified sample. A user's test rows are all kept."""
        y, held = self.samples.y, self.own_test_rows
        reserved = np.zeros(len(y), dtype=bool) if held is None else held
        pool = np.flatnonzero(~reserved)
        if size >= len(pool):
            return self
        # Unlabelled rows are one more stratum. What a holdout leaves keeps every class.
        kept = holdout(y[pool] + 1, None, len(pool) - size, np.random.default_rng(seed)).train
        return self.take(np.union1d(pool[kept], np.flatnonzero(reserved)))


def by_patient(dataset: Dataset, rule: Aggregate | None) -> Dataset:
    """The dataset with the patient as its unit of analysis, for `aggregate`."""
    if rule is None:
        return dataset
    dataset, known = replace(dataset, aggregate=rule), dataset.outcome.known
    if dataset.groups is None or (patients := dataset.merged_patients) is None:
        raise DataError("`aggregate` merges each patient's rows, so it needs `group`.")
    names, y = dataset.groups[known], dataset.samples.y[known]
    _, first, patient = np.unique(patients[known], return_index=True, return_inverse=True)
    if len(dataset.classes) > 2 and len(mixed := np.unique(names[y != y[first][patient]])):
        raise DataError(
            "`aggregate` needs one class for each patient, but the rows of"
            f" {listing(mixed.tolist())} disagree. Merge the classes into two with `classes`, or"
            " leave out `aggregate`."
        )
    if n_moved := len(np.unique(patients[np.flatnonzero(dataset.sites != dataset.main_sites)])):
        note = (
            f"Patients with rows from several sites: {n_moved:,}. Each counts once, at the site"
            " with most of their rows."
        )
        dataset = dataset.noting(Finding("several_sites", note))
    return dataset
