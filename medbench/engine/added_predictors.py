"""Tests whether the predictors that a cell adds to the reference's carry information."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, taken
from medbench.core.errors import FitError
from medbench.core.names import matching
from medbench.core.privacy import MIN_PATIENTS, patient_counts
from medbench.core.samples import Samples
from medbench.data.dataset import Dataset
from medbench.engine.scores import samples_for
from medbench.records.run import AddedTest, Cell
from medbench.reducers.columns import NamedColumns
from medbench.spec.building import build_reducer, columns_read_by, existing_model
from medbench.stats.aggregation import representatives
from medbench.stats.score_test import independent_terms, score_test, with_spline

# The patients of the rarer class that each added term needs, and each of the reference's.
_FOR_AN_ADDED_TERM, _FOR_A_REFERENCE_TERM = 5, 2


def added_tests(
    dataset: Dataset, cells: list[Cell], reference: str | None, training: Bools
) -> tuple[AddedTest, ...]:
    """Gives each set of predictors, other than the reference's, a test or the reason for none."""
    cells = [cell for cell in cells if not cell.leaky]
    if (base := next((cell for cell in cells if cell.name == reference), None)) is None:
        return ()
    old, sets = _predictors(dataset, base), dict[frozenset[str] | None, dict[str, None]]()
    for cell in cells:
        if (names := _predictors(dataset, cell)) != old:
            sets.setdefault(names, {})[cell.name] = None
    tests = []
    for names, members in sets.items():
        test = AddedTest(cells=tuple(members))
        if old is None or names is None:
            test = replace(test, obstacle="not_fixed")
        elif not (names > old and names - old <= set(dataset.samples.columns.names.tolist())):
            test = replace(test, obstacle="not_nested")
        elif len(dataset.classes) != 2:
            test = replace(test, obstacle="classes")
        else:
            rows = dataset.take(np.flatnonzero(training))
            test = _tested(test, rows, base, old, names - old)
        tests.append(test)
    return tuple(tests)


def _predictors(dataset: Dataset, cell: Cell) -> frozenset[str] | None:
    """Names the columns that a cell is given, or None if tuning or an earlier step decides."""
    data = dataset.samples
    if (read := columns_read_by(cell.model)) is not None:
        names = data.columns.names.tolist()
        return frozenset(next((names[at] for at in matching(x, names)), x) for x in read)
    columns, is_leading = data.columns, True
    for step in cell.reducer.steps:
        if step.is_plugin or not isinstance(reducer := build_reducer(step, 0), NamedColumns):
            is_leading = False
        elif step.tune or not is_leading:
            return None
        else:
            # A later step that names a column which an earlier one left out fails in its own cell.
            with suppress(FitError):
                columns = columns.take(reducer.named(columns))
    return frozenset(columns.names.tolist())


def _tested(
    test: AddedTest, dataset: Dataset, reference: Cell, old: frozenset[str], new: frozenset[str]
) -> AddedTest:
    outcome, merged = dataset.outcome, dataset.merged_patients
    rows: Ints
    if merged is None:
        dataset = dataset.take(np.flatnonzero(outcome.known))
        outcome, rows = dataset.outcome, np.arange(len(dataset.samples))
    else:
        rows = representatives(outcome.y, dataset.positive, merged)
        rows = rows[outcome.known[rows]]
    data, y = dataset.samples, outcome.y[rows]
    patients = taken(data.groups, rows)
    n_rarer = int(patient_counts(y, 2, patients).min())
    test = replace(test, n_rarer=n_rarer)
    # Spares a gene matrix the algebra.
    if len(new) > n_rarer:
        return replace(test, obstacle="many_added")
    if len(old) > n_rarer and existing_model(reference.model) is None:
        return replace(test, obstacle="many_in_reference")

    def stacked(terms: list[Floats]) -> Floats:
        matrix = np.hstack(terms)
        return matrix if merged is None else _patient_means(matrix, merged)[merged[rows]]

    given, extra = (np.flatnonzero(np.isin(data.columns.names, [*x])).tolist() for x in (old, new))
    if (existing := existing_model(reference.model)) is None:
        terms = [_terms(data, x, curved=True) for x in given]
    else:
        terms = [with_spline(existing.predictor(samples_for(dataset, reference.model)))]
    # The added columns' gaps are adjusted for, so a marker gains nothing by having been ordered.
    base = stacked([*terms, *(_gaps(data, x) for x in (*given, *extra))])
    added = independent_terms(stacked([_terms(data, x, curved=False) for x in extra]), base)
    if not added.shape[1]:
        return replace(test, obstacle="collinear")
    if added.shape[1] * _FOR_AN_ADDED_TERM > n_rarer:
        return replace(test, obstacle="many_added")
    if independent_terms(base).shape[1] * _FOR_A_REFERENCE_TERM > n_rarer:
        return replace(test, obstacle="many_in_reference")
    times = outcome.times
    result = score_test(base, added, y if times is None else times.take(rows), patients)
    if np.isnan(result.p):
        return replace(test, obstacle="separated")
    names = tuple(data.columns.names[extra].tolist())
    return replace(test, added=names, statistic=result.statistic, df=result.df, p=result.p)


def _terms(data: Samples, column: int, *, curved: bool) -> Floats:
    """Codes a column for a regression, with its median or commonest level in any gap."""
    values = data.X[:, column].astype(float)
    if not (known := ~np.isnan(values)).any():
        return np.empty((len(values), 0))
    if column not in data.columns.levels:
        values = np.where(known, values, np.median(values[known]))
        return with_spline(values) if curved else values[:, None]
    groups = taken(data.groups, known)
    counts = patient_counts(values[known].astype(np.intp), len(data.columns.levels[column]), groups)
    is_rare = counts < MIN_PATIENTS
    indicators = [values == x for x in np.flatnonzero(~is_rare) if x != counts.argmax()]
    # Rare levels share a term. If even that is rare, they join the commonest level.
    return _common(np.column_stack([*indicators, np.isin(values, np.flatnonzero(is_rare))]))


def _gaps(data: Samples, column: int) -> Floats:
    return _common(np.isnan(data.X[:, [column]]))


def _common(indicators: Bools) -> Floats:
    return indicators[:, indicators.sum(axis=0) >= MIN_PATIENTS].astype(float)


def _patient_means(terms: Floats, patients: Ints) -> Floats:
    # Taken about the first row, so that a constant term stays exactly constant.
    sums = np.zeros((patients.max() + 1, terms.shape[1]))
    np.add.at(sums, patients, terms - terms[0])
    return np.asarray(sums / np.maximum(np.bincount(patients), 1)[:, None])
