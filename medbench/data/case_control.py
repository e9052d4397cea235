"""Reads `prevalence`: which rows are a case-control sample, and of what population."""

from dataclasses import replace

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.case_control import CaseControl
from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.core.outcome import Outcome
from medbench.data.dataset import Dataset
from medbench.data.source import Source


def with_prevalence(dataset: Dataset, source: Source, *, to_test: bool) -> Dataset:
    """Gives a dataset its population. A test file has its own, or else is taken as it is."""
    stated, of_test = source.prevalence, source.test.prevalence if source.test else None
    if stated is None and of_test is None:
        return dataset
    in_test = np.zeros(len(dataset.rows), dtype=bool)
    if source.test is not None and dataset.held_out is not None:
        in_test = dataset.held_out
    dataset = _weighed(dataset, np.where(in_test, of_test or np.nan, stated or np.nan))
    if stated is not None and of_test is None and to_test:
        sampled = share_of_cases(dataset.outcome, ~in_test)
        line = "`prevalence: {}` to `test`"
        if doubt := _unlike_population(dataset.outcome, in_test, stated, sampled, line):
            raise DataError(doubt.message)
    return dataset


def _weighed(dataset: Dataset, prevalence: Floats) -> Dataset:
    """The dataset with each row's population's share of positives, or NaN where it has none."""
    if len(dataset.classes) != 2 or dataset.positive is None or dataset.outcome.times is not None:
        raise DataError("`prevalence` needs two classes, one of them `positive`, and no `time`.")
    if dataset.aggregate is not None:
        raise DataError("`prevalence` needs one prediction a row, so it does not take `aggregate`.")
    outcome = CaseControl.of(dataset.outcome, prevalence)
    rows = prevalence == (wanted := prevalence[~np.isnan(prevalence)][0])
    message = (
        f"This is a case-control sample with {share_of_cases(outcome, rows):.0%} cases. Risks,"
        f" predictive values and net benefit are for a population with {100 * wanted:.3g}%, and"
        " hold only if its patients are like these cases and controls."
    )
    return replace(dataset, outcome=outcome).noting(Finding("case_control", message, "caveat"))


def share_of_cases(outcome: Outcome, rows: Bools) -> float:
    counts = outcome.class_counts(rows)
    return float(counts[outcome.positive] / max(counts.sum(), 1))


def _unlike_population(
    outcome: Outcome, rows: Bools, prevalence: float, sampled: float, line: str
) -> Finding | None:
    """A stop, if new rows' share of cases is nearer the training sample's than the population's."""
    share = share_of_cases(outcome, rows)
    if not 0 < share < 1:
        return None
    shares = np.array([share, prevalence, sampled])
    found, population, sample = np.log(shares / np.maximum(1 - shares, 1e-12))
    # A share that chance alone could take this far from the population's is no sign of sampling.
    error = 1 / np.sqrt(outcome.class_counts(rows).sum() * share * (1 - share))
    if abs(found - population) <= max(abs(found - sample), 3 * error):
        return None
    message = (
        f"{share:.0%} of the test patients are positive, against {100 * prevalence:.3g}% in the"
        f" population. If they too are a case-control sample, add {line.format(f'{prevalence:g}')}."
        f" If they are a whole cohort, add {line.format(f'{share:.4g}')}."
    )
    return Finding("case_control", message, "stop")


def validation_cohort(
    dataset: Dataset, stated: float | None, trained: tuple[float, ...]
) -> tuple[Dataset, list[Finding]]:
    """A saved model's new cohort with its stated prevalence, or a stop if it may need one."""
    if stated is not None:
        if not 0 < stated < 1:
            raise DataError("--prevalence is a share between 0 and 1, such as 0.07.")
        return _weighed(dataset, np.full(len(dataset.rows), stated)), []
    if not trained:
        return dataset, []
    outcome, (prevalence, sampled) = dataset.outcome, trained
    doubt = _unlike_population(outcome, outcome.known, prevalence, sampled, "--prevalence {}")
    return dataset, [doubt] if doubt else []
