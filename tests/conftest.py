import os

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated_machine(tmp_path_factory):
    """No downloads, no mirror and no shared cache."""
    os.environ["MEDBENCH_OFFLINE"] = "1"
    os.environ["MEDBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("MEDBENCH_DATA", None)
    with threadpool_limits(1):
        yield


@pytest.fixture
def run(tmp_path):
    """`medbench.run` of a spec's keys, into a new folder, without report or importance."""
    import medbench

    folders = (tmp_path / f"out{number}" for number in range(1000))

    def run_spec(out=None, jobs=1, report=False, fresh=False, importance=False, **spec):
        options = {"jobs": jobs, "report": report, "fresh": fresh, "importance": importance}
        return medbench.run(spec, out or next(folders), **options)

    return run_spec


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The command, in this process and an empty folder: (exit status, all that it printed)."""
    from medbench.cli.app import main

    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr("sys.argv", ["medbench", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return call
