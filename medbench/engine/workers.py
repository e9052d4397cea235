"""Worker processes on this machine, through joblib."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from medbench.core.errors import RunError
from medbench.engine.jobs import Job
from medbench.engine.task import run_task
from medbench.records.fits import TaskResult
from medbench.reducers.one_hot import MAX_LEVELS

ResultStream = Generator[dict[str, TaskResult], None, None]


def default_workers(jobs: list[Job]) -> int:
    """The number of workers: one a core, or fewer if their data and kernels would not fit."""
    import psutil
    from joblib import cpu_count

    def need(job: Job) -> int:
        data = job.data
        coded_width = sum(min(len(x), MAX_LEVELS) for x in data.columns.levels.values())
        rows = 8 * len(data) * (len(data.columns) + coded_width)
        return 200_000_000 + 5 * rows + 80 * min(len(data), 3_000) ** 2

    largest = max(map(need, jobs), default=1)
    return int(max(1, min(cpu_count(), psutil.virtual_memory().available // largest)))


@contextmanager
def in_parallel(jobs: list[Job], **options: Any) -> Iterator[ResultStream]:
    """Runs jobs through joblib, which batches short ones and maps large arrays only once."""
    from joblib import Parallel, delayed

    calls = (delayed(run_task)(data, task) for data, task in jobs)
    results: ResultStream = Parallel(return_as="generator_unordered", **options)(calls)
    try:
        # Wrapped, so that a caller's `yield from` leaves the closing to this function.
        yield (result for result in results)
    finally:
        # joblib takes an early stop, as on Ctrl-C, for wasted work, and warns of it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            results.close()


def in_workers(jobs: list[Job], workers: int) -> ResultStream:
    from joblib import parallel_config

    options = {"max_nbytes": "200K", "initializer": _prepare, "initargs": (os.getpid(),)}
    try:
        with ExitStack() as stack:
            with _interrupts_held(), parallel_config("loky", inner_max_num_threads=1):
                results = stack.enter_context(in_parallel(jobs, n_jobs=workers, **options))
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
    """Blocks Ctrl-C while workers start, so that it reaches only this process, which ends them."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare(parent: int) -> None:
    """Sets a worker up to end when the run does, even if the run is killed outright."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if os.name == "posix":
            while os.getppid() == parent:
                time.sleep(0.5)
        else:
            import psutil

            # Windows gives an orphan no new parent.
            with suppress(psutil.NoSuchProcess):
                psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
