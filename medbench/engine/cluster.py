"""Runs jobs on a Dask cluster, through joblib."""

from medbench.core.beside import receive_sources, sources
from medbench.core.errors import MedbenchError, RunError
from medbench.engine.jobs import Job
from medbench.engine.keys import code_version
from medbench.engine.workers import Results, in_parallel

_CONNECT_SECONDS = 8
_WAIT_FOR_WORKERS_SECONDS = 120


def execute_on_cluster(jobs: list[Job], address: str) -> Results:
    try:
        from distributed import Client
    except ImportError:
        raise MedbenchError("--dask needs the `dask` extra: pip install distributed") from None
    from joblib import parallel_config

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
            if not jobs:
                return
            # Each dataset is sent to each worker once; tasks then refer to it.
            datasets = list({id(job.data): job.data for job in jobs}.values())
            with (
                parallel_config("dask", client=client, scatter=datasets),
                in_parallel(jobs, n_jobs=-1) as results,
            ):
                yield from results
        except MedbenchError:
            raise
        except Exception as error:
            raise RunError(
                f"The cluster failed ({type(error).__name__}: {error}). The finished tasks are"
                " kept: run again."
            ) from None


def _plugin_sources(jobs: list[Job]) -> dict[str, dict[str, bytes]]:
    """By folder, for the plug-ins that lie beside the spec."""
    steps = (x for _, task in jobs for x in (*task.steps, *(y.step for _, y in task.models)))
    files: dict[str, dict[str, bytes]] = {}
    for dotted, folder in {(step.name, step.folder) for step in steps if step.folder}:
        files.setdefault(folder, {}).update(sources(dotted, folder))
    return files
