"""Fills a store with whatever an experiment still lacks."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from medbench.engine.cluster import execute_on_cluster
from medbench.engine.jobs import Job, pending_jobs
from medbench.engine.plan import Plan
from medbench.engine.scheduler import execute
from medbench.engine.software import environment
from medbench.engine.workers import ResultStream
from medbench.records.run import Run
from medbench.spec.experiment import Experiment
from medbench.spec.record import experiment_record
from medbench.storage.store import Store

# Called with the fits that are done and the fits in all: once at the start, then as they finish.
Progress = Callable[[int, int], None]


def results_of(pending: list[Job], jobs: int | None, dask: str | None) -> "closing[ResultStream]":
    return closing(execute_on_cluster(pending, dask) if dask else execute(pending, jobs))


def compute(
    experiment: Experiment,
    plan: Plan,
    store: Store,
    *,
    jobs: int | None = None,
    dask: str | None = None,
    fresh: bool = False,
    progress: Progress = lambda done, total: None,
) -> None:
    pending = pending_jobs(plan.jobs, set() if fresh else store.finished_keys())
    store.begin_run()
    total = len({key for _, task in plan.jobs for key, _ in task.models})
    done = total - sum(len(task.models) for _, task in pending)
    progress(done, total)
    with results_of(pending, jobs, dask) as finished:
        for results in finished:
            store.add(results)
            done += len(results)
            progress(done, total)
    # The recorded spec has the fold counts that were used: those of each dataset's first cohort.
    used = {cohort.dataset: cohort.cv for cohort in reversed(plan.cohorts)}
    as_run = tuple(replace(entry, cv=used[entry.title]) for entry in experiment.datasets)
    store.save_run(
        Run(
            name=experiment.name,
            metric=experiment.metric,
            seed=experiment.seed,
            cohorts=plan.cohorts,
            spec=experiment_record(replace(experiment, datasets=as_run)),
            environment=environment(),
            reference=experiment.reference,
            robust=experiment.prepare == "robust",
        )
    )
