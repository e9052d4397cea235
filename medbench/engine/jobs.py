"""The tasks that a run still has to do, each with the data that it needs."""

from collections.abc import Container
from dataclasses import replace
from itertools import takewhile
from time import perf_counter
from typing import NamedTuple

from medbench.core.errors import FitError
from medbench.core.samples import Samples
from medbench.engine.task import Task, one_thread
from medbench.reducers import REDUCERS
from medbench.reducers.chain import learn_chain
from medbench.spec.experiment import Step
from medbench.spec.methods import build_reducer


class Job(NamedTuple):
    data: Samples
    task: Task


def pending_jobs(jobs: list[Job], done: Container[str]) -> list[Job]:
    """What is left, with datasets interleaved so that any stretch of it is a fair sample."""
    led: dict[tuple[int, str], tuple[Samples, int, float]] = {}
    pending, queued = [], set[str]()
    for data, task in sorted(jobs, key=lambda job: (job.task.split.repeat, job.task.split.fold)):
        models = {key: x for key, x in task.models if key not in done and key not in queued}
        if not models:
            continue
        queued.update(models)
        lead = tuple(takewhile(_runs_once, task.steps))
        if (variant := (id(data), repr(lead))) not in led:
            led[variant] = _after_lead(data, lead)
        ready, count, seconds = led[variant]
        rest, wanted = task.steps[count:], tuple(models.items())
        pending.append(Job(ready, replace(task, steps=rest, models=wanted, lead_seconds=seconds)))
    return pending


def _runs_once(step: Step) -> bool:
    return step.name in REDUCERS and REDUCERS[step.name].rowwise and not step.tune


def _after_lead(data: Samples, lead: tuple[Step, ...]) -> tuple[Samples, int, float]:
    """The data after the steps that learn nothing from other rows, their count and their time."""
    try:
        with one_thread():
            start = perf_counter()
            chain, output = learn_chain([build_reducer(step, 0) for step in lead], data)
            seconds = perf_counter() - start
    except FitError:
        return data, 0, 0.0  # Each task then meets the error, and its cells report it.
    # An imputer put in ahead of such a step does learn from other rows.
    return (output, len(lead), seconds) if len(chain.steps) == len(lead) else (data, 0, 0.0)


def split_by_model(jobs: list[Job]) -> list[Job]:
    """For runs of too few tasks to keep the workers busy."""
    return [Job(data, replace(task, models=(one,))) for data, task in jobs for one in task.models]
