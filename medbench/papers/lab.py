"""Runs a paper's specs through the ordinary engine, for its tables to read."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from medbench.core.errors import RunError, UnavailableError
from medbench.core.options import options_of
from medbench.core.shipped import shipped
from medbench.data.catalogue import CATALOGUE
from medbench.data.dataset import Dataset
from medbench.data.loading import load_dataset
from medbench.data.source import Source
from medbench.engine.plan import make_plan
from medbench.engine.store import open_store
from medbench.models import MODELS
from medbench.report.analysis import TrialResult, analyse
from medbench.spec.experiment import Experiment, ModelEntry, Study
from medbench.spec.loading import load_experiment
from medbench.workflow.compute import Progress, compute


class NothingToShowError(Exception):
    """An item needs data that this reproduction does not have."""


class Trials(dict[str, TrialResult]):
    """By dataset. Asking for one that is not at hand gives up the item, not the reproduction."""

    def __missing__(self, name: str) -> TrialResult:
        raise NothingToShowError


@dataclass(frozen=True, kw_only=True)
class Quick:
    """How `--quick` cuts a spec down, besides keeping to the bundled data."""

    repeats: int = 1
    folds: int = 3
    sample: int | None = None
    # Upper bounds on models' counts, such as {"iterations": 5}, for the models that have them.
    at_most: dict[str, int] = field(default_factory=dict)


@dataclass(kw_only=True)
class Lab:
    key: str
    folder: Path
    quick: bool
    jobs: int | None
    fresh: bool
    progress: Progress
    # Why each dataset that was asked for since the last `clear()` could not be had.
    missing: dict[str, str] = field(default_factory=dict)
    _runs: dict[str, list[TrialResult]] = field(default_factory=dict)

    def run(self, spec: str, quick: Quick | None = None) -> Trials:
        """The trials of configs/papers/KEY/SPEC.yaml whose data are at hand. It runs once."""
        if spec not in self._runs:
            experiment = load_experiment(shipped("configs") / "papers" / self.key / f"{spec}.yaml")
            if self.quick:
                experiment = _cut_down(experiment, quick or Quick())
            with open_store(self.folder / self.key / spec, create=True) as store:
                plan = make_plan(experiment)
                compute(
                    experiment,
                    plan,
                    store,
                    jobs=self.jobs,
                    fresh=self.fresh,
                    progress=self.progress,
                )
                self._runs[spec] = analyse(store).trials
        self.missing |= {x.name: x.trial.error for x in self._runs[spec] if x.trial.error}
        trials = Trials({x.name: x for x in self._runs[spec] if not x.trial.error})
        for trial in trials.values():
            if failed := [cell for cell in trial.cells if not cell.ok]:
                raise RunError(f"{spec}, {trial.name}, {failed[0].label}: {failed[0].error}")
        if not trials:
            raise NothingToShowError
        return trials

    def datasets(self, *names: str) -> dict[str, Dataset]:
        """Those of these catalogue datasets that are at hand."""
        found = {}
        for name in names:
            try:
                if CATALOGUE[name].bundled or not self.quick:
                    found[name] = load_dataset(Source(name=name), name)
            except UnavailableError as error:
                self.missing[name] = str(error)
        if not found:
            raise NothingToShowError
        return found


def _cut_down(experiment: Experiment, quick: Quick) -> Experiment:
    def smaller(entry: ModelEntry) -> ModelEntry:
        step, declared = entry.step, options_of(MODELS[entry.step.name])
        bounded: dict[str, Any] = {
            key: min(most, step.options.get(key, declared[key].default))
            for key, most in quick.at_most.items()
            if key in declared and key not in step.tune
        }
        return replace(entry, step=replace(step, options=step.options | bounded))

    def study(full: Study) -> Study:
        source = replace(full.source, sample=quick.sample or full.source.sample)
        cv = replace(full.cv, folds=min(full.cv.folds or quick.folds, quick.folds))
        return replace(full, source=source, cv=cv, models=tuple(map(smaller, full.models)))

    bundled = [x for x in experiment.studies if x.source.name and CATALOGUE[x.source.name].bundled]
    repeats = min(experiment.repeats, quick.repeats)
    return replace(experiment, studies=tuple(map(study, bundled)), repeats=repeats)
