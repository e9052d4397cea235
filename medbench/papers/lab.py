"""Runs a paper's specs through the ordinary engine, for its tables to read."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.runs import Analysis
from medbench.core.errors import RunError, UnavailableError
from medbench.core.options import Options, options_of
from medbench.core.shipped import shipped
from medbench.data.catalogue import CATALOGUE
from medbench.data.dataset import Dataset
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from medbench.engine.plan import make_plan
from medbench.models import MODELS
from medbench.spec.experiment import DatasetEntry, Experiment, ModelEntry
from medbench.spec.loading import load_experiment
from medbench.storage.store import open_store
from medbench.workflow.compute import Computer, Progress


class NothingToShowError(Exception):
    """The error for an item whose data this reproduction does not have."""


class Cohorts(dict[str, CohortResult]):
    """Results by dataset. Asking for an absent one gives up the item, not the reproduction."""

    def __missing__(self, name: str) -> CohortResult:
        raise NothingToShowError


@dataclass(frozen=True, kw_only=True)
class Quick:
    """The limits that `--quick` puts on a spec, besides keeping to the bundled data."""

    repeats: int = 1
    folds: int = 3
    sample: int | None = None
    # Upper bounds on models' counts, such as {"iterations": 5}, for the models that have them.
    at_most: dict[str, int] = field(default_factory=dict)


@dataclass
class Lab:
    key: str
    folder: Path
    # None in a full reproduction.
    quick: Quick | None
    jobs: int | None
    fresh: bool
    progress: Progress
    # Why each dataset that was asked for since the last `clear()` could not be had.
    missing: dict[str, str] = field(default_factory=dict)
    _runs: dict[str, list[CohortResult]] = field(default_factory=dict)

    def experiment(self, spec: str) -> Experiment:
        """Loads configs/papers/KEY/SPEC.yaml, cut down if the run is quick."""
        experiment = load_experiment(shipped("configs") / "papers" / self.key / f"{spec}.yaml")
        return _cut_down(experiment, self.quick) if self.quick else experiment

    def run(self, spec: str) -> Cohorts:
        if not (cohorts := self.run_if_possible(spec)):
            raise NothingToShowError
        return cohorts

    def run_if_possible(self, spec: str) -> Cohorts:
        """The spec's trials whose data are at hand, if any. It runs once."""
        if spec not in self._runs:
            experiment = self.experiment(spec)
            with open_store(self.folder / self.key / spec, create=True) as store:
                computer = Computer(store, self.jobs, fresh=self.fresh)
                computer.compute(experiment, make_plan(experiment), self.progress)
                self._runs[spec] = Analysis(store.run(), store.results).cohorts
        self.missing |= {x.name: x.record.error for x in self._runs[spec] if x.record.error}
        cohorts = Cohorts({x.name: x for x in self._runs[spec] if not x.record.error})
        for cohort in cohorts.values():
            if failed := [cell for cell in cohort.cells if not cell.ok]:
                raise RunError(f"{spec}, {cohort.name}, {failed[0].label}: {failed[0].error}")
        return cohorts

    def datasets(self, *names: str) -> dict[str, Dataset]:
        """Loads those of the named catalogue datasets that are at hand."""
        datasets = {}
        for name in names:
            try:
                if CATALOGUE[name].bundled or not self.quick:
                    datasets[name] = load_dataset(Source(name=name), name)
            except UnavailableError as error:
                self.missing[name] = str(error)
        if not datasets:
            raise NothingToShowError
        return datasets


def _cut_down(experiment: Experiment, quick: Quick) -> Experiment:
    def smaller(entry: ModelEntry) -> ModelEntry:
        step, declared = entry.step, options_of(MODELS[entry.step.name])
        bounded: Options = {
            key: min(most, cast(int, step.options.get(key, declared[key].default)))
            for key, most in quick.at_most.items()
            if key in declared and key not in step.tune
        }
        return replace(entry, step=replace(step, options=step.options | bounded))

    def cut_down(full: DatasetEntry) -> DatasetEntry:
        source = replace(full.source, sample=quick.sample or full.source.sample)
        cv = replace(full.cv, folds=min(full.cv.folds or quick.folds, quick.folds))
        return replace(full, source=source, cv=cv, models=tuple(map(smaller, full.models)))

    bundled = [x for x in experiment.datasets if x.source.name and CATALOGUE[x.source.name].bundled]
    repeats = min(experiment.repeats, quick.repeats)
    return replace(experiment, datasets=tuple(map(cut_down, bundled)), repeats=repeats)
