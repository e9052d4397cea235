"""The tasks that a run still has to do, each with the data that it needs."""

from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from time import perf_counter
from typing import NamedTuple

from medbench.core.errors import FitError, MedbenchError
from medbench.core.samples import Samples
from medbench.engine.embedding import embedded
from medbench.engine.task import Ahead, Task, one_thread
from medbench.records.fits import TaskResult
from medbench.reducers.chain import fit_chain
from medbench.spec.building import build_reducer
from medbench.spec.experiment import Step

# Work that needs more than a task holds, and so stays in this process. It gives results by key.
LocalJob = Callable[[], dict[str, TaskResult]]


class Job(NamedTuple):
    data: Samples
    task: Task


def keys_of(jobs: list[Job]) -> list[str]:
    return [key for _, task in jobs for key, _ in task.models]


def pending_jobs(jobs: Iterable[Job], done: Container[str], threads: int | None) -> list[Job]:
    """The unfinished jobs, with datasets interleaved so that any stretch is a fair sample.

    Leading steps that learn nothing from other rows, such as `hog`, run here, once for all splits.
    """
    pending, queued, outputs = [], set[str](), {}
    for data, task in sorted(jobs, key=lambda job: (job.task.split.repeat, job.task.split.fold)):
        if models := {key: x for key, x in task.models if key not in done and key not in queued}:
            queued.update(models)
            leading = tuple(takewhile(_is_rowwise, task.steps))
            if (shared := (id(data), repr(leading))) not in outputs:
                outputs[shared] = _run_ahead(data, leading, threads)
            output, n_run, ahead = outputs[shared]
            rest = replace(
                task, models=tuple(models.items()), steps=task.steps[n_run:], ahead=ahead
            )
            pending.append(Job(output, rest))
    return pending


def _is_rowwise(step: Step) -> bool:
    return not step.is_plugin and not step.tune and build_reducer(step, 0).rowwise


def _run_ahead(
    data: Samples, steps: tuple[Step, ...], threads: int | None
) -> tuple[Samples, int, Ahead]:
    """The output of row-wise steps, the count of those that ran, and what they leave to report."""
    try:
        network, data, left = embedded(data, steps, threads)
    except MedbenchError as error:
        # Tasks cannot meet this error for themselves, since they have no original images.
        return replace(data, originals=None), 0, Ahead(error=str(error))
    # The network is not trained here, and its time would only tell what was in the cache.
    start = perf_counter()
    # After any other error each task meets it again, and its cells report it.
    with suppress(FitError), one_thread():
        chain, output = fit_chain([build_reducer(step, 0) for step in left], data)
        # An imputer that was put in ahead of such a step does learn from other rows.
        if len(chain.steps) == len(left):
            data, left = output, ()
    n_run = len(steps) - len(left)
    return data, n_run, Ahead(perf_counter() - start, tuple(network.notes())) if n_run else Ahead()
