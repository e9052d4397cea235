"""Compares an unbroken run with one killed at 20 random moments, and with one on a Dask cluster.

python -m benchmarks.checks.crashes [follow-up]
"""

import io
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import yaml
from distributed import LocalCluster

from benchmarks.harness import command
from benchmarks.patients import patients

SPEC = {
    "dataset": {
        "path": "visits.csv",
        "label": "outcome",
        "positive": "ill",
        "group": "patient",
        "aggregate": "mean",
        "subgroups": ["sex", {"age": [65]}],
    },
    "reducer": [{"name": "columns", "as": "bedside", "use": ["age", "sex", "x0"]}, "none"],
    "model": [
        "auto",
        "lasso",
        {"name": "elm", "threshold": "youden"},
        {"name": "logistic", "C": "auto", "threshold": 0.3},
        {"name": "score", "column": "x0", "as": "marker"},
    ],
    "reference": "marker",
    "repeats": 4,
}
FOLLOW_UP = {
    "dataset": {x: y for x, y in SPEC["dataset"].items() if x != "aggregate"}
    | {"time": "months", "horizon": 12},
    "model": ["auto", {"name": "cox", "penalty": "none", "imputations": 2}, SPEC["model"][-1]],
    "reference": "marker",
    "intervals": "nested",
}
KILLS = 20
# Times differ between runs, so of the other tables only the summary is compared, without them.
COMPARED = ("predictions.csv", "importance.csv", "subgroups.csv", "comparisons.csv")
Files = dict[str, bytes]


def files(folder: Path) -> Files:
    exported = (x for x in folder.rglob("[!.]*.*") if not x.name.startswith("store."))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in exported}


def finished(spec: Path, folder: Path, *options: str) -> Files:
    command("run", spec, "--out", folder, *options)
    return files(folder)


def agree(name: str, ours: Files, whole: Files) -> bool:
    differing = [table for table in COMPARED if ours.get(table) != whole.get(table)]
    first, second = (pd.read_csv(io.BytesIO(x["summary.csv"])) for x in (ours, whole))
    timeless = [column for column in second if not column.endswith("_seconds")]
    differing += ["summary.csv"] * (not first[timeless].equals(second[timeless]))
    print(f"{name}: {', '.join(differing) or 'no table'} differs.", flush=True)
    return not differing


def killed(spec: Path, folder: Path, seconds: float) -> bool:
    words = [sys.executable, "-m", "medbench", "run", spec, "--out", folder]
    try:
        subprocess.run(words, stdout=subprocess.DEVNULL, timeout=seconds, check=True)
    except subprocess.TimeoutExpired:
        return True
    return False


def survives(spec: Path, whole: Files, seconds: float) -> bool:
    """A run that finishes between kills is checked and begun again, so every kill lands on one."""
    folder, rng, kills, passed = spec.with_name("broken"), random.Random(0), 0, True
    while kills < KILLS:
        seen = []
        while kills < KILLS and killed(spec, folder, rng.uniform(0.05, 0.5) * seconds):
            kills += 1
            seen += files(folder).items()
        final = finished(spec, folder)
        passed &= agree(f"Resumed, {kills} kills so far", final, whole)
        halves = sum(content != final[name] for name, content in seen)
        print(f"Of {len(seen)} files seen on the way, {halves} differ.")
        passed &= not halves
        shutil.rmtree(folder)
    return passed


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        spec = Path(name, "spec.yaml")
        table, is_timed = patients(600, 10, visits=2), sys.argv[1:] == ["follow-up"]
        spec.write_text(yaml.safe_dump(FOLLOW_UP if is_timed else SPEC))
        if is_timed:
            table["months"] = np.random.default_rng(0).uniform(1, 30, 300).round(1).repeat(2)
        table.to_csv(spec.with_name("visits.csv"), index=False)
        start = perf_counter()
        whole = finished(spec, spec.with_name("whole"), "--jobs", "1")
        seconds = perf_counter() - start
        with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
            spread = finished(spec, spec.with_name("dask"), "--dask", cluster.scheduler_address)
        passed = [agree("On Dask", spread, whole), survives(spec, whole, seconds)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
