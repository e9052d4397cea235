"""Describes a cohort's patients by counts and summaries, and never by a row's features."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from medbench.core.arrays import Bools, Ints, Texts
from medbench.core.errors import DataError
from medbench.core.glossary import Glossary
from medbench.core.outcome import Outcome
from medbench.core.privacy import RARE
from medbench.core.samples import UNLABELLED, Samples
from medbench.core.state import Saved
from medbench.data.dataset import Dataset
from medbench.data.source import Source, Subgroup
from medbench.reducers.one_hot import MAX_LEVELS
from medbench.stats.description import Description, Variable, describe, with_safe_levels
from medbench.stats.sample_size import largest_r_squared

# Past this many, predictors are not described one by one.
MAX_PREDICTORS = 100
_MAX_NUMBERS_AS_LEVELS = 10
SEVERAL = "(several)"


@dataclass(frozen=True, eq=False)
class Grouping(Saved, tag="grouping"):
    """The rows' subgroups by one variable."""

    variable: str
    levels: tuple[str, ...]
    codes: Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class Participants(Saved, tag="participants"):
    # Of the whole dataset: the rows read, and those left out, by reason.
    n_read: int
    left_out: dict[str, int]
    # Table 1, of this cohort's rows. An external test also has that of the training rows.
    variables: list[Description]
    training: list[Description] | None = None
    # Empty for wide data and images.
    predictors: tuple[str, ...] = ()
    # Of the largest regression among the cells. It is 0 where the predictors are many.
    n_parameters: int = 0
    # Of the rows that may be trained on.
    class_counts: tuple[int, ...] = ()
    expected_r2: float | None = None
    subgroups: list[Grouping] = field(default_factory=list)
    glossary: Glossary = field(default_factory=Glossary)


def variable_of(data: Samples, name: str, patients: Ints | None) -> Variable:
    index = data.columns.names.tolist().index(name)
    return Variable(name, data.X[:, index], data.columns.levels.get(index, ()), patients)


def _described(variables: list[Variable], outcome: Outcome, rows: Bools) -> list[Description]:
    y = np.where(rows, outcome.strata, UNLABELLED)
    return [describe(variable, y, len(outcome.classes)) for variable in variables]


def participants(
    dataset: Dataset, source: Source, tested: Bools, trained: Bools, *, outline: bool = False
) -> Participants:
    """`tested` and `trained` mark the rows that any split may test, and may train on."""
    data = dataset.samples
    is_narrow = len(data.columns) <= MAX_PREDICTORS and data.columns.image_shape is None
    predictors = tuple(data.columns.names.tolist()) if is_narrow else ()
    patients = people(data.groups, dataset.groups, dataset.sites)
    shown = () if outline else predictors
    variables = {name: with_safe_levels(variable_of(data, name, patients)) for name in shown}
    subgroups = [_levels_of(dataset, subgroup, patients) for subgroup in source.subgroups]
    if (extra := dataset.extra) is not None:
        for name in (*source.scores, *source.inputs):
            variables.setdefault(name, with_safe_levels(variable_of(extra, name, patients)))
    for subgroup, variable in zip(source.subgroups, subgroups, strict=True):
        name = f"{variable.name}, in bands" if subgroup.cuts else variable.name
        if name.casefold() not in map(str.casefold, variables):
            variables[name] = variable._replace(name=name)
    if dataset.sites is not None and (name := source.site or "site") not in variables:
        sites, codes = np.unique(dataset.sites, return_inverse=True)
        variables[name] = with_safe_levels(
            Variable(name, codes * 1.0, (*sites.tolist(),), patients)
        )
    class_counts = dataset.patient_counts(trained)
    if dataset.outcome.times is None:
        _check_r_squared(source.expected_r2, class_counts)
    listed, apart = list(variables.values()), not (tested & trained).any()
    return Participants(
        n_read=dataset.flow.read,
        left_out=dataset.flow.left_out,
        variables=_described(listed, dataset.outcome, tested),
        training=_described(listed, dataset.outcome, trained) if apart else None,
        predictors=predictors,
        class_counts=tuple(class_counts.tolist()),
        expected_r2=source.expected_r2,
        subgroups=[_grouping(variable, dataset.merged_patients) for variable in subgroups],
        glossary=dataset.glossary,
    )


