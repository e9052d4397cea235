"""Adds each leading cell's importances to a finished run and to its analysis."""

from medbench.analysis.runs import Analysis
from medbench.engine.jobs import pending_jobs
from medbench.engine.plan import Plan
from medbench.engine.refits import importance_jobs
from medbench.storage.store import Store
from medbench.workflow.compute import results_of


def add_importance(
    analysis: Analysis, plan: Plan, store: Store, *, jobs: int | None, dask: str | None, fresh: bool
) -> None:
    leaders, wanted = {x.ranked[0]: x.cv for x in analysis.cohorts if x.ranked}, []
    for leader, cv in leaders.items():
        own = importance_jobs(plan, leader.cell, cv)
        leader.cell.importance_keys.extend(key for job in own for key, _ in job.task.models)
        wanted += own
    if pending := pending_jobs(wanted, set() if fresh else store.finished_keys()):
        with results_of(pending, jobs, dask) as finished:
            for results in finished:
                store.add(results)
    store.save_run(analysis.run)
    for leader in leaders:
        leader.shuffled = store.results(leader.cell.importance_keys)
