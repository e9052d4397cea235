"""Fills a store with whatever an experiment still lacks."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

from medbench.analysis.cohorts import CohortResult
from medbench.engine.cluster import execute_on_cluster
from medbench.engine.jobs import Job, pending_jobs
from medbench.engine.plan import Plan
from medbench.engine.refits import importance_jobs
from medbench.engine.scheduler import execute
from medbench.engine.software import environment
from medbench.records.run import Run
from medbench.spec.experiment import Experiment
from medbench.spec.record import experiment_record
from medbench.storage.store import Store

# Called with the fits that are done and the fits in all: once at the start, then as they finish.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Computer:
    """Runs jobs here, on workers or on a cluster, and stores each result as it comes."""

    store: Store
    jobs: int | None = None
    dask: str | None = None
    fresh: bool = False

    def compute(self, experiment: Experiment, plan: Plan, progress: Progress) -> Run:
        self.store.begin_run()
        self._fill(plan.jobs, progress)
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
        return run

    def add_importance(self, run: Run, plan: Plan) -> None:
        """Refits each cohort's leader, and saves a record of the run that names those fits."""
        cohorts, jobs = [], []
        for cohort in (CohortResult(x, run, self.store.preview) for x in run.cohorts):
            cells = list(cohort.record.cells)
            for leader in cohort.ranked[:1]:
                jobs += (refits := importance_jobs(plan, leader.cell, cohort.cv))
                keys = [key for job in refits for key, _ in job.task.models]
                cells[cells.index(leader.cell)] = replace(leader.cell, importance_keys=keys)
            cohorts.append(replace(cohort.record, cells=cells))
        self._fill(jobs, lambda done, total: None)
        self.store.save_run(replace(run, cohorts=cohorts))

    def _fill(self, jobs: list[Job], progress: Progress) -> None:
        pending = pending_jobs(jobs, set() if self.fresh else self.store.finished_keys())
        total = len({key for _, task in jobs for key, _ in task.models})
        done = total - sum(len(task.models) for _, task in pending)
        progress(done, total)
        if not pending:
            return
        stream = (
            execute_on_cluster(pending, self.dask) if self.dask else execute(pending, self.jobs)
        )
        with closing(stream):
            for results in stream:
                self.store.add(results)
                done += len(results)
                progress(done, total)
