"""Runs jobs in this process until it is clear that workers would pay for their start."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from medbench.engine.jobs import Job, LocalJob
from medbench.engine.task import one_thread, run_task
from medbench.engine.workers import ResultStream, default_workers, in_workers

# Workers start when the jobs that are left look like taking longer than this.
WORTH_WORKERS_SECONDS = 2.5
_MIN_EVIDENCE_SECONDS = 0.15
_TASKS_A_WORKER = 3


def execute(jobs: list[Job], workers: int | None, local: Sequence[LocalJob] = ()) -> ResultStream:
    """Yields each job's results as it finishes. The `local` ones come first, and are never sent."""
    if len(jobs) < _TASKS_A_WORKER * (workers or os.cpu_count() or 1) and workers != 1:
        # Too few to keep the workers busy, so each model becomes a job.
        jobs = [Job(data, replace(task, models=(x,))) for data, task in jobs for x in task.models]
    calls: list[LocalJob] = [*local, *(partial(run_task, *job) for job in jobs)]
    # A limit that the caller set on this thread would overrule one set on the jobs' own.
    with one_thread(), ExitStack() as stack:
        # Jobs run on another thread, so that this one can answer Ctrl-C and leave a slow job to it.
        thread, start = ThreadPoolExecutor(1), time.perf_counter()
        stack.callback(thread.shutdown, wait=False)
        for done, call in enumerate(calls):
            future, n_left = thread.submit(call), len(calls) - done - 1
            if done == 1:
                # The first job also pays for imports and fresh memory, so it is a poor guide.
                start = time.perf_counter()
            if 0 < n_left <= len(jobs) and workers != 1:
                # Jobs so far may take this long, if those left are to stay under the limit.
                allowed = WORTH_WORKERS_SECONDS * max(done - 1, 1) / n_left
                allowed = max(allowed, min(_MIN_EVIDENCE_SECONDS, WORTH_WORKERS_SECONDS))
                late = wait([future], max(0, start + allowed - time.perf_counter())).not_done
                workers = workers or (default_workers(jobs) if late else None)
                if late and workers and workers > 1:
                    yield from in_workers(jobs[-n_left:], workers)
                    yield future.result()
                    return
            yield future.result()
