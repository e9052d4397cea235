"""Models that read the columns that they name: an existing score, or a published equation."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from medbench.core.errors import DataError
from medbench.core.options import Options
from medbench.core.protocols import IsScore, ReadsColumns
from medbench.core.samples import Samples
from medbench.data.dataset import Dataset
from medbench.data.loading import build_dataset, open_source
from medbench.data.table import Table
from medbench.spec.building import build_model, columns_read_by, existing_model
from medbench.spec.experiment import DatasetEntry, ModelEntry


def load_entry(
    entry: DatasetEntry,
    seed: int,
    *,
    to_test: bool = True,
    on_read: Callable[[Table], object] = lambda table: None,
) -> tuple[DatasetEntry, Dataset]:
    """The dataset with the columns that models name, and the entry with their options settled."""
    opened = open_source(entry.source, on_read=on_read)
    entry = _with_named_columns(entry, opened.table.names)
    dataset = build_dataset(entry.source, opened, entry.title, seed, to_test=to_test)
    dataset = _scorable(entry, dataset)
    entry = replace(entry, models=tuple(_settled(x, dataset) for x in entry.models))
    if is_evaluation_only(entry, dataset):
        entry = replace(entry, models=tuple(map(_untrained, entry.models)))
    return entry, dataset


def _with_named_columns(entry: DatasetEntry, names: Sequence[str]) -> DatasetEntry:
    """The entry, once its models have found their columns among the file's."""
    models, scores, inputs = [], dict[str, None](), dict[str, None]()
    for stated in entry.models:
        method = existing_model(stated)
        models.append(model := stated if method is None else _with(stated, method.locate(names)))
        listed = scores if isinstance(method, IsScore) else inputs
        listed.update(dict.fromkeys(columns_read_by(model) or ()))
    source = replace(entry.source, scores=tuple(scores), inputs=tuple(inputs))
    return replace(entry, source=source, models=tuple(models))


def _scorable(entry: DatasetEntry, dataset: Dataset) -> Dataset:
    """The rows that every existing model can score."""
    existing = [(x, method) for x in entry.models if (method := existing_model(x))]
    if not existing:
        return dataset
    if len(dataset.classes) != 2:
        name = existing[0][0].step.name
        raise DataError(f"`{name}` needs two classes. Merge the others with `classes`.")
    # Every cell must have the same patients, and a score with a guessed value is not that score.
    scored = np.all([method.scorable(samples_for(dataset, x)) for x, method in existing], axis=0)
    if not scored.all():
        dataset = dataset.take(np.flatnonzero(scored), "without a score")
        if not dataset.outcome.class_counts().all():
            raise DataError("The rows that have a score do not hold both classes.")
    return dataset


def is_evaluation_only(entry: DatasetEntry, dataset: Dataset) -> bool:
    """Whether nothing is to be fitted, so that all the rows can be one test set."""

    def needs_no_fit(model: ModelEntry) -> bool:
        method = existing_model(model)
        if method is None or method.n_estimated or model.calibrate or model.step.tune:
            return False
        return isinstance(model.threshold, float) or model.rule("") in ("auto", "none")

    return not dataset.has_own_test_set and all(map(needs_no_fit, entry.models))


def samples_for(dataset: Dataset, entry: ModelEntry) -> Samples:
    if (names := columns_read_by(entry)) is None:
        return dataset.aligned_samples
    assert dataset.extra is not None
    index = np.array(list(map(dataset.extra.columns.names.tolist().index, names)))
    X, columns = dataset.extra.X[:, index], dataset.extra.columns.take(index)
    return replace(dataset.samples, X=X, columns=replace(columns, complete=not np.isnan(X).any()))


def _with(entry: ModelEntry, options: Options) -> ModelEntry:
    return replace(entry, step=replace(entry.step, options=entry.step.options | options))


def _untrained(entry: ModelEntry) -> ModelEntry:
    method = existing_model(entry)
    return _with(entry, method.without_training()) if isinstance(method, IsScore) else entry


def _settled(entry: ModelEntry, dataset: Dataset) -> ModelEntry:
    if (method := existing_model(entry)) is None:
        return entry
    data = replace(samples_for(dataset, entry), times=dataset.outcome.times)
    entry = _with(entry, method.settle(data))
    _check_keys(entry, method, data)
    return entry


def _check_keys(entry: ModelEntry, method: ReadsColumns, data: Samples) -> None:
    """Refuses the keys of any model that would change what an existing one says."""
    name = entry.step.name
    if build_model(entry.step, 0).gives_probabilities:
        if entry.scale not in (None, "none"):
            raise DataError(f"`{name}` reads its columns in their own units, so it has no `scale`.")
        if entry.class_weight and not method.n_estimated:
            raise DataError(f"`{name}` is not fitted, so it takes no `class_weight`.")
    elif isinstance(entry.threshold, float) and not entry.calibrate:
        raise DataError(
            f"`threshold: {entry.threshold:g}` is a risk, but '{data.columns.names[0]}' runs from"
            f" {data.X.min():g} to {data.X.max():g}. Add `risk: percent` if it is a risk in"
            " percent, or `calibrate: true` to learn its risks from these patients. For a cut-off"
            " on its own scale, use `cut`."
        )
