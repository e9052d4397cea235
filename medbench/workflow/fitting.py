"""`fit`: train one pipeline of a spec on all its training rows, and save it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from medbench.core.errors import MedbenchError, listing, suggestion
from medbench.core.findings import Finding
from medbench.core.protocols import Explains
from medbench.data.checks.audit import audit
from medbench.data.loading import load_dataset
from medbench.data.readers.grid import SAMPLE_COLUMN
from medbench.data.source import Source
from medbench.data.training_summary import summarise
from medbench.engine.environment import environment
from medbench.engine.plan import check_entries
from medbench.engine.schemes import training_pool
from medbench.engine.seeds import fit_seed
from medbench.engine.task import one_thread
from medbench.engine.training import Fitted, Trainer, training_settings
from medbench.models.hyperbox.explanation import BoxRules
from medbench.spec.experiment import CV
from medbench.spec.loading import SpecLike, load_experiment
from medbench.spec.record import with_defaults
from medbench.storage.saved_model import (
    FileLayout,
    Provenance,
    SavedModel,
    is_saved_model,
    save_model,
)

T = TypeVar("T")


def fit(
    spec: SpecLike,
    out: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    reducer: str | None = None,
    model: str | None = None,
) -> SavedModel:
    """Where the spec lists several entries of a kind, name one by its label in the tables."""
    experiment, path = load_experiment(spec), Path(out)
    entry = _one({x.title: x for x in experiment.datasets}, dataset, "dataset")
    reducer_entry = _one({x.label: x for x in entry.reducers}, reducer, "reducer")
    model_entry = _one({x.label: x for x in entry.models}, model, "model")
    steps = (*reducer_entry.steps, model_entry.step)
    if plugins := [step.name for step in steps if "." in step.name]:
        raise MedbenchError(
            f"{plugins[0]} cannot be saved safely: its fitted state would need pickle, which runs"
            " code when it is opened. It works in `run`; to save a model, choose a built-in one."
        )
    if path.exists() and not (path.is_file() and is_saved_model(path)):
        raise MedbenchError(f"{path} exists and is not a saved model. Choose another --out.")
    loaded = load_dataset(entry.source, entry.title, experiment.seed)
    check_entries(entry, loaded)
    data = loaded.samples.take(training_pool(loaded, CV()))
    # New rows may have empty cells where training had none; images never do.
    data = replace(
        data, columns=replace(data.columns, complete=data.columns.image_shape is not None)
    )
    settings = training_settings(experiment, loaded.positive, entry.cv)
    with one_thread():
        trainer = Trainer(data, reducer_entry.steps, settings, fit_seed(experiment.seed, 0, 0))
        fitted = trainer.fit(model_entry)
    pipeline = fitted.pipeline
    notes = [Finding("fit", x) for x in (*pipeline.reducer.notes(), *pipeline.model.notes_)]
    saved = SavedModel(
        pipeline=pipeline,
        columns=data.columns,
        classes=loaded.classes,
        layout=_layout(entry.source, loaded.file_width),
        provenance=Provenance(
            dataset=entry.title,
            overview=loaded.overview(),
            n_rows=len(data),
            findings=audit(loaded) + notes,
            reducer=with_defaults(reducer_entry),
            model=with_defaults(model_entry),
            chosen=fitted.chosen,
            environment=environment(),
        ),
        training=summarise(data, loaded.positive),
        rules=_box_rules(fitted),
    )
    save_model(saved, path)
    return saved


def _box_rules(fitted: Fitted) -> BoxRules | None:
    """Of a model's explanation, the one part that needs the training rows and holds none."""
    model = fitted.pipeline.model
    if not isinstance(model, Explains) or model.is_constant:
        return None
    parts = model.explain(fitted.rows.compacted()[0])
    return next((part for part in parts if isinstance(part, BoxRules)), None)


def _layout(source: Source, width: int) -> FileLayout:
    # A gene matrix's columns of annotations are left out of new files too. Other exclusions
    # may name patients, and a model is made to be handed on.
    own_id = source.id or SAMPLE_COLUMN
    exclude = {x: y for x, y in (source.exclude or {}).items() if x == own_id and source.transpose}
    return FileLayout(
        id=source.id,
        group=source.group_column,
        image=source.image,
        missing=source.missing,
        exclude=exclude or None,
        transpose=source.transpose,
        duplicates=source.duplicates,
        comment=source.comment,
        decimal=source.decimal,
        width=width,
        header=False if source.header is False else None,
        keep=source.keep,
        mixed_decimals=source.mixed_decimals,
    )


def _one(entries: Mapping[str, T], wanted: str | None, kind: str) -> T:
    if wanted is None and len(entries) > 1:
        names = listing([f"'{name}'" for name in entries], 20)
        raise MedbenchError(f"The spec has several {kind}s. Add --{kind}: one of {names}.")
    if wanted is not None and wanted not in entries:
        raise MedbenchError(f"The spec has no {kind} '{wanted}'. {suggestion(wanted, entries)}")
    return next(iter(entries.values())) if wanted is None else entries[wanted]
