"""Kills a run at 20 random moments, resumes it, and compares it with an unbroken one.

python -m benchmarks.checks.crashes
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import command

SPEC = "dataset: [diabetes, colon]\nmodel: [elm, bp, knn]\nrepeats: 50\n"
KILLS = 20


def files(folder: Path) -> dict[Path, bytes]:
    exported = (x for x in folder.rglob("[!.]*.*") if not x.name.startswith("store."))
    return {path.relative_to(folder): path.read_bytes() for path in exported}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        spec, whole, broken = (Path(name, part) for part in ("spec.yaml", "whole", "broken"))
        spec.write_text(SPEC)
        command("run", spec, "--out", whole)
        rng, seen, killed = random.Random(0), [], 0
        while killed < KILLS:
            words = [sys.executable, "-m", "medbench", "run", spec, "--out", broken]
            run = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            time.sleep(rng.uniform(0.3, 4))
            if run.poll() is None:
                os.kill(run.pid, signal.SIGKILL)
                killed += 1
            run.wait()
            seen += files(broken).items()
        command("run", spec, "--out", broken)
        final, predictions = files(broken), Path("predictions.csv")
        same = final[predictions] == files(whole)[predictions]
        halves = sum(content != final[path] for path, content in seen)
        print(f"Equal predictions: {same}. Of {len(seen)} files seen on the way, {halves} differ.")
        sys.exit(not same or halves > 0)


if __name__ == "__main__":
    main()
