import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pandas as pd
import psutil
import pytest

import medbench
from medbench.core.errors import MedbenchError, RunError
from medbench.engine import plan, scheduler
from medbench.storage.store import Store, open_store
from tests.frames import cohort, entry

SPEC = {"dataset": "iris", "model": [{"name": "elm", "hidden": 5}], "cv": {"folds": 3}}
LONG = "dataset: wdbc\nmodel: {name: bp, epochs: 500}\ncv: {folds: 5}\nrepeats: 20\n"


@pytest.fixture
def fits(monkeypatch):
    """The label of each model that is fitted in this process."""
    labels, real = [], scheduler.run_task

    def counted(data, task):
        labels.extend(model.label for _, model in task.models)
        return real(data, task)

    monkeypatch.setattr(scheduler, "run_task", counted)
    return labels


def test_only_what_is_missing_is_computed(run, tmp_path, fits):
    run(tmp_path, **SPEC)
    run(tmp_path, **SPEC | {"model": ["bp", SPEC["model"][0] | {"as": "renamed"}], "metric": "auc"})
    assert fits == ["elm"] * 3 + ["bp"] * 3
    run(tmp_path, **SPEC, repeats=2)
    assert len(fits) == 9
    run(tmp_path, **SPEC, fresh=True)
    assert len(fits) == 12


def test_changed_data_seed_or_code_never_serves_an_old_result(run, tmp_path, fits, monkeypatch):
    table = cohort()
    spec = SPEC | {"dataset": entry(table)}
    run(tmp_path, **spec)
    table.loc[0, "f0"] += 1e-9
    run(tmp_path, **spec)
    run(tmp_path, **spec, seed=1)
    monkeypatch.setattr(plan, "code_version", lambda: "edited")
    run(tmp_path, **spec)
    assert len(fits) == 12


