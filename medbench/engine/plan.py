"""Plans an experiment's cohorts, and the jobs that fill their cells."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from medbench.core.digests import digest
from medbench.core.errors import DataError, FitError, UnavailableError, suggestion
from medbench.core.protocols import Explains
from medbench.data.dataset import Dataset
from medbench.engine.added_predictors import added_tests
from medbench.engine.cohort_record import describe_cohort, empty_cohort
from medbench.engine.embedding import check_embedding
from medbench.engine.jobs import Job
from medbench.engine.keys import code_version, data_checksum, entry_digest
from medbench.engine.schemes import (
    Split,
    all_rows,
    make_splits,
    nested_folds,
    nested_splits,
    one_test_set,
)
from medbench.engine.scores import is_evaluation_only, load_entry, samples_for
from medbench.engine.task import Task
from medbench.engine.training import is_tuned, training_settings
from medbench.records.run import Cell, Cohort
from medbench.spec.building import build_model, build_reducer, columns_read_by
from medbench.spec.experiment import CV, DatasetEntry, Experiment
from medbench.stats import nested

MAX_FITS = 5_000_000


class Plan(NamedTuple):
    cohorts: list[Cohort]
    jobs: list[Job]
    # By title.
    datasets: dict[str, Dataset]


def make_plan(experiment: Experiment, *, outline: bool = False) -> Plan:
    """Plans the run. An `outline` is only to be shown, so it has no checksums and no Table 1."""
    plan = Plan([], [], {})
    for stated in experiment.datasets:
        try:
            entry, dataset = load_entry(stated, experiment.seed)
            check_entries(entry, dataset)
            plan.datasets[entry.title] = dataset
            for cohort, jobs in planned_cohorts(experiment, entry, dataset, outline=outline):
                plan.cohorts.append(cohort)
                plan.jobs.extend(jobs)
        except UnavailableError as error:
            cohort = empty_cohort(stated, stated.title, stated.cv)
            plan.cohorts.append(replace(cohort, error=str(error)))
        except (DataError, FitError) as error:
            raise DataError(f"{stated.where}: {error}") from None
    return plan


def planned_cohorts(
    experiment: Experiment, entry: DatasetEntry, dataset: Dataset, *, outline: bool = False
) -> Iterator[tuple[Cohort, list[Job]]]:
    """A dataset's cohort under its own scheme, and then that of any external test set."""
    schemes, fixed = {entry.title: entry.cv}, replace(entry.cv, scheme="fixed")
    if is_untrained := is_evaluation_only(entry, dataset):
        schemes = {entry.title: replace(fixed, labelled=(1.0,))}
    elif dataset.has_own_test_set and entry.cv.scheme != "fixed":
        schemes[f"{entry.title} (external)"] = fixed
    for name, cv in schemes.items():
        _check_reference(experiment.reference, cohort := empty_cohort(entry, name, cv))
        rounds = [[one_test_set(dataset)]] if is_untrained else _splits(experiment, dataset, cohort)
        cohort = describe_cohort(cohort, dataset, entry.source, rounds[0], outline=outline)
        pool = rounds[0][0].pool
        if _is_nested(experiment, cv, len(rounds[0])):
            cohort = replace(cohort, nested_folds=nested_folds(dataset, pool, experiment.seed))
        if not outline:
            tests = added_tests(dataset, cohort.cells, experiment.reference, pool)
            cohort = replace(cohort, added_tests=tests)
        yield cohort, _jobs(experiment, dataset, cohort, rounds)


def check_entries(entry: DatasetEntry, dataset: Dataset) -> None:
    if dataset.positive is None and any(x.rule("") not in ("auto", "none") for x in entry.models):
        raise DataError("`threshold` is about one class, so the dataset needs `positive`.")
    for reducer in entry.reducers:
        check_embedding(reducer.steps)
    # A wrong column name is the spec's error, and not one cell's.
    first = [(build_reducer, x.steps[0]) for x in entry.reducers if x.steps]
    for build, step in (*first, *((build_model, x.step) for x in entry.models)):
        for choice in step.choices():
            build(step, 0, choice).check_columns(dataset.samples.columns)
    for model in (x for x in entry.models if not x.step.is_plugin):
        method, has_times = build_model(model.step, 0), dataset.outcome.times is not None
        if method.requires_times and not has_times:
            raise DataError(f"`{model.step.name}` needs follow-up. Add `time` and `horizon`.")
        if model.class_weight and has_times and method.needs.times:
            raise DataError(f"With `time`, `{model.step.name}` has no classes for `class_weight`.")


