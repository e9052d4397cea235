"""The `fit` command: trains one pipeline of a spec on all its training rows, and saves it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from medbench.core.errors import MedbenchError, listing, suggestion
from medbench.core.findings import Finding
from medbench.core.protocols import IsScore
from medbench.data.case_control import share_of_cases
from medbench.data.checks.audit import audit
from medbench.data.checksums import Checksums, source_checksum
from medbench.data.dataset import Dataset
from medbench.data.participants import participants
from medbench.data.readers.grid import SAMPLE_COLUMN
from medbench.data.schema import FileLayout
from medbench.data.source import NO_GROUP, GroupPattern, Source
from medbench.data.training_summary import summarise
from medbench.engine.cohort_record import NO_REDUCER
from medbench.engine.embedding import embedded
from medbench.engine.plan import check_entries
from medbench.engine.schemes import training_pool
from medbench.engine.scores import load_entry, samples_for
from medbench.engine.seeds import fit_seed
from medbench.engine.software import environment
from medbench.engine.task import one_thread
from medbench.engine.training import Trainer, training_settings
from medbench.models.hyperbox.explanation import BoxRules
from medbench.records.run import cell_name
from medbench.reducers.chain import Chain
from medbench.spec.building import existing_model
from medbench.spec.entries import options_text, settings_of
from medbench.spec.experiment import CV, DatasetEntry, Experiment, ModelEntry, ReducerEntry
from medbench.spec.loading import SpecLike, load_experiment
from medbench.spec.record import with_defaults
from medbench.storage.development import Development
from medbench.storage.saved_model import Provenance, SavedModel, save_model
from medbench.workflow.development_figures import development_figures
from medbench.workflow.replacing import earlier_model, set_aside

T = TypeVar("T")


def fit(
    spec: SpecLike,
    out: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    reducer: str | None = None,
    model: str | None = None,
    results: str | os.PathLike[str] | None = None,
) -> SavedModel:
    """Train and save one pipeline. Of several entries of a kind, name one by its label.

    It keeps its cross-validated figures from `results`, the folder of the spec's last run.
    """
    experiment, path = load_experiment(spec), Path(out)
    entry = _one({x.title: x for x in experiment.datasets}, dataset, "dataset")
    model_entry = _model_to_save(entry, model)
    reducer_entry = NO_REDUCER
    if existing_model(model_entry) is None:
        reducer_entry = _one({x.label: x for x in entry.reducers}, reducer, "reducer")
    steps = (*reducer_entry.steps, model_entry.step)
    if plugins := [step.name for step in steps if step.is_plugin]:
        raise MedbenchError(
            f"{plugins[0]} cannot be saved safely: its fitted state would need pickle, which runs"
            " code when it is opened. It works in `run`; to save a model, choose a built-in one."
        )
    earlier = earlier_model(path, entry.title)
    # The checksum of the table before `exclude`. The dataset has the one after.
    whole: list[str] = []
    entry, loaded = load_entry(
        entry, experiment.seed, to_test=False, on_read=lambda x: whole.append(source_checksum(x))
    )
    model_entry = _model_to_save(entry, model)
    check_entries(entry, loaded)
    tables = *whole, loaded.source_checksum
    saved = final_model(experiment, entry, loaded, reducer_entry, model_entry, *tables)
    folder = Path("results", experiment.name) if results is None else Path(results)
    name = cell_name(reducer_entry, model_entry)
    figures, advice = development_figures(experiment, entry, loaded, name, folder)
    saved = replace(saved, development=replace(saved.development, performance=figures))
    findings = [*saved.provenance.findings, *advice, *set_aside(path, earlier, saved)]
    save_model(saved, path)
    return replace(saved, provenance=replace(saved.provenance, findings=findings))


def final_model(
    experiment: Experiment,
    entry: DatasetEntry,
    loaded: Dataset,
    reducer_entry: ReducerEntry,
    model_entry: ModelEntry,
    *tables: str,
) -> SavedModel:
    """Trains one pipeline on all the training rows. `tables` are checksums of their file."""
    pool = training_pool(loaded, CV())
    # A needless copy of many images would double the memory.
    trained = loaded if pool.all() else loaded.take(pool.nonzero()[0])
    data = samples_for(trained, model_entry)
    # New rows may have empty cells where training had none; images never do.
    data = replace(
        data, columns=replace(data.columns, complete=data.columns.image_shape is not None)
    )
    settings = training_settings(experiment, replace(entry.cv, scheme="fixed"), trained.aggregate)
    network, rows, steps = embedded(data, reducer_entry.steps)
    seed, outcome = fit_seed(experiment.seed, 0, 0), trained.outcome
    with one_thread():
        trainer = Trainer(rows, outcome, steps, settings, seed, trained.merged_patients)
        fitted = trainer.fit(model_entry)
    pipeline = replace(
        fitted.pipeline, reducer=Chain(network.steps + fitted.pipeline.reducer.steps)
    )
    notes = [Finding("fit", x) for x in (*pipeline.reducer.notes(), *pipeline.model.notes_)]
    if kept := pipeline.model.rows_kept:
        note = f"The file holds training rows ({kept}), so guard it as you do the data."
        notes.append(Finding("holds_rows", note))
    params = options_text(settings_of(reducer_entry) | settings_of(model_entry))
    read = data
    if len(needed := pipeline.needed(data.columns)) < len(data.columns):
        read = replace(data, X=data.X[:, needed], columns=data.columns.take(needed))
    # Weighted, as for censoring.
    class_counts = outcome.class_totals(outcome.known).round().astype(np.intp)
    return SavedModel(
        pipeline=pipeline,
        columns=data.columns,
        classes=loaded.classes,
        layout=FileLayout.of(entry.source, loaded.file_width, loaded.file_encoding),
        provenance=Provenance(
            dataset=entry.title,
            overview=trained.overview(),
            n_rows=len(data),
            findings=audit(loaded) + notes,
            reducer=with_defaults(reducer_entry),
            model=with_defaults(model_entry),
            chosen=fitted.chosen,
            environment=environment(),
        ),
        training=replace(summarise(data, outcome.positive), class_counts=class_counts),
        # The one part of an explanation that needs the training rows and holds none.
        rules=next((x for x in fitted.explanation().parts if isinstance(x, BoxRules)), None),
        alignment=None if existing_model(model_entry) else trained.alignment,
        development=_development(experiment, entry.source, replace(trained, samples=read), params),
        fitted_to=(Checksums.of(read, *tables),),
    )


def _model_to_save(entry: DatasetEntry, wanted: str | None) -> ModelEntry:
    scores = [x.label for x in entry.models if isinstance(existing_model(x), IsScore)]
    models = {x.label: x for x in entry.models if x.label not in scores}
    if wanted in scores or not models:
        raise MedbenchError(
            f"'{wanted or scores[0]}' is an existing score, a column of your file, so there is"
            " nothing to save. `medbench run` evaluates it on any cohort that has the column."
        )
    return _one(models, wanted, "model")


def _development(
    experiment: Experiment, source: Source, trained: Dataset, params: str
) -> Development:
    rows = np.ones(len(trained.samples), dtype=bool)
    # Another cohort has other patients, and a label that is no class is refused anyway.
    roles = [x for x in (source.id, source.group_column, source.label, SAMPLE_COLUMN) if x]
    return Development(
        label=source.label,
        merged_classes=source.classes,
        labels_id=source.labels.id if source.labels else None,
        group_pattern=source.group.pattern if isinstance(source.group, GroupPattern) else "",
        independent=source.group == NO_GROUP,
        site=source.site,
        subgroups=[{column: cuts} for column, cuts in source.subgroups],
        params=params,
        follow_up=trained.follow_up,
        excluded_by=tuple(
            x for x in source.exclude or () if x.casefold() not in map(str.casefold, roles)
        ),
        metric=experiment.metric,
        seed=experiment.seed,
        variables=participants(replace(trained, sites=None), source, rows, rows).variables,
        case_control=()
        if source.prevalence is None
        else (source.prevalence, share_of_cases(trained.outcome, rows)),
        glossary=trained.glossary,
    )


def _one(entries: Mapping[str, T], wanted: str | None, kind: str) -> T:
    if wanted is None and len(entries) > 1:
        names = listing([f"'{name}'" for name in entries], 20)
        raise MedbenchError(f"The spec has several {kind}s. Add --{kind}: one of {names}.")
    if wanted is not None and wanted not in entries:
        raise MedbenchError(f"The spec has no {kind} '{wanted}'. {suggestion(wanted, entries)}")
    return next(iter(entries.values())) if wanted is None else entries[wanted]
