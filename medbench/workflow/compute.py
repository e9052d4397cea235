"""Fills a store with whatever an experiment still lacks."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from medbench.analysis.cohorts import cohort_results
from medbench.analysis.reliance import has_others, strongest
from medbench.engine.cluster import execute_on_cluster
from medbench.engine.jobs import Job, LocalJob, keys_of, pending_jobs
from medbench.engine.plan import Plan
from medbench.engine.refits import importance_jobs, jobs_without
from medbench.engine.scheduler import execute
from medbench.engine.software import environment
from medbench.engine.workers import ResultStream
from medbench.records.run import Run
from medbench.spec.experiment import Experiment
from medbench.spec.record import experiment_record
from medbench.storage.store import Store

# Called with the fits that are done and the fits in all: once at the start, then as they finish.
Progress = Callable[[int, int], None]


class Computer:
    """Runs jobs here, on workers or on a cluster, and stores each result as it comes."""

    def __init__(
        self, store: Store, jobs: int | None = None, dask: str | None = None, fresh: bool = False
    ) -> None:
        self.store, self.workers, self.dask = store, jobs, dask
        self._done = set() if fresh else store.finished_keys()

    def compute(
        self,
        experiment: Experiment,
        plan: Plan,
        progress: Progress,
        *,
        importance: bool = False,
        local: Mapping[str, LocalJob] = {},
    ) -> None:
        """Stores every fit, those of `local` among them, and a record of the run."""
        self.store.begin_run()
        # A lone cell is sure to lead, so its refits can share the workers with its folds.
        lone = (x for x in plan.cohorts if len(x.cells) == 1 and not (x.error or x.cells[0].leaky))
        early = [job for x in lone if importance for job in importance_jobs(plan, x.cells[0], x.cv)]
        self._fill(plan.jobs, progress, early, [local[x] for x in local if x not in self._done])
        # The recorded spec has the fold counts that were used: those of a dataset's first cohort.
        used = {cohort.dataset: cohort.cv for cohort in reversed(plan.cohorts)}
        as_run = tuple(replace(entry, cv=used[entry.title]) for entry in experiment.datasets)
        run = Run(
            name=experiment.name,
            metric=experiment.metric,
            seed=experiment.seed,
            cohorts=plan.cohorts,
            spec=experiment_record(replace(experiment, datasets=as_run)),
            environment=environment(),
            reference=experiment.reference,
            robust=experiment.prepare == "robust",
        )
        self.store.save_run(run)
        if importance:
            self._refit_leaders(run, plan)
            self.store.save_run(run)

    def _refit_leaders(self, run: Run, plan: Plan) -> None:
        """Refits each cohort's main model for its importances, and then without its strongest.

        Its cell in `run` gains the keys of those fits.
        """
        cohorts = cohort_results(run, self.store.preview)
        leaders = [(cohort, cohort.main.cell) for cohort in cohorts if cohort.ranked]
        shuffled, without = list[Job](), list[Job]()
        for cohort, cell in leaders:
            shuffled += (jobs := importance_jobs(plan, cell, cohort.cv))
            cell.importance_keys.extend(keys_of(jobs))
        self._fill(shuffled)
        for cohort, cell in leaders:
            names, cells = strongest(cohort), cohort.record.cells
            jobs = (
                jobs_without(plan, cell, cohort.cv, names) if names and has_others(cohort) else []
            )
            keys = tuple(keys_of(jobs))
            cells[cells.index(cell)] = replace(cell, strongest=names, without_keys=keys)
            without += jobs
        self._fill(without)

    def _fill(
        self,
        jobs: list[Job],
        progress: Progress = lambda done, total: None,
        uncounted: Sequence[Job] = (),
        local: Sequence[LocalJob] = (),
    ) -> None:
        pending = pending_jobs(jobs, self._done, self.workers)
        pending += pending_jobs(uncounted, self._done, self.workers)
        keys = set(keys_of(jobs))
        missing = keys - self._done
        progress(len(keys) - len(missing), len(keys))
        with closing(self._results(pending, local)) as stream:
            for results in stream:
                self.store.add(results)
                self._done.update(results)
                if not missing.isdisjoint(results):
                    missing.difference_update(results)
                    progress(len(keys) - len(missing), len(keys))

    def _results(self, jobs: list[Job], local: Sequence[LocalJob]) -> ResultStream:
        if self.dask or not jobs:
            yield from (job() for job in local)
        if jobs and self.dask:
            yield from execute_on_cluster(jobs, self.dask)
        elif jobs:
            yield from execute(jobs, self.workers, local)
