"""A cohort's cells side by side: their ranking, and their comparisons."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult, prediction_set
from medbench.core.arrays import Ints
from medbench.core.findings import Finding
from medbench.records.fits import Explanation, Failure, FitResult, TaskResult
from medbench.records.run import Cell, Cohort, DataSummary, Rows
from medbench.stats.comparison import Comparison, compare, holm
from medbench.stats.evaluation import Evaluation
from medbench.stats.predictions import Design

# Gives the results that have these keys, from wherever they are kept.
Fetch = Callable[[list[str]], list[TaskResult]]

# Past this many cells, each is compared with the leader alone.
_MAX_FOR_ALL_PAIRS = 200
_LEAK = "leaky: the reducer saw the test rows"
_NO_LEAK = "`fit_on: all` never uses a fixed test set, so this does not measure the leak"
_INVERTED = "below chance, an artefact of leave-one-out on weak data; use `kfold`"


class Pair(NamedTuple):
    a: CellResult
    b: CellResult
    comparison: Comparison
    p_holm: float


class CohortResult:
    def __init__(self, record: Cohort, metric: str, fetch: Fetch) -> None:
        self.record, self.name, self.cv, self._metric = record, record.name, record.cv, metric
        self.cells = [self._cell_result(cell, fetch) for cell in record.cells]
        for result in self.cells:
            if result.ok and (permuted := result.cell.permuted_keys):
                result.permuted = np.array([self._permuted(fetch(keys)) for keys in permuted])
                if failed := int(np.isnan(result.permuted).sum()):
                    note = f"{failed} permutations gave no figure, and count against it"
                    result.remarks.append(Finding("permutations", note))

    def _cell_result(self, cell: Cell, fetch: Fetch) -> CellResult:
        stored = fetch(cell.keys)
        error = next((x.error for x in stored if isinstance(x, Failure)), self.record.error)
        result = CellResult(cell, self._label(cell), error)
        if cell.leaky:
            result.remarks.append(Finding("leaky", _NO_LEAK if self.is_external else _LEAK))
        if error:
            return result
        result.design, result.fits = self.design, [x for x in stored if isinstance(x, FitResult)]
        if self.is_inverted(result):
            result.remarks.append(Finding("inverted", _INVERTED))
        for final in fetch(cell.explanation_keys):
            if isinstance(final, Explanation):
                result.explanation = final
            elif isinstance(final, Failure):
                result.remarks.append(Finding("fit", f"the fit on all rows failed: {final.error}"))
        return result

    def is_inverted(self, result: CellResult) -> bool:
        """Leave-one-out makes a test row's class the rarer in training, and some models follow."""
        if self.cv.scheme != "loo":
            return False
        return result.estimate("balanced_accuracy").hi < 1 / len(np.unique(self.design.y_true))

    def _permuted(self, stored: list[TaskResult]) -> float:
        fits = [x for x in stored if isinstance(x, FitResult)]
        if len(fits) < len(stored):
            return np.nan
        split = np.repeat(np.arange(len(fits)), [len(fit.y_true) for fit in fits])
        design = replace(self.design, y_true=np.concatenate([x.y_true for x in fits]), split=split)
        return Evaluation(prediction_set(design, fits)).value(self.metric)

    def _label(self, cell: Cell) -> str:
        label = cell.model.label
        if cell.reducer.label != "none":
            label = f"{cell.reducer.label} + {label}"
        if len(self.cv.labelled) > 1:
            label += f" at {cell.labelled * 100:g}% labels"
        return f"{label} (leaky)" if cell.leaky else label

    @property
    def is_external(self) -> bool:
        return self.record.kind == "external"

    @property
    def rows(self) -> Rows:
        assert self.record.rows is not None
        return self.record.rows

    @property
    def data(self) -> DataSummary:
        assert self.record.data is not None
        return self.record.data

    @cached_property
    def tested(self) -> Ints:
        """The dataset's row for each prediction."""
        return np.concatenate([split.test for split in self.record.splits])

    @cached_property
    def design(self) -> Design:
        rows, splits = self.rows, self.record.splits
        n_test = np.array([len(split.test) for split in splits])
        return Design(
            n_classes=len(rows.classes),
            positive=rows.positive,
            y_true=rows.y[self.tested],
            split=np.repeat(np.arange(len(splits)), n_test),
            patient=self.tested if rows.group_codes is None else rows.group_codes[self.tested],
            repeat=np.array([split.repeat for split in splits]),
            n_train=np.array([split.n_train for split in splits]),
            n_test=n_test,
            fixed=self.is_external,
        )

    @cached_property
    def baseline_accuracy(self) -> float:
        if self.record.error:
            return np.nan
        majority = np.array([split.majority for split in self.record.splits])
        return float(np.mean(majority[self.design.split] == self.design.y_true))

    @cached_property
    def metric(self) -> str:
        """The spec's, unless this scheme leaves it undefined, as leave-one-out does AUC."""
        for metric in (self._metric, "balanced_accuracy", "accuracy"):
            if any(not np.isnan(cell.estimate(metric).value) for cell in self.cells):
                return metric
        return self._metric

    def value(self, cell: CellResult) -> float:
        return cell.estimate(self.metric).value

    @cached_property
    def ranked(self) -> list[CellResult]:
        """Best first. Failed and leaky cells are never ranked."""
        fair = [x for x in self.cells if not x.cell.leaky and not np.isnan(self.value(x))]
        return sorted(fair, key=lambda cell: (-round(self.value(cell), 12), cell.label))

    @property
    def ordered(self) -> list[CellResult]:
        """The ranked cells, then the rest."""
        ranked = set(self.ranked)
        return self.ranked + [cell for cell in self.cells if cell not in ranked]

    @cached_property
    def pairs(self) -> list[Pair]:
        """In each pair, `a` is the better."""
        ranked = self.ranked
        few = len(ranked) <= _MAX_FOR_ALL_PAIRS
        chosen = list(combinations(ranked, 2)) if few else [(ranked[0], x) for x in ranked[1:]]
        tests = [compare(a.evaluation, b.evaluation, self.metric) for a, b in chosen]
        adjusted = holm(np.array([comparison.p for comparison in tests]))
        return [Pair(a, b, x, p) for (a, b), x, p in zip(chosen, tests, adjusted, strict=True)]

    def cell(self, model: str, reducer: str = "none", labelled: float | None = None) -> CellResult:
        for result in self.cells:
            cell = result.cell
            named = (cell.model.label, cell.reducer.label) == (model, reducer)
            if named and labelled in (None, cell.labelled):
                return result
        raise KeyError(f"{self.name} has no cell {reducer} + {model}")
