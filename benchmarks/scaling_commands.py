"""Processor time and peak memory of each command, start-up included, on a generated table."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.patients import patients

SPEC = """
dataset:
  {path: train.csv, label: outcome, positive: ill, id: patient, subgroups: [sex, {age: [65]}]}
model: auto
cv: {folds: 5}
"""
# In order: `fit` saves the model that the later ones read.
COMMANDS = {
    "check": "spec.yaml",
    "run": "spec.yaml --out run --jobs 1",
    "fit": "spec.yaml --out model.medbench",
    "predict": "model.medbench new.csv --out risks.csv",
    "validate": "model.medbench new.csv --out validated",
    "explain": "model.medbench new.csv --out explained",
    "export": "model.medbench --out calculator.html",
}
# A process inherits its parent's peak memory, so a small one stands in between.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measure_commands(rows: int, width: int) -> list[tuple[float, float]]:
    """Seconds and bytes, for each of `COMMANDS`."""
    figures = []
    with TemporaryDirectory() as folder:
        Path(folder, "spec.yaml").write_text(SPEC)
        for seed, name in enumerate(("train.csv", "new.csv")):
            patients(rows, width, seed=seed).to_csv(Path(folder, name), index=False)
        for name, words in COMMANDS.items():
            command = [sys.executable, "-c", METER, sys.executable, "-m", "medbench", name]
            seconds, peak = subprocess.check_output([*command, *words.split()], cwd=folder).split()
            figures.append((float(seconds), float(peak)))
    return figures
