"""A cohort's cells side by side: their ranking, and their comparisons."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult, prediction_set
from medbench.analysis.contests import Contest, Contrast
from medbench.analysis.importance import Importance, importance
from medbench.core.arrays import Ints
from medbench.core.findings import Finding
from medbench.core.follow_up import FollowUp
from medbench.core.outcome import Outcome
from medbench.data.columns.patients import patient_codes
from medbench.records.fits import Explanation, Failure, FitResult, ShuffledFit, TaskResult
from medbench.records.run import Cell, Cohort, CohortRows, DataSummary, Run
from medbench.stats import nested
from medbench.stats.aggregation import patient_design
from medbench.stats.comparison import Comparison, compare, holm
from medbench.stats.measures import MEASURES
from medbench.stats.predictions import Design, PredictionSet, Scheme

# Gives the results that have these keys, from wherever they are kept.
Fetch = Callable[[list[str]], list[TaskResult]]

# Past this many cells, comparisons.csv has only the pairs that the verdict uses.
_MAX_FOR_ALL_PAIRS = 200
_LEAK = "leaky: the reducer saw the test rows"
_NO_LEAK = "`fit_on: all` never uses a fixed test set, so this does not measure the leak"


def first_error(results: list[TaskResult]) -> str:
    return next((x.error for x in results if isinstance(x, Failure)), "")


class Pair(NamedTuple):
    a: CellResult
    b: CellResult
    comparison: Comparison
    # Over all the pairs; and over those of the leader or the reference, if it is one of them.
    p_holm: float
    p_adjusted: float


class CohortResult:
    """One cohort's cells. An external one has its training rows' results as `internal`."""

    def __init__(
        self, record: Cohort, run: Run, fetch: Fetch, internal: "CohortResult | None" = None
    ) -> None:
        self.record, self.name, self.cv, self.internal = record, record.name, record.cv, internal
        self._metric, self._reference, self._fetch = run.metric, run.reference, fetch
        # The run is a study of these patients, and not a comparison over several datasets.
        self.is_whole_study = all(x.dataset == record.dataset for x in run.cohorts)
        # The rows of its dataset that another cohort tests, as an external set.
        others = (x for x in run.cohorts if x.dataset == record.dataset and x is not record)
        self.set_aside = [y.test for x in others if x.kind == "external" for y in x.splits]
        self.cells = [self._cell_result(cell) for cell in record.cells]

    def fetch_all(self) -> None:
        """Reads the refits and permutations, which a mere ranking of the cells can do without."""
        for cell in self.cells:
            if cell.ok and cell.cell.nested_keys:
                self._add_nested(cell)
        _ = self.refits, self.refits_without, [cell.permuted for cell in self.cells]

    def _cell_result(self, cell: Cell) -> CellResult:
        stored = self._fetch(cell.keys)
        error = first_error(stored) or self.record.error
        result = CellResult(cell, self.label(cell.name, cell), error)
        if cell.leaky:
            result.remarks.append(Finding("leaky", _NO_LEAK if self.is_external else _LEAK))
        if error:
            return result
        result.join, result.fits = self._joined, [x for x in stored if isinstance(x, FitResult)]
        result.measure_permuted = self._measure_permuted
        for final in self._fetch(cell.explanation_keys):
            if isinstance(final, Explanation):
                result.explanation = final
            elif isinstance(final, Failure):
                result.remarks.append(Finding("fit", f"the fit on all rows failed: {final.error}"))
        return result

    def _add_nested(self, cell: CellResult) -> None:
        stored = self._fetch(cell.cell.nested_keys)
        if error := first_error(stored):
            note = f"its intervals are not nested, since a fit on fewer rows failed: {error}"
            cell.remarks.append(Finding("fit", note))
        else:
            fits = [x for x in stored if isinstance(x, FitResult)]
            cell.nested = nested.NestedFits(prediction_set(*self._nested_units, fits))

    @cached_property
    def _nested_units(self) -> tuple[Design, Ints | slice]:
        assert self.record.nested_folds is not None
        tests, split, repeat = nested.layout(self.record.nested_folds)
        tested = np.concatenate(tests)
        truth, patient = self.outcome.truth(tested), self.rows.patients(tested)
        rows = Design(scheme="resampled", truth=truth, split=split, patient=patient, repeat=repeat)
        return self._units(rows, tested)

    def _measure_permuted(self, keys: list[str]) -> float:
        fits = [x for x in self._fetch(keys) if isinstance(x, FitResult)]
        if len(fits) < len(keys):
            return np.nan
        design = self._design([fit.donors for fit in fits if fit.donors is not None])
        units = self._units(design, self.tested_rows)
        return MEASURES[self.metric].value(prediction_set(*units, fits))

    def label(self, name: str, cell: Cell) -> str:
        """The name of a cell, or of its reducer, with its share of labels and any leak."""
        if len(self.cv.labelled) > 1:
            name += f" at {cell.labelled * 100:g}% labels"
        return f"{name} (leaky)" if cell.leaky else name

    @property
    def is_external(self) -> bool:
        return self.record.kind == "external"

    @property
    def is_validation(self) -> bool:
        """Whether it tests a model that was developed, and first tested, on other patients."""
        return self.internal is not None or self.record.frozen is not None

    @property
    def rows(self) -> CohortRows:
        assert self.record.rows is not None
        return self.record.rows

    @property
    def outcome(self) -> Outcome:
        return self.rows.outcome

    @property
    def by_when(self) -> str:
        """Words to put after a risk, such as " by 365 days". Without follow-up there are none."""
        return f" {self.outcome.by_when}" if isinstance(self.outcome, FollowUp) else ""

    @property
    def data(self) -> DataSummary:
        assert self.record.data is not None
        return self.record.data

    @cached_property
    def tested_rows(self) -> Ints:
        """The dataset's row for each of the fits' predictions."""
        return np.concatenate([split.test for split in self.record.splits])

    def _design(self, tests: list[Ints]) -> Design:
        tested, splits = np.concatenate(tests), self.record.splits
        scheme: Scheme = "leave-one-out" if self.record.rebalanced else "resampled"
        if self.is_external or len(splits) == 1:
            scheme = "test set"
        elif self.cv.scheme == "loo" and self.cv.by:
            scheme = "sites"
        truth = self.outcome.truth(tested)
        if scheme == "sites" and truth.times is not None:
            # Each site has its own pattern of censoring.
            weights = [self.outcome.truth(test).weights for test in tests]
            truth = replace(truth, weights=np.concatenate(weights))
        return Design(
            truth=truth,
            split=np.repeat(np.arange(len(splits)), list(map(len, tests))),
            patient=self.rows.patients(tested),
            repeat=np.array([split.repeat for split in splits]),
            scheme=scheme,
        )

    def _units(self, rows: Design, tested: Ints) -> tuple[Design, Ints | slice]:
        """The design of the units of analysis, and which of the rows' predictions are theirs."""
        if self.record.aggregate is None:
            return rows, slice(None)
        return patient_design(rows, self.merged_patients[tested])

    @cached_property
    def merged_patients(self) -> Ints:
        assert self.rows.groups is not None
        return patient_codes(self.rows.groups)

    @cached_property
    def _tested_units(self) -> tuple[Design, Ints | slice]:
        design = self._design([split.test for split in self.record.splits])
        return self._units(design, self.tested_rows)

    @property
    def design(self) -> Design:
        return self._tested_units[0]

    @cached_property
    def tested(self) -> Ints:
        """The dataset's row for each prediction. Under `aggregate`, the patient's first."""
        return self.tested_rows[self._tested_units[1]]

    def _joined(self, fits: list[FitResult]) -> PredictionSet:
        return prediction_set(*self._tested_units, fits)

    @cached_property
    def prevalence(self) -> float:
        return self.design.truth.prevalence

    @cached_property
    def baseline_accuracy(self) -> float:
        if self.record.error:
            return np.nan
        majority = np.array([split.majority for split in self.record.splits])
        return self.design.truth.accuracy(majority[self.design.split])

    @cached_property
    def metric(self) -> str:
        """The spec's metric, unless the scheme or a model without scores leaves it undefined."""
        cells = [cell for cell in self.cells if cell.ok]
        ranks = MEASURES[self._metric].reads == "ranks"
        candidates = [self._metric, "balanced_accuracy", "accuracy"]
        if ranks and any(cell.predictions.kind == "vote" for cell in cells):
            candidates.remove(self._metric)
        for metric in candidates:
            if any(not np.isnan(cell.evaluation.value(metric)) for cell in cells):
                return metric
        return self._metric

    def explained_classes(self, cell: CellResult) -> list[str]:
        """The names of the class codes in a cell's explanation."""
        return [self.outcome.classes[code] for code in cell.present]

    def value(self, cell: CellResult) -> float:
        return cell.evaluation.value(self.metric) if cell.ok else np.nan

    @cached_property
    def ranked(self) -> list[CellResult]:
        """The cells that neither failed nor leak, best first."""
        fair = [x for x in self.cells if not x.cell.leaky and not np.isnan(self.value(x))]
        return sorted(fair, key=lambda cell: (-round(self.value(cell), 12), cell.label))

    @property
    def main(self) -> CellResult:
        """The leader or, in a validation, development's leader, which a user would take."""
        if (earlier := self.internal) is None or not earlier.ranked:
            return self.ranked[0]
        cell = self.cells[earlier.cells.index(earlier.ranked[0])]
        return cell if cell in self.ranked else self.ranked[0]

    @property
    def refitted(self) -> CellResult:
        """The cell that has importances: the main one, unless an earlier release chose another."""
        return next((x for x in self.ranked if x.cell.importance_keys), self.main)

    @cached_property
    def refits(self) -> list[TaskResult]:
        """The leader's fits for importance."""
        return self._fetch(self.refitted.cell.importance_keys) if self.ranked else []

    @cached_property
    def refits_without(self) -> list[TaskResult]:
        """The leader's fits without its strongest predictors."""
        return self._fetch([*self.refitted.cell.without_keys]) if self.ranked else []

    @cached_property
    def importance(self) -> Importance | None:
        """The leader's importances, unless it has no refits or one of them failed."""
        fits = [x for x in self.refits if isinstance(x, ShuffledFit)]
        if not fits or len(fits) < len(self.refits):
            return None
        return importance(fits, self.rows, self.metric, self.design.scheme)

    @property
    def ordered(self) -> list[CellResult]:
        """The ranked cells, then the rest."""
        ranked = set(self.ranked)
        return self.ranked + [cell for cell in self.cells if cell not in ranked]

    @cached_property
    def contests(self) -> list[Contest]:
        """A contest for each share of labels, among the cells that had it."""
        shares = sorted({cell.cell.labelled for cell in self.ranked})
        by_share = ([x for x in self.ranked if x.cell.labelled == share] for share in shares)
        return [Contest(cells, self.metric, self._reference) for cells in by_share]

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """The comparisons that the verdict rests on."""
        by_contest = (x.with_reference if x.reference else x.with_leader for x in self.contests)
        return [contrast for contrasts in by_contest for contrast in contrasts]

    @cached_property
    def pairs(self) -> list[Pair]:
        """The rows of comparisons.csv. In each pair, `a` is the better."""
        adjusted = {frozenset((x.a, x.b)): x.p_adjusted for x in self.contrasts}
        if len(self.ranked) <= _MAX_FOR_ALL_PAIRS:
            chosen = list(combinations(self.ranked, 2))
        else:
            chosen = [(a, b) if x.difference >= 0 else (b, a) for a, b, x, _ in self.contrasts]
        tests = [compare(a.evaluation, b.evaluation, self.metric) for a, b in chosen]
        by_holm = holm(np.array([comparison.p for comparison in tests]))
        return [
            Pair(a, b, x, p, adjusted.get(frozenset((a, b)), np.nan))
            for (a, b), x, p in zip(chosen, tests, by_holm, strict=True)
        ]

    def cell(self, model: str, reducer: str = "none", labelled: float | None = None) -> CellResult:
        for result in self.cells:
            cell = result.cell
            named = (cell.model.label, cell.reducer.label) == (model, reducer)
            if named and labelled in (None, cell.labelled):
                return result
        raise KeyError(f"{self.name} has no cell {reducer} + {model}")


def cohort_results(run: Run, fetch: Fetch) -> list[CohortResult]:
    """A run's cohorts, each validation with its development."""
    cohorts, internal = list[CohortResult](), dict[str, CohortResult]()
    for record in run.cohorts:
        cohorts.append(CohortResult(record, run, fetch, internal.get(record.dataset)))
        internal.setdefault(record.dataset, cohorts[-1])
    return cohorts
