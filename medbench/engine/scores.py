"""Models that read one column of the user's file, such as an existing score."""

from dataclasses import replace

import numpy as np

from medbench.core.errors import DataError
from medbench.core.samples import Samples
from medbench.data.dataset import Dataset
from medbench.data.loading import load_dataset
from medbench.spec.building import column_read_by
from medbench.spec.experiment import DatasetEntry, ModelEntry


def load_entry(entry: DatasetEntry, seed: int) -> tuple[DatasetEntry, Dataset]:
    """The dataset, with its scores' columns, and the entry with their `risk` and `cut` set."""
    entry = with_score_columns(entry)
    dataset = with_a_score(load_dataset(entry.source, entry.title, seed), entry.source.scores)
    all_tested = is_evaluation_only(entry, dataset)
    models = tuple(_settled(model, dataset, all_tested) for model in entry.models)
    return replace(entry, models=models), dataset


def with_score_columns(entry: DatasetEntry) -> DatasetEntry:
    columns = tuple(dict.fromkeys(filter(None, map(column_read_by, entry.models))))
    return replace(entry, source=replace(entry.source, scores=columns))


def with_a_score(dataset: Dataset, columns: tuple[str, ...]) -> Dataset:
    """The rows that have a value for every existing score."""
    if not columns:
        return dataset
    if len(dataset.classes) != 2:
        raise DataError("`score` needs two classes. Merge the others with `classes`.")
    # Every cell must have the same patients, and a score with a guessed value is not that score.
    scored = ~np.any([np.isnan(_column(dataset, name).X[:, 0]) for name in columns], axis=0)
    if not scored.all():
        dataset = dataset.take(np.flatnonzero(scored), "without a score")
        if not dataset.outcome.class_counts().all():
            raise DataError("The rows that have a score do not hold both classes.")
    return dataset


def is_evaluation_only(entry: DatasetEntry, dataset: Dataset) -> bool:
    """Whether nothing is to be fitted, so that all the rows can be one test set."""

    def needs_no_fit(model: ModelEntry) -> bool:
        if (column := column_read_by(model)) is None or model.calibrate or model.step.tune:
            return False
        on_a_risk = isinstance(model.threshold, float) and _is_risk(model, _column(dataset, column))
        return on_a_risk or model.rule("") in ("auto", "none")

    return not dataset.has_own_test_set and all(map(needs_no_fit, entry.models))


def samples_for(dataset: Dataset, entry: ModelEntry) -> Samples:
    column = column_read_by(entry)
    return dataset.samples if column is None else _column(dataset, column)


def _column(dataset: Dataset, name: str) -> Samples:
    assert dataset.extra is not None
    index = np.flatnonzero(dataset.extra.columns.names == name)[:1]
    columns = replace(dataset.extra.columns.take(index), complete=True)
    return replace(dataset.samples, X=dataset.extra.X[:, index], columns=columns)


def _is_risk(entry: ModelEntry, column: Samples) -> bool:
    stated, name = entry.step.options.get("risk"), column.columns.names[0]
    top = 100 if stated == "percent" else 1
    within = bool(0 <= column.X.min() <= column.X.max() <= top)
    if stated in (True, "percent") and not within:
        raise DataError(f"'{name}' is no risk: it has values outside 0 to {top}.")
    is_risk = within and stated is not False
    if isinstance(entry.threshold, float) and not (is_risk or entry.calibrate):
        raise DataError(
            f"`threshold: {entry.threshold:g}` is a risk, but '{name}' runs from"
            f" {column.X.min():g} to {column.X.max():g}. Add `risk: percent` if it is a risk in"
            " percent, or `calibrate: true` to learn its risks from these patients. For a cut-off"
            " on its own scale, use `cut`."
        )
    return is_risk


def _settled(entry: ModelEntry, dataset: Dataset, all_tested: bool) -> ModelEntry:
    if (column := column_read_by(entry)) is None:
        return entry
    options, is_risk = dict(entry.step.options), _is_risk(entry, _column(dataset, column))
    if options.get("risk") != "percent":
        options["risk"] = is_risk
    if all_tested and options.get("cut", "auto") == "auto":
        options["cut"] = "median"
    return replace(entry, step=replace(entry.step, options=options))
