"""Runs jobs in this process until it is clear that workers would pay for their start."""

import os
import threading
import time
from collections import deque
from contextlib import closing
from functools import cache
from queue import Empty, SimpleQueue

from medbench.engine.jobs import Job, split_by_model
from medbench.engine.task import Result, run_task
from medbench.engine.workers import Results, default_workers, in_workers

# Workers start when the jobs that are left look like taking longer than this.
WORTH_WORKERS_SECONDS = 2.5
_LEAST_EVIDENCE_SECONDS = 0.15
_TASKS_A_WORKER = 3


def execute(jobs: list[Job], workers: int | None) -> Results:
    """Yields each job's results as it finishes."""
    if len(jobs) < _TASKS_A_WORKER * (workers or os.cpu_count() or 1) and workers != 1:
        jobs = split_by_model(jobs)
    waiting, start, done = deque(jobs), time.perf_counter(), 0
    warm = False
    allowed = cache(lambda: workers or default_workers(jobs))

    def worth_workers() -> bool:
        elapsed = time.perf_counter() - start
        known = elapsed > min(_LEAST_EVIDENCE_SECONDS, WORTH_WORKERS_SECONDS)
        return known and len(waiting) * elapsed / max(done, 1) > WORTH_WORKERS_SECONDS

    with closing(_Local()) as local:
        while waiting or local.busy:
            if worth_workers() and allowed() > 1:
                with closing(in_workers(list(waiting), allowed())) as remote:
                    for results in remote:
                        yield results
                        if local.busy and (own := local.finish(timeout=0)) is not None:
                            yield own
                waiting.clear()
            elif waiting and not local.busy:
                local.start(waiting.popleft())
            if local.busy and (own := local.finish(timeout=0.05)) is not None:
                # The first job also pays for imports and fresh memory, so it is a poor guide.
                start, done = (start, done + 1) if warm else (time.perf_counter(), 0)
                warm = True
                yield own


class _Local:
    """One job at a time on another thread, so that this one can watch the clock and Ctrl-C."""

    def __init__(self) -> None:
        self.busy = False
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._results: SimpleQueue[list[Result] | BaseException] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while (job := self._jobs.get()) is not None:
            try:
                self._results.put(run_task(*job))
            except BaseException as error:
                self._results.put(error)

    def start(self, job: Job) -> None:
        self.busy = True
        self._jobs.put(job)

    def finish(self, timeout: float) -> list[Result] | None:
        try:
            results = self._results.get(timeout=timeout)
        except Empty:
            return None
        self.busy = False
        if isinstance(results, BaseException):
            raise results
        return results

    def close(self) -> None:
        self._jobs.put(None)
