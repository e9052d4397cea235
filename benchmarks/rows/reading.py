"""`medbench check` on a tall CSV file, against pandas reading it. Each is a process of its own."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import ONE_THREAD, Row, race

N_ROWS, N_FEATURES = 1_000_000, 29

# A child starts with its parent's peak memory, so a small process stands between. It also holds
# both sides to as many cores as threads.
_MEASURED = """
import os, resource, subprocess, sys
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(os.environ["OMP_NUM_THREADS"])])
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measured(threads: int, *words: object) -> tuple[str, int]:
    """What Python printed, and its peak memory in MB."""
    command = [sys.executable, "-S", "-c", _MEASURED, *map(str, words)]
    limits = ONE_THREAD | {"OMP_NUM_THREADS": str(threads)}
    output = subprocess.check_output(command, text=True, env=os.environ | limits)
    return output, int(output.split()[-1]) // (2**20 if sys.platform == "darwin" else 2**10)


def write_table(path: Path) -> None:
    rng = np.random.default_rng(0)
    columns = {f"x{index}": rng.normal(size=N_ROWS).round(4) for index in range(N_FEATURES)}
    csv.write_csv(pa.table({**columns, "label": rng.integers(2, size=N_ROWS)}), path)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        write_table(path := Path(name, "tall.csv"))
        spec = Path(name, "tall.yaml")
        spec.write_text("dataset: {path: tall.csv, label: label}\nmodel: logistic")
        yield from (check_row(spec, path, threads) for threads in (1, 2))


def check_row(spec: Path, path: Path, threads: int) -> Row:
    # Arrow heeds OMP_NUM_THREADS. pandas, from 3.1, reads on every core unless it is told not to.
    script = (
        f"import pandas; pandas.set_option('mode.max_threads', {threads});"
        f" pandas.read_csv({str(path)!r})"
    )
    ours, theirs = race(
        lambda: measured(threads, "-m", "medbench", "check", spec),
        lambda: measured(threads, "-c", script),
    )
    (output, our_peak), (_, their_peak) = ours.answer, theirs.answer
    whole = f"{N_ROWS:,} rows × {N_FEATURES} predictors" in output
    return Row(
        f"`medbench check` on a 1,000,000×30 CSV{', 2 cores' if threads > 1 else ''}",
        "`pandas.read_csv` alone",
        None,
        ours.seconds,
        theirs.seconds,
        whole and our_peak <= their_peak,
        f"all rows read; peak memory {our_peak} MB against {their_peak} MB",
    )
