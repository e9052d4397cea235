"""The values printed in the papers. They live in printed/, and are only ever compared with."""

import tomllib
from pathlib import Path
from typing import Any


def printed_values(key: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "printed" / f"{key}.toml").read_text("utf-8"))
