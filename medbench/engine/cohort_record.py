"""The record of a cohort: its cells, rows and splits."""

from dataclasses import replace
from itertools import product
from typing import Final

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.core.reducer import Selector
from medbench.core.samples import Samples
from medbench.data.checks.audit import audit
from medbench.data.checks.external_test import about_training
from medbench.data.checksums import fingerprints
from medbench.data.dataset import Dataset
from medbench.data.participants import SEVERAL, Participants, parameter_counts, participants
from medbench.data.source import Source
from medbench.engine.keys import data_checksum
from medbench.engine.schemes import Split
from medbench.records.run import Cell, Cohort, CohortRows, DataSummary, SplitRecord
from medbench.spec.building import build_model, build_reducer, columns_read_by
from medbench.spec.entries import options_text, settings_of
from medbench.spec.experiment import CV, DatasetEntry, ReducerEntry
from medbench.spec.record import with_defaults

NO_REDUCER = ReducerEntry(label="none", series="none")
_MANY_UNKNOWN = 0.1


def empty_cohort(entry: DatasetEntry, name: str, cv: CV) -> Cohort:
    """The record of a cohort, as far as it is known without its data."""
    # A model that reads one column has one cell, whatever the reducers.
    reducers = (*entry.reducers, NO_REDUCER)
    cells = [
        Cell(
            reducer=with_defaults(reducer),
            model=with_defaults(model),
            labelled=labelled,
            params=options_text(settings_of(reducer) | settings_of(model)),
        )
        for reducer, model, labelled in product(reducers, entry.models, cv.labelled)
        if (reducer is NO_REDUCER) == (columns_read_by(model) is not None)
    ]
    kind: Final = "external" if cv.scheme == "fixed" else "cross-validated"
    return Cohort(name=name, dataset=entry.title, kind=kind, cv=cv, cells=cells)


def describe_cohort(
    cohort: Cohort, dataset: Dataset, source: Source, splits: list[Split], *, outline: bool = False
) -> Cohort:
    data, pool, cv = dataset.samples, splits[0].pool, cohort.cv
    is_apart = cohort.kind == "external" and not splits[0].tests_own_rows
    tested, totals = ~pool if is_apart else pool, dataset.outcome.class_counts()
    rows = CohortRows(
        outcome=dataset.outcome,
        numbers=dataset.rows,
        ids=dataset.ids,
        groups=dataset.groups,
        group_codes=data.groups,
        sites=dataset.main_sites,
    )
    summary = DataSummary(
        checksum="" if outline else data_checksum(data),
        n_rows=int(pool.sum()),
        n_unlabelled=int((pool & ~dataset.outcome.known).sum()),
        n_features=len(data.columns),
        images=data.columns.image_shape is not None,
        missing=not data.columns.complete,
        categories=bool(data.columns.levels),
        n_patients=dataset.count_patients(pool),
        source_checksum=dataset.source_checksum,
        fingerprints=() if outline else fingerprints(data),
    )
    is_weighted = dataset.outcome.weights() is not None
    people = participants(dataset, source, tested, pool, outline=outline)
    if people.predictors and not splits[0].tests_own_rows:
        counts = parameter_counts(data, pool)
        people = replace(people, n_parameters=max(_n_terms(x, data, counts) for x in cohort.cells))
    is_whole = splits[0].tests_own_rows or tested.all()
    described = dataset if is_whole else dataset.take(np.flatnonzero(tested))
    return replace(
        cohort,
        cv=replace(cv, folds=splits[-1].fold + 1) if cv.scheme == "kfold" else cv,
        rows=rows,
        data=summary,
        evaluation_only=splits[0].tests_own_rows,
        aggregate=dataset.aggregate,
        participants=people,
        splits=[_split_record(x, dataset, totals, cv.inner, is_weighted) for x in splits],
        rebalanced=splits[0].withheld is not None
        and not cv.by
        and splits[-1].fold + 1 == summary.n_patients,
        overview="Test set: " * is_apart + described.overview(),
        findings=(audit(dataset) if cohort.kind == "external" else about_training(audit(dataset)))
        + _small_classes(dataset, cv, splits)
        + _varying(people)
        + _without_outcome(dataset, tested),
    )


def _n_terms(cell: Cell, data: Samples, counts: Ints) -> int:
    """The terms that a cell fits. Predictors that the data choose among all count (Riley)."""
    if columns_read_by(cell.model) is not None:
        return 0
    kept = np.arange(len(counts))
    for step in cell.reducer.steps[:1]:
        reducers = [] if step.is_plugin else [build_reducer(step, 0, x) for x in step.choices()]
        if named := [
            x.fit_samples(data).selected_ for x in reducers if isinstance(x, Selector) and x.rowwise
        ]:
            kept = np.unique(np.concatenate(named))
    step, columns = cell.model.step, data.columns.take(kept)
    models = [] if step.is_plugin else [build_model(step, 0, x) for x in step.choices()]
    return int(counts[kept].sum()) + max((x.added_terms(columns) for x in models), default=0)


def _split_record(
    split: Split, dataset: Dataset, totals: Ints, inner: int | None, is_weighted: bool
) -> SplitRecord:
    train = split.train(dataset.samples)
    if inner and inner > (units := dataset.count_patients(train)):
        raise DataError(f"`inner` is {inner}, but a training set allows {units}.")
    # The rows that are left out are the fewer to count.
    counts = totals - dataset.outcome.class_counts(~train)
    sizes: Ints | Floats = dataset.patient_counts(train) if dataset.aggregate else counts
    if is_weighted:
        sizes = dataset.outcome.class_totals(train)
    return SplitRecord(
        repeat=split.repeat,
        fold=split.fold,
        test=split.test,
        n_train=int(counts.sum()),
        majority=int(sizes.argmax()),
    )


def _small_classes(dataset: Dataset, cv: CV, splits: list[Split]) -> list[Finding]:
    outcome, classes, folds = dataset.outcome, dataset.classes, splits[-1].fold + 1
    counts = outcome.class_counts(splits[0].pool) if cv.scheme == "kfold" else ()
    small = [f"{name} ({n})" for name, n in zip(classes, counts, strict=False) if 0 < n < folds]
    tested = outcome.class_counts(np.concatenate([x.test for x in splits]))
    untested = [name for name, count in zip(classes, tested, strict=True) if not count]
    notes = {
        f"With fewer rows than the {folds} folds, some test folds lack": small,
        f"The {cv.scheme} test rows, and so the metrics, lack": untested,
    }
    return [
        Finding("small_class", f"{x}: {listing(names)}.") for x, names in notes.items() if names
    ]


def _varying(people: Participants) -> list[Finding]:
    names = [x.variable for x in people.subgroups if x.levels[x.codes.max()] == SEVERAL]
    note = f"Patients whose rows differ in {listing(names)} are the subgroup '{SEVERAL}'."
    return [Finding("several_levels", note)] if names else []


def _without_outcome(dataset: Dataset, rows: Bools) -> list[Finding]:
    known, groups = dataset.outcome.known, dataset.samples.groups
    n_patients = np.count_nonzero(rows) if groups is None else len(np.unique(groups[rows]))
    if known.all() or (share := 1 - dataset.count_patients(rows) / n_patients) <= _MANY_UNKNOWN:
        return []
    caveat = (
        f"{share:.0%} of the patients have no outcome, and are left out. If those were followed too"
        " briefly to tell, the others have too many events, so risks learned from them are too high"
        " and right ones look too low."
    )
    advice = " Give their `time` instead." if dataset.outcome.times is None else ""
    return [Finding("no_outcome", caveat + advice, "caveat")] if len(dataset.classes) == 2 else []
