"""The software and hardware that a run's figures came from."""

import os
import platform
from importlib.metadata import version
from pathlib import Path

from medbench.engine.keys import code_version
from medbench.records.run import Environment


def _processor() -> str:
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor() or platform.machine()


def environment() -> Environment:
    packages = {name: version(name) for name in ("medbench", "numpy", "scipy", "joblib")}
    return Environment(
        versions={"python": platform.python_version(), **packages},
        code=code_version(),
        hardware={"processor": _processor(), "cores": os.cpu_count(), "system": platform.system()},
    )