def side_by_side(
    training: Description, variable: Variable, y: Ints
) -> tuple[Description, Description]:
    """Training's description beside a later cohort's, with the same levels. A new one is rare."""
    n_classes = len(training.n_observed) - 1
    if not training.levels:
        return training, describe(variable, y, n_classes)
    listed, known = [x for x in training.levels if x != RARE], ~np.isnan(variable.values)
    distinct, position = np.unique(variable.values[known], return_inverse=True)
    names = [variable.levels[int(x)] if variable.levels else f"{x:g}" for x in distinct]
    places = [listed.index(x) if x in listed else len(listed) for x in names]
    codes = np.full(len(y), np.nan)
    codes[known] = np.array(places)[position]
    if RARE not in training.levels and (codes == len(listed)).any():
        figures = np.column_stack([training.figures, 0 * training.figures[:, 0]])
        training = replace(training, levels=(*listed, RARE), figures=figures)
    return training, describe(variable._replace(values=codes, levels=training.levels), y, n_classes)


def people(codes: Ints | None, groups: Texts | None, sites: Texts | None) -> Ints | None:
    """Each row's patient, from its group's code. Groups that equal the sites are hospitals."""
    return None if sites is not None and np.array_equal(sites, np.asarray(groups)) else codes


def parameter_counts(data: Samples, trained: Bools) -> Ints:
    """Each column's parameters: one for each level but the first, and none for a constant."""
    # Most columns vary within their first rows, which spares a tall table a pass.
    head = data.X[np.flatnonzero(trained)[:1000]]
    counts: Ints = (np.fmax.reduce(head) > np.fmin.reduce(head)).astype(int)
    for index in np.flatnonzero(counts == 0).tolist():
        values = data.X[trained, index]
        counts[index] = np.fmax.reduce(values) > np.fmin.reduce(values)
    for index in data.columns.levels:
        codes = data.X[trained, index]
        counts[index] = np.clip(len(np.unique(codes[~np.isnan(codes)])) - 1, 0, MAX_LEVELS)
    return counts


def _check_r_squared(expected: float | None, counts: Ints) -> None:
    if not expected:
        return
    if len(counts) != 2 or not min(counts):
        raise DataError("`expected_r2` is for an outcome of two classes.")
    if expected >= (limit := 0.9 * largest_r_squared(counts[0] / sum(counts))):
        raise DataError(f"At this prevalence, `expected_r2` (Cox-Snell) must be under {limit:.2f}.")


def _levels_of(dataset: Dataset, subgroup: Subgroup, patients: Ints | None) -> Variable:
    assert dataset.extra is not None
    name, values, levels, _ = variable_of(dataset.extra, subgroup.column, patients)
    gaps = np.isnan(values)
    if cuts := subgroup.cuts:
        inner = (f"{low:g} to under {high:g}" for low, high in pairwise(cuts))
        levels = (f"under {cuts[0]:g}", *inner, f"{cuts[-1]:g} or over")
        return Variable(
            name, np.where(gaps, np.nan, np.searchsorted(cuts, values, "right")), levels, patients
        )
    if not levels:
        numbers = np.unique(values[~gaps])
        if len(numbers) > _MAX_NUMBERS_AS_LEVELS:
            raise DataError(
                f"`subgroups` names '{name}', which has {len(numbers):,} values. Give the limits of"
                f" its bands, such as `{{{name}: [{np.median(values[~gaps]):.3g}]}}`."
            )
        levels = tuple(f"{number:g}" for number in numbers)
        values = np.where(gaps, np.nan, np.searchsorted(numbers, values))
    return with_safe_levels(Variable(name, values, levels, patients))


def _grouping(variable: Variable, merged: Ints | None) -> Grouping:
    """The rows' levels. A `merged` patient has one, whichever row comes first."""
    gap, known = len(variable.levels), ~np.isnan(variable.values)
    codes = np.nan_to_num(variable.values, nan=gap).astype(np.int16)
    if merged is not None:
        least, greatest = np.full((2, merged.max() + 1), [[gap], [-1]], dtype=np.int16)
        np.minimum.at(least, merged, codes)
        np.maximum.at(greatest, merged[known], codes[known])
        codes = np.where(greatest > least, np.int16(gap + 1), least)[merged]
    return Grouping(variable.name, (*variable.levels, "(missing)", SEVERAL), codes)
