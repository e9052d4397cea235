"""Fills a store with whatever an experiment still lacks."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.reliance import has_others, strongest
from medbench.engine.cluster import execute_on_cluster
from medbench.engine.jobs import Job, pending_jobs
from medbench.engine.plan import Plan
from medbench.engine.refits import importance_jobs, jobs_without
from medbench.engine.scheduler import execute
from medbench.engine.software import environment
from medbench.records.run import Cell, Run
from medbench.spec.experiment import Experiment
from medbench.spec.record import experiment_record
from medbench.storage.store import Store

# Called with the fits that are done and the fits in all: once at the start, then as they finish.
Progress = Callable[[int, int], None]
# Plans refits of a cohort's leader, and gives them with a record of that cell that names them.
_Refits = Callable[[CohortResult, Plan], tuple[Cell, list[Job]]]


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
        """Refits each cohort's leader, and saves a record of the run that names those fits.

        The first refits give its importances. The second lack its strongest predictors.
        """
        for refits in (_for_importance, _without_strongest):
            run = self._refitted(run, plan, refits)
        self.store.save_run(run)

    def _refitted(self, run: Run, plan: Plan, refits: _Refits) -> Run:
        cohorts, jobs = [], []
        for cohort in (CohortResult(x, run, self.store.preview) for x in run.cohorts):
            cells = list(cohort.record.cells)
            for leader in cohort.ranked[:1]:
                cells[cells.index(leader.cell)], of_leader = refits(cohort, plan)
                jobs += of_leader
            cohorts.append(replace(cohort.record, cells=cells))
        self._fill(jobs, lambda done, total: None)
        return replace(run, cohorts=cohorts)

    def _fill(self, jobs: list[Job], progress: Progress) -> None:
        pending = pending_jobs(jobs, set() if self.fresh else self.store.finished_keys(), self.jobs)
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


def _for_importance(cohort: CohortResult, plan: Plan) -> tuple[Cell, list[Job]]:
    cell = cohort.ranked[0].cell
    jobs = importance_jobs(plan, cell, cohort.cv)
    return replace(cell, importance_keys=_keys(jobs)), jobs


def _without_strongest(cohort: CohortResult, plan: Plan) -> tuple[Cell, list[Job]]:
    cell, names = cohort.ranked[0].cell, strongest(cohort)
    jobs = jobs_without(plan, cell, cohort.cv, names) if names and has_others(cohort) else []
    return replace(cell, strongest=names, without_keys=tuple(_keys(jobs))), jobs


def _keys(jobs: list[Job]) -> list[str]:
    return [key for job in jobs for key, _ in job.task.models]
