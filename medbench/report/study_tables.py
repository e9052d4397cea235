"""The exported tables of a diagnostic study: its patients, subgroups, sites and net benefit."""

from collections.abc import Iterator

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.sites import across_sites
from medbench.analysis.subgroups import subgroups
from medbench.report.result_tables import cell_keys, level_columns
from medbench.report.sheet import Sheet, SheetRows
from medbench.stats.curves import THRESHOLDS, net_benefit_estimate, treat_all
from medbench.stats.description import MOMENTS, Description
from medbench.stats.measures import measures_for

_COHORT = ("dataset", "cohort", "variable", "level", "class", "n", "missing", "count", "share")
_POOLED = ("estimate", "lo", "hi", "new_lo", "new_hi", "i2")


def study_tables(cohorts: list[CohortResult]) -> dict[str, Sheet]:
    """The study's tables that have any rows."""
    cells = [(x, y, cell_keys(x, y)) for x in cohorts for y in x.cells if y.ok]
    tables = {
        "cohort": Sheet((row for x in cohorts for row in _table_one(x)), (*_COHORT, *MOMENTS)),
        "subgroups": Sheet(keys | rows for x, y, keys in cells for rows in _subgroups(x, y)),
        "across_sites": Sheet(
            keys | {"measure": name} | {column: getattr(pooled, column) for column in _POOLED}
            for x, y, keys in cells
            for name, pooled in across_sites(x, y).pooled.items()
        ),
        "net_benefit": Sheet(
            keys | _net_benefit(x, y)
            for x, y, keys in cells
            if y.has_probabilities and x.outcome.positive is not None
        ),
        "importance": Sheet(
            keys
            | {"feature": name, "importance": fall.difference, "lo": fall.lo, "hi": fall.hi}
            | {"metric": x.metric}
            for x, y, keys in cells
            if x.importance is not None and y is x.ranked[0]
            for name, fall in x.importance.falls.items()
        ),
    }
    return {name: sheet for name, sheet in tables.items() if sheet.blocks}


def _table_one(cohort: CohortResult) -> Iterator[SheetRows]:
    if (people := cohort.record.participants) is None:
        return
    before = {variable.name: variable for variable in people.training or ()}
    role = "test" if cohort.is_external else "training"
    parts = [("training", list(before.values()))] if cohort.internal is None else []
    for kind, variables in (*parts, (role, people.variables)):
        for variable in variables:
            keys: SheetRows = {"dataset": cohort.name, "cohort": kind, "variable": variable.name}
            if len(cohort.outcome.classes) == 2:
                keys["smd_classes"] = variable.class_difference(cohort.outcome.positive)
            if kind == "test" and variable.name in before:
                keys["smd_cohorts"] = before[variable.name].difference(0, variable, 0)
            for group, name in enumerate(("all", *cohort.outcome.classes)):
                yield keys | {"class": name} | _figures(variable, group)


def _figures(variable: Description, group: int) -> SheetRows:
    n, figures = variable.n_observed[group], variable.figures[group]
    counts: SheetRows = {"n": n, "missing": variable.n_missing[group]}
    if not variable.levels:
        return counts | {"level": ""} | dict(zip(MOMENTS, figures, strict=True))
    shares = figures / n if n else np.nan
    held = np.nan if np.isnan(figures[0]) else figures.astype(int)
    return counts | {"level": variable.levels, "count": held, "share": shares}


def _subgroups(cohort: CohortResult, cell: CellResult) -> Iterator[SheetRows]:
    for part in subgroups(cohort, cell):
        variable, levels = part
        columns = level_columns(level.evaluation for level in levels)
        large = [level.is_large_enough for level in levels]
        for name in (
            f"{x}{end}" for x in measures_for(cohort.design.truth) for end in ("", "_lo", "_hi")
        ):
            columns[name] = np.where(large, np.asarray(columns[name]), np.nan)
        p = {"p_difference": part.p_difference(cohort.metric)}
        yield {"variable": variable, "level": [level.name for level in levels], **columns, **p}


def _net_benefit(cohort: CohortResult, cell: CellResult) -> SheetRows:
    value, _, low, high = np.array([net_benefit_estimate(cell.evaluation, x) for x in THRESHOLDS]).T
    everyone = treat_all(cohort.prevalence, THRESHOLDS)
    benefit: SheetRows = {"threshold": THRESHOLDS, "net_benefit": value, "treat_all": everyone}
    return benefit | {"lo": low, "hi": high}