def test_an_edited_plug_in_never_serves_an_old_result(tmp_path):
    (tmp_path / "plug.py").write_text(
        "import answer\nclass Fixed:\n  def fit(self, X, y): pass\n"
        "  def predict(self, X): return [answer.CODE] * len(X)"
    )
    (tmp_path / "s.yaml").write_text("dataset: iris\nmodel: plug.Fixed\ncv: holdout")
    for code, name in (("0", "setosa"), ("0 + 2", "virginica")):
        (tmp_path / "answer.py").write_text(f"CODE = {code}")
        command = [sys.executable, "-m", "medbench", "run", "s.yaml", "--no-report"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        assert set(pd.read_csv(tmp_path / "results/s/predictions.csv").predicted) == {name}


def test_two_runs_cannot_share_a_folder(run, tmp_path):
    run(tmp_path, **SPEC)
    with open_store(tmp_path), pytest.raises(MedbenchError, match="Another run"):
        run(tmp_path, **SPEC)


def test_a_full_disk_loses_no_finished_task(run, tmp_path, fits, monkeypatch):
    real = Store.add

    def add_to_small_disk(store, results):
        store._sql.execute("PRAGMA max_page_count = 16")
        real(store, results)

    with monkeypatch.context() as patch, pytest.raises(RunError, match="disk is full"):
        patch.setattr(Store, "add", add_to_small_disk)
        run(tmp_path, **SPEC, repeats=10)
    assert 1 < len(fits) < 30
    run(tmp_path, **SPEC, repeats=10)
    assert len(fits) == 31


def test_files_that_are_not_medbenchs_are_left_alone(run, tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(MedbenchError, match=r"summary\.csv"):
        run(tmp_path, **SPEC)
    (tmp_path / "summary.csv").rename(tmp_path / "notes.csv")
    run(tmp_path, **SPEC, report=True)
    (tmp_path / "figures/iris-roc.png").write_text("retouched")
    run(tmp_path, **SPEC)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["iris-roc.png"]
    assert (tmp_path / "notes.csv").read_text() == "mine" and not (
        tmp_path / "report.html"
    ).exists()


@pytest.mark.parametrize("script", ["CREATE TABLE mine (x)", "PRAGMA user_version = 99"])
def test_a_foreign_or_newer_store_is_refused_unchanged(run, tmp_path, script):
    with sqlite3.connect(path := tmp_path / "store.sqlite") as connection:
        connection.execute(script)
    connection.close()
    before = path.read_bytes()
    with pytest.raises(MedbenchError, match=r"not written by|newer"):
        run(tmp_path, **SPEC)
    assert path.read_bytes() == before


def is_worker(process):
    # Other children, such as the one that counts the cores, may end at any moment.
    try:
        return "LokyProcess" in " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    (spec := tmp_path_factory.mktemp("long") / "long.yaml").write_text(LONG)
    results = medbench.run(spec, spec.parent / "out", jobs=1, report=False)
    return spec, (results.folder / "predictions.csv").read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="uses signals")
@pytest.mark.parametrize(("blow", "status"), [("interrupt", 130), ("kill", -9), ("kill worker", 1)])
def test_a_broken_run_leaves_no_worker_and_resumes(unbroken, tmp_path, blow, status):
    spec, expected = unbroken
    eager = "import medbench.engine.scheduler as s; s.WORTH_WORKERS_SECONDS = 0"
    # A shell's background job ignores SIGINT, and its children inherit that.
    eager += "; import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    eager += "; import medbench.cli.app as a; a.main()"
    command = [sys.executable, "-c", eager, "run", spec, "--out", tmp_path, "--jobs", "2"]
    process = psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
    )
    workers = wait_for(lambda: [x for x in process.children() if is_worker(x)])
    wait_for(lambda: (tmp_path / "store.sqlite-wal").stat().st_size > 300_000)
    if blow == "interrupt":
        os.killpg(process.pid, signal.SIGINT)
    else:
        (process if blow == "kill" else workers[0]).kill()
    printed = process.communicate(timeout=60)[0].decode()
    assert process.returncode == status and "Traceback" not in printed
    assert blow == "kill" or ("tasks are kept" in printed and "Warning" not in printed)
    wait_for(lambda: all(not x.is_running() or x.status() == "zombie" for x in workers))
    steps = []
    medbench.run(spec, tmp_path, jobs=1, report=False, progress=lambda done, _: steps.append(done))
    assert 0 < steps[0] < 100 and (tmp_path / "predictions.csv").read_bytes() == expected


@pytest.mark.parametrize("start", [40, -200])
def test_a_damaged_fit_is_refused_by_report_and_computed_again_by_run(run, tmp_path, fits, start):
    expected = run(tmp_path, **SPEC).predictions
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as connection, connection:
        key, blob = connection.execute("SELECT key, outcome FROM outcomes").fetchone()
        damaged = blob[:start] + bytes(60) + blob[start + 60 :]
        connection.execute("UPDATE outcomes SET outcome = ? WHERE key = ?", (damaged, key))
    with pytest.raises(MedbenchError, match=r"damaged.*Run its spec again"):
        medbench.rebuild(tmp_path)
    assert run(tmp_path, **SPEC).predictions.equals(expected) and len(fits) == 4


def test_report_never_reissues_a_superseded_run(run, tmp_path):
    def stop_midway(done, total):
        if done:
            raise KeyboardInterrupt

    run(tmp_path, **SPEC)
    with pytest.raises(KeyboardInterrupt):
        medbench.run(SPEC | {"seed": 1}, tmp_path, jobs=1, progress=stop_midway)
    with pytest.raises(MedbenchError, match="has not finished"):
        medbench.rebuild(tmp_path)


def test_a_read_only_folder_is_named_as_that(run, tmp_path, monkeypatch):
    # The superuser may write anywhere, whatever a folder's mode.
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(MedbenchError, match="is read-only"):
        run(tmp_path, **SPEC)


def test_another_metric_refits_a_tuned_model_and_no_other(run, tmp_path, fits):
    spec = SPEC | {"model": ["elm", {"name": "knn", "tune": {"k": [1, 9]}}]}
    run(tmp_path, **spec, metric="auc")
    fits.clear()
    run(tmp_path, **spec, metric="f1")
    assert fits == ["knn"] * 3
