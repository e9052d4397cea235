"""The tasks that a run still has to do, each with the data that it needs."""

from collections.abc import Container
from dataclasses import replace
from typing import NamedTuple

from medbench.core.samples import Samples
from medbench.engine.rowwise import RowwiseSteps
from medbench.engine.task import Task


class Job(NamedTuple):
    data: Samples
    task: Task


def pending_jobs(jobs: list[Job], done: Container[str], threads: int | None = None) -> list[Job]:
    """The unfinished jobs, with datasets interleaved so that any stretch is a fair sample."""
    pending, queued, rowwise = [], set[str](), RowwiseSteps(threads)
    for data, task in sorted(jobs, key=lambda job: (job.task.split.repeat, job.task.split.fold)):
        if models := {key: x for key, x in task.models if key not in done and key not in queued}:
            queued.update(models)
            pending.append(Job(*rowwise.apply(data, replace(task, models=tuple(models.items())))))
    return pending


def split_by_model(jobs: list[Job]) -> list[Job]:
    """Makes a job of each model, for runs of too few tasks to keep the workers busy."""
    return [Job(data, replace(task, models=(one,))) for data, task in jobs for one in task.models]
