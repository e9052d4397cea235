"""Runs jobs on a Dask cluster, through joblib."""

from concurrent.futures import CancelledError
from typing import Any

from medbench.core.beside import receive_sources, sources
from medbench.core.errors import MedbenchError, RunError
from medbench.engine.jobs import Job
from medbench.engine.keys import code_version
from medbench.engine.workers import ResultStream, in_parallel

_CONNECT_SECONDS, _RETRIES = 8, 3
_WAIT_FOR_WORKERS_SECONDS = 120


def execute_on_cluster(jobs: list[Job], address: str) -> ResultStream:
    try:
        from distributed import Client
    except ImportError:
        raise MedbenchError("--dask needs the `dask` extra: pip install distributed") from None

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise MedbenchError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
            versions = client.run(code_version, on_error="return")
            if others := [name for name, version in versions.items() if version != code_version()]:
                raise MedbenchError(
                    f"The worker {others[0]} does not have this medbench, NumPy and SciPy."
                    " Install the same versions there."
                )
            for folder, files in _plugin_sources(jobs).items():
                client.run(receive_sources, folder, files)
            yield from _with_retries(jobs, client)
        except MedbenchError:
            raise
        except Exception as error:
            raise RunError(
                f"The cluster failed ({type(error).__name__}: {error}). The finished tasks are"
                " kept: run again."
            ) from None


def _with_retries(jobs: list[Job], client: Any) -> ResultStream:
    """Runs jobs, and reruns those whose arrays Dask lost with a worker and cannot remake."""
    from joblib import parallel_config

    finished: set[str] = set()
    for retries_left in range(_RETRIES, -1, -1):
        if not (jobs := [job for job in jobs if job.task.models[0][0] not in finished]):
            return
        # Each dataset is sent to each worker once; tasks then refer to it.
        datasets = list({id(job.data): job.data for job in jobs}.values())
        try:
            with (
                parallel_config("dask", client=client, scatter=datasets),
                in_parallel(jobs, n_jobs=-1) as results,
            ):
                for result in results:
                    finished.update(result)
                    yield result
            return
        except CancelledError:
            if not retries_left:
                raise


def _plugin_sources(jobs: list[Job]) -> dict[str, dict[str, bytes]]:
    """The source files of the plug-ins that lie beside the spec, by folder."""
    steps = (step for _, task in jobs for step in task.all_steps)
    files: dict[str, dict[str, bytes]] = {}
    for dotted, folder in {(step.name, step.folder) for step in steps if step.folder}:
        files.setdefault(folder, {}).update(sources(dotted, folder))
    return files
