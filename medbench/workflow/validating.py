"""The `validate` command: a saved model's whole report on a labelled cohort. Nothing is fitted."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import taken
from medbench.core.digests import digest
from medbench.core.errors import DataError, MedbenchError
from medbench.core.findings import Finding
from medbench.core.options import options_of
from medbench.data.case_control import validation_cohort
from medbench.data.checksums import Checksums
from medbench.data.dataset import Dataset
from medbench.data.overlap import is_nearly_training
from medbench.data.participants import Participants, people, side_by_side, variable_of
from medbench.data.source import Codes, File, Source, all_codes
from medbench.engine.cohort_record import describe_cohort
from medbench.engine.embedding import prepare_rows
from medbench.engine.schemes import one_test_set
from medbench.engine.software import environment
from medbench.engine.task import one_thread
from medbench.records.fits import Explanation, TaskResult
from medbench.records.run import Cell, Cohort, FrozenModel, Performance, Run
from medbench.report.ledger import checksum
from medbench.spec.experiment import CV
from medbench.spec.record import entry_record, redacted
from medbench.stats.aggregation import with_unlabelled
from medbench.storage.saved_model import SavedModel, load_model, save_model
from medbench.storage.store import open_store
from medbench.workflow.equations import has_equation
from medbench.workflow.new_cohort import CohortKeys, read_cohort
from medbench.workflow.new_rows import stop_unless_forced
from medbench.workflow.recalibrating import NotRecalibratedError, recalibrated, why_not_recalibrated
from medbench.workflow.replacing import check_holds_no_other_copy, check_holds_no_other_validation
from medbench.workflow.running import Results, check_folder, publish

PathLike = str | os.PathLike[str]

_NEARLY = (
    "These rows are more like the training rows than a new sample would be, so most are the same"
    " patients."
)
_WHICH_ROWS = "Leave rows out, as with `--exclude COLUMN=VALUE`. If they all belong, add --force."


def validate(
    model: PathLike,
    data: Any,
    out: PathLike,
    *,
    label: str | None = None,
    recalibrate: PathLike | None = None,
    positive: str | None = None,
    classes: Mapping[str, Sequence[object]] | None = None,
    group: str | None = None,
    site: str | None = None,
    time: str | Mapping[str, str] | None = None,
    horizon: float | None = None,
    prevalence: float | None = None,
    exclude: Mapping[str, Sequence[object]] | None = None,
    missing: Codes = (),
    labels: PathLike | Mapping[str, Any] | None = None,
    force: bool = False,
    report: bool = True,
    **file_keys: Any,
) -> Results:
    """Test a saved model on a file's or a DataFrame's rows, and write a results folder.

    The keys are a dataset's, and default to training's. `recalibrate` names a file for the model
    with its risks updated on these rows; the results are always those of the model as it was.
    A model that ranks them the wrong way gets its results, no copy, and then a `DataError`.
    """
    path = Path(model)
    saved = load_model(path)
    keys = CohortKeys(
        label=label,
        positive=None if positive is None else str(positive),
        classes={str(x): y for x, y in all_codes(classes or {}).items()},
        group=group,
        site=site,
        time=dict(time) if isinstance(time, Mapping) else time,
        horizon=horizon,
        exclude=all_codes(exclude or {}),
        missing=missing,
        force=force,
        file_keys=file_keys | {"labels": _labels_file(saved, labels)},
    )
    new = read_cohort(saved, data, keys)
    dataset, sampled = validation_cohort(new.dataset, prevalence, saved.development.case_control)
    doubts = new.doubts + sampled
    checksums = Checksums.of(dataset.samples, dataset.source_checksum)
    findings = [_overlap(saved, checksums, dataset.name), *saved.caveats]
    strata = replace(dataset.samples, y=dataset.outcome.strata)
    if is_nearly_training(strata, saved.development.variables, saved.training, saved.needed):
        doubts.append(Finding("overlap", _NEARLY, "stop"))
    findings += stop_unless_forced(dataset.name, doubts, force=force, closing=_WHICH_ROWS)
    tested, patients = one_test_set(dataset).test, dataset.merged_patients
    rows = with_unlabelled(tested, patients, dataset.outcome.known)
    with one_thread():
        prepared = prepare_rows(saved.pipeline, new.X[rows], taken(dataset.samples.originals, rows))
        result = saved.pipeline.test(prepared, saved.columns, taken(patients, rows), len(tested))
        if recalibrate is not None:
            updated = recalibrated(saved, prepared, dataset.take(rows), checksums)
            after = updated.pipeline.test(
                prepared, saved.columns, taken(patients, rows), len(tested)
            )
    frozen = _frozen(saved, path, dataset)
    key = digest(frozen.sha256, new.X, prepared, dataset.outcome.digest(), patients)
    cohort = _cohort(saved, dataset, new.source, key)
    cohort = replace(cohort, frozen=frozen, findings=cohort.findings + findings)
    run, refusal = _run(saved, cohort, frozen, keys), ""
    if recalibrate is not None:
        check_holds_no_other_copy(Path(recalibrate), updated, path)
        (cell,) = CohortResult(cohort, run, lambda wanted: [result for _ in wanted]).cells
        refusal = why_not_recalibrated(cell.evaluation.value("auc"), after.scores)
        note = refusal or (
            f"A copy of the model was recalibrated on these rows ({Path(recalibrate).name}). The"
            " figures here are from before that; only another cohort can validate the copy."
        )
        cohort.findings.append(Finding("recalibrated", note, "caveat"))
    with open_store(Path(out), create=True) as store:
        check_holds_no_other_validation(store, cohort)
        check_folder(store, report=report)
        called_from = saved.pipeline.cut_off(dataset.positive)
        fits: dict[str, TaskResult] = {
            key: replace(result, chosen=saved.provenance.chosen, cut_off=called_from)
        }
        if has_equation(saved.pipeline.model):
            cohort.cells[0].explanation_keys.append(frozen.sha256)
            fits[frozen.sha256] = Explanation(saved.pipeline.numbering.dataset_codes, [saved])
        store.save_run(run, fits)
        results = publish(store, report=report)
    if refusal:
        error = NotRecalibratedError(
            f"{refusal} {recalibrate} was not written. The validation's results are in {out}."
        )
        error.results = results
        raise error
    if recalibrate is not None:
        save_model(updated, Path(recalibrate))
    return results


def _labels_file(saved: SavedModel, labels: PathLike | Mapping[str, Any] | None) -> File | None:
    if labels is None:
        return None
    keys: dict[str, Any] = dict(labels) if isinstance(labels, Mapping) else {"path": labels}
    keys["id"] = keys.get("id") or saved.development.labels_id
    if (source := keys.pop("path", None)) is None or not set(keys) <= set(options_of(File)):
        raise MedbenchError("`labels` is a path, or a `path` with keys such as `id` and `sheet`.")
    if hasattr(source, "iloc"):
        return File(frame=source, **keys)
    return File(path=Path(source), **keys)


def _overlap(saved: SavedModel, checksums: Checksums, name: str) -> Finding:
    for index, known in enumerate(saved.fitted_to):
        if known.match(checksums):
            how = "trained" if index == 0 else "recalibrated"
            raise DataError(
                f"The model was {how} on the rows of {name}, so they cannot validate it. Give it"
                " other patients, if need be with `--exclude COLUMN=VALUE`; or use `medbench run`,"
                " which cross-validates."
            )
    message = (
        "Overlap with the development patients cannot be checked, since a saved model does not"
        " identify them."
    )
    return Finding("overlap", message, "caveat")


def _frozen(saved: SavedModel, path: Path, dataset: Dataset) -> FrozenModel:
    about = saved.provenance
    return FrozenModel(
        file=path.name,
        sha256=checksum(path.read_bytes()),
        version=about.environment.versions["medbench"],
        dataset=about.dataset,
        n_rows=about.n_rows,
        chosen=about.chosen,
        recalibrated_on=saved.recalibrated_on,
        knows_classes=not saved.training.is_blank,
        development=_comparable(saved, dataset),
    )


def _comparable(saved: SavedModel, dataset: Dataset) -> Performance | None:
    """The development figures that are still of this model, and of the class that is judged."""
    before = saved.development.performance
    is_other_class = dataset.positive != saved.training.positive
    if before is None or not (saved.recalibrated_on or is_other_class):
        return before
    # Recalibration keeps the order of two classes, and the AUC is the same for either.
    kept = {x: y for x, y in before.estimates.items() if x == "auc" and len(saved.classes) == 2}
    n_events = before.n_patients - before.n_events if is_other_class else before.n_events
    return replace(before, estimates=kept, cut_off="", n_events=n_events) if kept else None


def _cohort(saved: SavedModel, dataset: Dataset, source: Source, key: str) -> Cohort:
    about, params = saved.provenance, saved.development.params
    cell = Cell(reducer=about.reducer, model=about.model, labelled=1.0, params=params, keys=[key])
    name, fixed = dataset.name, CV(scheme="fixed")
    empty = Cohort(name=name, dataset=name, kind="external", cv=fixed, cells=[cell])
    cohort = describe_cohort(empty, dataset, source, [one_test_set(dataset)])
    split = replace(cohort.splits[0], n_train=about.n_rows)
    if not saved.training.is_blank:
        split = replace(split, majority=int(saved.training.class_counts.argmax()))
    assert cohort.participants is not None
    described = _with_training(cohort.participants, saved, dataset)
    return replace(cohort, splits=[split], participants=described)


def _with_training(described: Participants, saved: SavedModel, dataset: Dataset) -> Participants:
    data, later, training = dataset.samples, {x.name: x for x in described.variables}, []
    patients = people(data.groups, dataset.groups, dataset.sites)
    for before in saved.development.variables:
        if before.name in described.predictors:
            before, later[before.name] = side_by_side(
                before, variable_of(data, before.name, patients), dataset.outcome.strata
            )
        if before.name in later:
            training.append(before)
    return replace(described, variables=list(later.values()), training=training or None)


def _run(saved: SavedModel, cohort: Cohort, frozen: FrozenModel, keys: CohortKeys) -> Run:
    about, study = saved.provenance, saved.development
    return Run(
        name=f"{frozen.file} on {cohort.name}",
        metric=study.metric,
        seed=study.seed,
        cohorts=[cohort],
        spec={
            "validate": {x: y for x, y in vars(frozen).items() if x != "development"},
            "reducer": entry_record(about.reducer),
            "model": entry_record(about.model),
            "label": keys.label or study.label,
            "classes": keys.classes,
            "group": keys.group or saved.layout.group,
            "time": keys.time,
            "horizon": keys.horizon,
            "missing": all_codes(keys.missing),
            "exclude": redacted(keys.exclude),
            "force": keys.force,
        },
        environment=environment(),
    )
