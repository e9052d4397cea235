import os
import signal
import socket

import pytest
from distributed import Client, LocalCluster

import medbench
from medbench.core.errors import MedbenchError
from medbench.engine import cluster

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
                os.kill(victims.pop(), signal.SIGKILL)

        assert (
            predictions("broken", dask=machines.scheduler_address, progress=kill_midway) == expected
        )
        assert not victims


def test_an_address_where_nothing_listens_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(MedbenchError, match="No Dask scheduler answers"):
            medbench.run(SPEC, tmp_path, dask=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
