"""Runs jobs in this process until it is clear that workers would pay for their start."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from medbench.core.errors import RunError
from medbench.engine.jobs import Job, split_by_model
from medbench.engine.task import Result, run_task

# Workers start when the jobs that are left look like taking longer than this.
WORTH_WORKERS_SECONDS = 1.5
_LEAST_EVIDENCE_SECONDS = 0.1
_TASKS_A_WORKER = 3

Results = Generator[list[Result], None, None]


def default_workers(jobs: list[Job]) -> int:
    """One a core, or fewer if their copies of the data and their kernels would not fit."""
    import psutil
    from joblib import cpu_count

    def need(job: Job) -> int:
        return 200_000_000 + 6 * job.data.X.nbytes + 32 * min(len(job.data), 6_000) ** 2

    largest = max(map(need, jobs), default=1)
    return max(1, min(cpu_count(), psutil.virtual_memory().available // largest))


def execute(jobs: list[Job], workers: int | None) -> Results:
    """Yields each job's results as it finishes."""
    if len(jobs) < _TASKS_A_WORKER * (workers or os.cpu_count() or 1) and workers != 1:
        jobs = split_by_model(jobs)
    waiting, start, done = deque(jobs), time.perf_counter(), 0
    with closing(_Local()) as local:
        while waiting or local.busy:
            if not local.busy:
                local.start(waiting.popleft())
            if (results := local.finish(timeout=0.05)) is not None:
                done += 1
                yield results
            elapsed = time.perf_counter() - start
            left = len(waiting) * elapsed / max(done, 1)
            known = elapsed > min(_LEAST_EVIDENCE_SECONDS, WORTH_WORKERS_SECONDS)
            if workers != 1 and known and left > WORTH_WORKERS_SECONDS:
                workers = workers or default_workers(jobs)
                if workers > 1:
                    with closing(_in_workers(list(waiting), workers)) as remote:
                        for results in remote:
                            yield results
                            if local.busy and (own := local.finish(timeout=0)) is not None:
                                yield own
                    waiting.clear()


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


def in_parallel(jobs: list[Job], **options: Any) -> Results:
    """joblib batches short jobs, and maps large arrays into memory once for all workers."""
    from joblib import Parallel, delayed

    calls = (delayed(run_task)(data, task) for data, task in jobs)
    results: Results = Parallel(return_as="generator_unordered", **options)(calls)
    return results


def _in_workers(jobs: list[Job], workers: int) -> Results:
    from concurrent.futures import BrokenExecutor

    from joblib import parallel_config

    try:
        with _interrupts_held(), parallel_config("loky", inner_max_num_threads=1):
            results = in_parallel(
                jobs,
                n_jobs=workers,
                max_nbytes="200K",
                initializer=_follow,
                initargs=(os.getpid(),),
            )
        yield from results
    except BrokenExecutor:
        raise RunError(
            "A worker was killed, most likely for want of memory. The finished tasks are kept:"
            " run again, with a smaller --jobs if it recurs."
        ) from None
    except OSError as error:
        raise RunError(f"Cannot start workers ({error}). The finished tasks are kept.") from None


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit the mask, so Ctrl-C reaches this process alone, which then stops them."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow(parent: int) -> None:
    """In a worker: end when the run does, even if the run is killed outright."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
