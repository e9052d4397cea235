"""From an experiment to its trials, its cells, and the tasks that fill them."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from medbench.core.errors import DataError, FitError, UnavailableError, listing
from medbench.core.protocols import Explains
from medbench.core.samples import UNLABELLED
from medbench.core.splitting import count_units
from medbench.data.audit import audit, overview
from medbench.data.dataset import Dataset
from medbench.data.loading import load_dataset
from medbench.engine.jobs import Job
from medbench.engine.keys import code_version, data_checksum, digest, plugin_version
from medbench.engine.records import Cell, Rows, SplitRecord, Trial
from medbench.engine.schemes import Split, make_splits, training_pool
from medbench.engine.task import Task
from medbench.engine.training import Settings, uses_inner_folds
from medbench.spec.entries import options_text, settings_of
from medbench.spec.experiment import CV, Experiment, ModelEntry, ReducerEntry, Study
from medbench.spec.methods import build_model
from medbench.spec.record import entry_record

MOST_FITS = 5_000_000


class Plan(NamedTuple):
    trials: list[Trial]
    jobs: list[Job]


def make_plan(experiment: Experiment) -> Plan:
    plan = Plan([], [])
    for study in experiment.studies:
        try:
            dataset = load_dataset(study.source, study.title, experiment.seed)
            for name, cv in _schemes(dataset, study.cv):
                plan.trials.append(_Planner(experiment, study, dataset, cv, plan.jobs).trial(name))
        except UnavailableError as error:
            cells = [
                _cell(*parts) for parts in product(study.reducers, study.models, study.cv.labelled)
            ]
            plan.trials.append(
                Trial(name=study.title, cells=cells, cv=asdict(study.cv), error=str(error))
            )
        except (DataError, FitError) as error:
            raise DataError(f"{study.where}: {error}") from None
    return plan


def _schemes(dataset: Dataset, cv: CV) -> Iterator[tuple[str, CV]]:
    yield dataset.name, cv
    if dataset.held_out is not None and not dataset.from_catalogue and cv.scheme != "fixed":
        yield f"{dataset.name} (external)", replace(cv, scheme="fixed")


def _cell(reducer: ReducerEntry, model: ModelEntry, labelled: float) -> Cell:
    return Cell(
        reducer=reducer.label,
        model=model.label,
        labelled=labelled,
        params=options_text(settings_of(reducer) | settings_of(model)),
        leaky=reducer.fit_on == "all",
        reducer_series=reducer.series,
        model_series=model.series,
        swept={f"{reducer.series} {key}": x for key, x in reducer.swept.items()} | model.swept,
        reducer_entry=entry_record(reducer),
        model_entry=entry_record(model),
    )


def _entry_digest(entry: ModelEntry | ReducerEntry) -> str:
    steps = (entry.step,) if isinstance(entry, ModelEntry) else entry.steps
    return digest(entry_record(entry), *(plugin_version(x.name) for x in steps if "." in x.name))


def check_entries(study: Study, dataset: Dataset) -> None:
    if dataset.positive is None and any(model.threshold for model in study.models):
        raise DataError("`threshold` is about one class, so the dataset needs `positive`.")


class _Planner:
    def __init__(
        self, experiment: Experiment, study: Study, dataset: Dataset, cv: CV, jobs: list[Job]
    ) -> None:
        check_entries(study, dataset)
        self.experiment, self.study, self.dataset, self.cv, self.jobs = (
            experiment,
            study,
            dataset,
            cv,
            jobs,
        )
        self.settings = Settings(experiment.seed, experiment.metric, dataset.positive, cv.inner)
        self.pool = training_pool(dataset, cv)
        self.checksum = data_checksum(dataset.samples)
        self.models = [(model, _entry_digest(model)) for model in study.models]

    def trial(self, name: str) -> Trial:
        study, dataset, data = self.study, self.dataset, self.dataset.samples
        seed, repeats, shuffles = (
            self.experiment.seed,
            self.experiment.repeats,
            self.experiment.permutations,
        )
        n_cells = len(study.reducers) * len(study.models) * len(self.cv.labelled)
        fits = len(make_splits(dataset, self.cv, seed, 1)) * repeats * (shuffles + 1) * n_cells
        if fits > MOST_FITS:
            raise DataError(f"This needs {fits:,} fits, past the limit of {MOST_FITS:,}.")
        splits = make_splits(dataset, self.cv, seed, repeats)
        records = [self._record(split) for split in splits]
        shuffled = [make_splits(dataset, self.cv, seed, repeats, turn) for turn in range(shuffles)]
        everything = Split(0, 0, np.empty(0, dtype=np.int32), self.pool)
        explaining = [x for x in self.models if isinstance(build_model(x[0].step, 0), Explains)]
        cells: dict[tuple[str, str, float], Cell] = {
            (reducer.label, model.label, share): _cell(reducer, model, share)
            for reducer, model, share in product(study.reducers, study.models, self.cv.labelled)
        }
        for reducer, share in product(study.reducers, self.cv.labelled):
            for label, keys in self._add(splits, reducer, share, self.models).items():
                cells[reducer.label, label, share].keys.extend(keys)
            for label, keys in self._add([everything], reducer, share, explaining).items():
                cells[reducer.label, label, share].explanation_keys.extend(keys)
            for turn in shuffled:
                for label, keys in self._add(turn, reducer, share, self.models).items():
                    cells[reducer.label, label, share].permuted_keys.append(keys)
        return Trial(
            name=name,
            cells=list(cells.values()),
            cv=asdict(self.cv),
            rows=Rows(
                classes=dataset.classes,
                positive=dataset.positive,
                y=data.y,
                numbers=dataset.rows,
                ids=dataset.ids,
                groups=dataset.groups,
                group_codes=data.groups,
                sites=dataset.sites,
            ),
            splits=records,
            overview=overview(dataset),
            notes=audit(dataset) + self._small_classes(splits),
            facts=self._facts(),
        )

    def _add(
        self,
        splits: list[Split],
        reducer: ReducerEntry,
        share: float,
        models: list[tuple[ModelEntry, str]],
    ) -> dict[str, list[str]]:
        """Queue a task for each split, and give each model's keys."""
        common = digest(
            code_version(),
            self.checksum,
            self.pool,
            splits[0].shuffled,
            _entry_digest(reducer),
            share,
        )
        # The metric and the inner folds matter only to the cells that use them.
        owns = [
            digest(
                own,
                asdict(self.settings)
                if uses_inner_folds(reducer.steps, model)
                else self.settings.seed,
            )
            for model, own in models
        ]
        keys: dict[str, list[str]] = {model.label: [] for model, _ in models}
        for split in splits if models else ():
            base = digest(common, f"{split.repeat} {split.fold}", split.test, split.withheld)
            keyed = tuple((digest(base, own), x) for (x, _), own in zip(models, owns, strict=True))
            for key, model in keyed:
                keys[model.label].append(key)
            task = Task(split, share, reducer.steps, reducer.fit_on == "all", keyed, self.settings)
            self.jobs.append(Job(self.dataset.samples, task))
        return keys

    def _record(self, split: Split) -> SplitRecord:
        data = self.dataset.samples
        train = split.train(data)
        y = data.y[train]
        counts = np.bincount(y[y != UNLABELLED], minlength=data.n_classes)
        if self.cv.inner:
            units = count_units(y, None if data.groups is None else data.groups[train])
            if self.cv.inner > units:
                raise DataError(f"`inner` is {self.cv.inner}, but a training set allows {units}.")
        return SplitRecord(
            repeat=split.repeat,
            fold=split.fold,
            test=split.test,
            n_train=int(counts.sum()),
            majority=int(counts.argmax()),
        )

    def _small_classes(self, splits: list[Split]) -> list[str]:
        data, classes, folds = self.dataset.samples, self.dataset.classes, splits[-1].fold + 1
        counts = np.bincount(data.y[self.pool] + 1)[1:] if self.cv.scheme == "kfold" else ()
        small = [f"{name} ({n})" for name, n in zip(classes, counts, strict=False) if n < folds]
        tested = set(data.y[np.concatenate([split.test for split in splits])].tolist())
        never = [name for code, name in enumerate(classes) if code not in tested]
        notes = {
            f"With fewer rows than the {folds} folds, some test folds lack": small,
            f"The {self.cv.scheme} test rows, and so the metrics, lack": never,
        }
        return [f"{text}: {listing(names)}." for text, names in notes.items() if names]

    def _facts(self) -> dict[str, Any]:
        data = self.dataset.samples
        return {
            "checksum": self.checksum,
            "n_rows": int(self.pool.sum()),
            "n_unlabelled": int((data.y[self.pool] == UNLABELLED).sum()),
            "n_features": len(data.columns),
            "images": data.columns.image_shape is not None,
            "missing": not data.columns.complete,
            "categories": bool(data.columns.levels),
        }