def _check_reference(reference: str | None, cohort: Cohort) -> None:
    names = [cell.name for cell in cohort.cells if not cell.leaky]
    if reference is not None and reference not in names:
        raise DataError(
            f"`reference` is '{reference}', which is no cell. {suggestion(reference, names)}"
        )


def _is_nested(experiment: Experiment, cv: CV, n_splits: int) -> bool:
    return experiment.intervals == "nested" and cv.scheme != "fixed" and not cv.by and n_splits > 1


def _splits(experiment: Experiment, dataset: Dataset, cohort: Cohort) -> list[list[Split]]:
    """The splits for the true labels, and then for each permutation of them."""
    cv, seed, repeats = cohort.cv, experiment.seed, experiment.repeats
    first = make_splits(dataset, cv, seed, 1)
    n_splits = len(first) * repeats
    n_nested = nested.REPEATS * len(nested.LEFT_OUT) * _is_nested(experiment, cv, n_splits)
    n_fits = len(cohort.cells) * (n_splits * (experiment.permutations + 1) + n_nested)
    if n_fits > MAX_FITS:
        raise DataError(f"This needs {n_fits:,} fits, past the limit of {MAX_FITS:,}.")
    permuted = (make_splits(dataset, cv, seed, repeats, x) for x in range(experiment.permutations))
    return [first if repeats == 1 else make_splits(dataset, cv, seed, repeats), *permuted]


def _jobs(
    experiment: Experiment, dataset: Dataset, cohort: Cohort, rounds: list[list[Split]]
) -> list[Job]:
    """The cohort's jobs. Their keys are added to its cells."""
    (splits, *permuted), cv, jobs = rounds, cohort.cv, list[Job]()
    settings = training_settings(experiment, cv, dataset.aggregate)
    patients = dataset.merged_patients
    outcome = digest(dataset.outcome.digest(), patients)
    folds = cohort.nested_folds
    for_variance = [] if folds is None else nested_splits(folds, splits[0].pool)

    def queue(cells: list[Cell], splits: list[Split]) -> list[tuple[Cell, list[str]]]:
        """Queues a job a split for cells that share a reducer, and returns each cell's keys."""
        if not cells or not splits:
            return []
        reducer, labelled, first = cells[0].reducer, cells[0].labelled, splits[0]
        data = samples_for(dataset, cells[0].model)
        rows = cohort.data if data is dataset.samples else data_checksum(data)
        scheme = first.tests_own_rows, first.is_nested, first.pool, first.donors, outcome
        common = digest(code_version(), rows, *scheme, entry_digest(reducer), labelled)
        # The metric matters only to a cell that is tuned, and to the default decision.
        untuned = replace(settings, metric="")
        models = [
            digest(
                entry_digest(x.model),
                x.model.rule(settings.metric),
                settings if is_tuned(reducer.steps, x.model) else untuned,
            )
            for x in cells
        ]
        task = Task(
            first, dataset.outcome, labelled, reducer.steps, cells[0].leaky, (), settings, patients
        )
        by_split = []
        for split in splits:
            of_split = digest(common, f"{split.repeat} {split.fold}", split.test, split.withheld)
            by_split.append(keys := [digest(of_split, model) for model in models])
            keyed = tuple(zip(keys, (cell.model for cell in cells), strict=True))
            jobs.append(Job(data, replace(task, split=split, models=keyed)))
        return list(zip(cells, map(list, zip(*by_split, strict=True)), strict=True))

    sharing: dict[tuple[str, float, tuple[str, ...] | None], list[Cell]] = defaultdict(list)
    for cell in cohort.cells:
        sharing[cell.reducer.label, cell.labelled, columns_read_by(cell.model)].append(cell)
    for cells in sharing.values():
        for cell, keys in queue(cells, splits):
            cell.keys.extend(keys)
        for cell, keys in queue(cells, for_variance):
            cell.nested_keys.extend(keys)
        explaining = [x for x in cells if isinstance(build_model(x.model.step, 0), Explains)]
        for cell, keys in queue(explaining, [all_rows(dataset, cv)]):
            cell.explanation_keys.extend(keys)
        for shuffled in permuted:
            for cell, keys in queue(cells, shuffled):
                cell.permuted_keys.append(keys)
    return jobs
