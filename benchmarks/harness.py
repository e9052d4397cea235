"""Times medbench and a peer on the same work, one thread each."""

import compileall
import io
import os
import pickle
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peers.timing import Timed, timed

ROOT = Path(__file__).resolve().parents[1]
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
# For `run` against a peer that writes no report and computes no importance.
BARE = ("--no-report", "--no-importance")


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    # The least ratio of the peer's time to ours; with no peer, the most seconds. It is None
    # for work that is down to BLAS, to NumPy's cost for each call or to Arrow's parse.
    target: float | None
    ours: float
    theirs: float | None
    # Whether the answers passed their check, and what was compared.
    agrees: bool
    check: str


def race(ours: Callable[[], Any], theirs: Callable[[], Any]) -> tuple[Timed, Timed]:
    """For a peer that lives in this environment."""
    return timed(ours), timed(theirs)


def fastest(ways: Mapping[str, Callable[[], Any]]) -> tuple[str, Timed]:
    """The peer's best way of doing the work, with its name."""
    return min(((name, timed(way)) for name, way in ways.items()), key=lambda x: x[1].seconds)


def release(commit: str) -> Path:
    """A folder that holds the package as it was at that commit."""
    folder = ROOT / ".peers" / f"medbench-{commit}"
    if not (folder / "medbench").is_dir():
        archive = subprocess.check_output(["git", "archive", commit, "medbench"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    compile_package(folder)
    return folder


def compile_package(folder: Path) -> None:
    """Compiles medbench, as pip has the peers. Python may be set never to keep its bytecode."""
    compileall.compile_dir(folder / "medbench", quiet=1)


def command(*words: object) -> str:
    """Run `medbench` as a user would, and give what it printed."""
    return subprocess.check_output([sys.executable, "-m", "medbench", *map(str, words)], text=True)


def peer_python(name: str, *requirements: str, conda: bool = False) -> Path:
    """The interpreter of a peer's own environment, which is made on first use."""
    folder = ROOT / ".peers" / name
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists() or ready.read_text() != repr(requirements):
        shutil.rmtree(folder, ignore_errors=True)
        if conda:
            create = ["micromamba", "create", "-qy", "-p", str(folder), "-c", "conda-forge"]
            subprocess.run([*create, *requirements], check=True, capture_output=True)
        else:
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            install = [str(python), "-m", "pip", "install", "-q", *requirements]
            subprocess.run(install, check=True, capture_output=True)
        ready.write_text(repr(requirements))
    return python


def ask_peer(python: Path, script: str, function: str, **arguments: Any) -> Timed:
    """Call a function of benchmarks/peers/SCRIPT.py there. It returns a `Timed` of plain data."""
    done = subprocess.run(
        [python, "-m", "benchmarks.peers.timing", script, function],
        input=pickle.dumps({key: _portable(value) for key, value in arguments.items()}),
        stdout=subprocess.PIPE,
        env=os.environ | ONE_THREAD,
        cwd=ROOT,
        check=True,
    )
    return Timed(*pickle.loads(done.stdout))


def _portable(value: Any) -> Any:
    # NumPy's pickles do not load in its older versions.
    if hasattr(value, "tobytes") and hasattr(value, "shape"):
        return {"array": value.tobytes(), "dtype": value.dtype.str, "shape": value.shape}
    return value
