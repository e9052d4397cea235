import os
import socket
from concurrent.futures import CancelledError
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client, LocalCluster

import medbench
from medbench.core.errors import MedbenchError, RunError
from medbench.engine import cluster
from medbench.engine.task import run_task

SPEC = {"dataset": ["wdbc", "colon"], "model": ["bp", {"name": "elm", "hidden": 20}], "repeats": 4}


def test_a_cluster_gives_the_local_predictions_even_if_a_worker_dies(tmp_path):
    def predictions(name, **options):
        results = medbench.run(SPEC, tmp_path / name, report=False, **options)
        return (results.folder / "predictions.csv").read_bytes()

    expected = predictions("local", jobs=1)
    shape = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        LocalCluster(**shape, local_directory=tmp_path) as machines,
        Client(machines, set_as_default=False) as client,
    ):
        assert predictions("whole", dask=machines.scheduler_address) == expected
        victims = list(client.run(os.getpid).values())[:1]

        def kill_midway(done, total):
            if victims and done > total / 4:
                psutil.Process(victims.pop()).kill()

        assert (
            predictions("broken", dask=machines.scheduler_address, progress=kill_midway) == expected
        )
        assert not victims


@pytest.mark.parametrize("n_deaths", [cluster._RETRIES, cluster._RETRIES + 1])
def test_only_a_dead_workers_lost_tasks_run_again(run, tmp_path, monkeypatch, n_deaths):
    spec, sent = {"dataset": "iris", "model": "knn", "cv": {"scheme": "kfold", "folds": 6}}, []

    @contextmanager
    def dying(jobs, **options):
        """Finishes the last job, and then loses the others."""

        def results():
            for job in reversed(jobs):
                yield run_task(*job)
                if len(sent) <= n_deaths:
                    raise CancelledError

        sent.append([job.task.split.fold for job in jobs])
        yield results()

    def on_cluster():
        options = {"report": False, "importance": False}
        return medbench.run(spec, tmp_path / "out", dask=machines.scheduler_address, **options)

    expected = run(**spec).predictions
    monkeypatch.setattr(cluster, "in_parallel", dying)
    with LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path,
    ) as machines:
        if n_deaths > cluster._RETRIES:
            with pytest.raises(RunError, match="finished tasks are kept"):
                on_cluster()
        assert on_cluster().predictions.equals(expected)
    assert sent == [list(range(6 - done)) for done in range(n_deaths + 1)]


def test_an_address_where_nothing_listens_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(MedbenchError, match="No Dask scheduler answers"):
            medbench.run(SPEC, tmp_path, dask=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
