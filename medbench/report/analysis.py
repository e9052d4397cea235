"""A stored run with its statistics: what every table, figure and sentence is made from."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Ints
from medbench.engine.records import Cell, Rows, Run, Trial
from medbench.engine.store import Store
from medbench.report.cells import CellResult, evaluated, joined
from medbench.stats.comparison import Comparison, compare, holm
from medbench.stats.friedman import Friedman, friedman
from medbench.stats.predictions import Design

# Past this many cells, each is compared with the leader alone.
_MOST_FOR_ALL_PAIRS = 200
_LEAK = "leaky: the reducer saw the test rows"
_NO_LEAK = "`fit_on: all` never uses a fixed test set, so this does not measure the leak"
_INVERTED = "below chance, an artefact of leave-one-out on weak data; use `kfold`"


class Pair(NamedTuple):
    a: CellResult
    b: CellResult
    comparison: Comparison
    p_holm: float


class TrialResult:
    def __init__(self, trial: Trial, metric: str, store: Store) -> None:
        self.trial, self.name, self._metric = trial, trial.name, metric
        self.cells = [self._load(cell, store) for cell in trial.cells]
        for result in self.cells:
            if result.ok and result.cell.permuted_keys:
                self._load_shuffles(result, store)

    def _load(self, cell: Cell, store: Store) -> CellResult:
        design = None if self.trial.error else self.design
        outcomes = store.outcomes(cell.keys)
        result = CellResult(cell, self._label(cell), design, outcomes, self.trial.error)
        if cell.leaky:
            result.extra_notes.append(_NO_LEAK if self.trial.cv["scheme"] == "fixed" else _LEAK)
        if not result.ok:
            return result
        if self.is_inverted(result):
            result.extra_notes.append(_INVERTED)
        for final in store.outcomes(cell.explanation_keys):
            result.explanation = final.artifacts
            result.extra_notes += [f"the fit on all rows failed: {final.error}"] * bool(final.error)
        return result

    def is_inverted(self, result: CellResult) -> bool:
        """Leave-one-out makes a test row's class the rarer in training, and some models follow."""
        if self.trial.cv["scheme"] != "loo":
            return False
        return result.estimate("balanced_accuracy").hi < 1 / len(np.unique(self.design.truth))

    def _load_shuffles(self, result: CellResult, store: Store) -> None:
        result.shuffled = np.array([self._shuffled(x, store) for x in result.cell.permuted_keys])
        if failed := int(np.isnan(result.shuffled).sum()):
            result.extra_notes.append(f"{failed} permutations gave no figure, and count against it")

    def _shuffled(self, keys: list[str], store: Store) -> float:
        outcomes = store.outcomes(keys)
        if any(outcome.error for outcome in outcomes):
            return np.nan
        sizes = [len(joined([outcome], "truth")) for outcome in outcomes]
        split = np.repeat(np.arange(len(sizes)), sizes)
        design = replace(self.design, truth=joined(outcomes, "truth"), split=split)
        return evaluated(design, outcomes).value(self.metric)

    def _label(self, cell: Cell) -> str:
        label = cell.model if cell.reducer == "none" else f"{cell.reducer} + {cell.model}"
        if len(self.trial.cv["labelled"]) > 1:
            label += f" at {cell.labelled * 100:g}% labels"
        return label + " (leaky)" * cell.leaky

    @property
    def rows(self) -> Rows:
        assert self.trial.rows is not None
        return self.trial.rows

    @cached_property
    def tested(self) -> Ints:
        """The dataset's row for each prediction."""
        return np.concatenate([split.test for split in self.trial.splits])

    @cached_property
    def design(self) -> Design:
        rows, splits = self.rows, self.trial.splits
        return Design(
            n_classes=len(rows.classes),
            positive=rows.positive,
            truth=rows.y[self.tested],
            split=np.repeat(np.arange(len(splits)), [len(split.test) for split in splits]),
            patient=self.tested if rows.group_codes is None else rows.group_codes[self.tested],
            repeat=np.array([split.repeat for split in splits]),
            n_train=np.array([split.n_train for split in splits]),
            fixed=self.trial.cv["scheme"] == "fixed",
        )

    @cached_property
    def baseline_accuracy(self) -> float:
        if self.trial.error:
            return np.nan
        majority = np.array([split.majority for split in self.trial.splits])
        return float(np.mean(majority[self.design.split] == self.design.truth))

    @cached_property
    def metric(self) -> str:
        """The spec's, unless this scheme leaves it undefined, as leave-one-out does AUC."""
        for metric in (self._metric, "balanced_accuracy", "accuracy"):
            if any(not np.isnan(cell.estimate(metric).value) for cell in self.cells):
                return metric
        return self._metric

    @cached_property
    def ranked(self) -> list[CellResult]:
        """Best first. Failed and leaky cells are never ranked."""
        fair = [x for x in self.cells if not x.cell.leaky and not np.isnan(self.merit(x))]
        return sorted(fair, key=lambda cell: (-round(self.merit(cell), 12), cell.label))

    @property
    def ordered(self) -> list[CellResult]:
        """The ranked cells, then the rest."""
        ranked = set(self.ranked)
        return self.ranked + [cell for cell in self.cells if cell not in ranked]

    def merit(self, cell: CellResult) -> float:
        return cell.estimate(self.metric).value

    @cached_property
    def pairs(self) -> list[Pair]:
        """In each pair, `a` is the better."""
        ranked = self.ranked
        few = len(ranked) <= _MOST_FOR_ALL_PAIRS
        chosen = list(combinations(ranked, 2)) if few else [(ranked[0], x) for x in ranked[1:]]
        found = [compare(a.evaluation, b.evaluation, self.metric) for a, b in chosen]
        adjusted = holm(np.array([comparison.p for comparison in found]))
        return [Pair(a, b, x, p) for (a, b), x, p in zip(chosen, found, adjusted, strict=True)]

    def cell(self, model: str, reducer: str = "none", labelled: float | None = None) -> CellResult:
        for result in self.cells:
            cell = result.cell
            if (cell.model, cell.reducer) == (model, reducer) and labelled in (None, cell.labelled):
                return result
        raise KeyError(f"{self.name} has no cell {reducer} + {model}")


class Ranking(NamedTuple):
    labels: list[str]
    n_datasets: int
    test: Friedman


@dataclass(eq=False)
class Analysis:
    run: Run
    trials: list[TrialResult]

    @property
    def complete(self) -> bool:
        return all(cell.ok for trial in self.trials for cell in trial.cells)

    @cached_property
    def ranking(self) -> Ranking | None:
        """Across datasets, of the cells that they all have. An external test is no new dataset."""
        names = {trial.name for trial in self.trials}
        merits = [
            {cell.label: trial.merit(cell) for cell in trial.ranked}
            for trial in self.trials
            if trial.ranked and not any(trial.name == f"{name} (external)" for name in names)
        ]
        labels = [label for label in (merits or [{}])[0] if all(label in x for x in merits)]
        if len(merits) < 2 or len(labels) < 3:
            return None
        values = np.array([[merit[label] for label in labels] for merit in merits])
        return Ranking(labels, len(merits), friedman(values))


def analyse(store: Store) -> Analysis:
    run = store.run()
    return Analysis(run, [TrialResult(trial, run.metric, store) for trial in run.trials])
