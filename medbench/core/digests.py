"""A short hash of any content."""

import hashlib
import json
from typing import Any

import numpy as np


def digest(*parts: Any) -> str:
    """Hashes arrays, records, and anything that JSON holds."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype.str}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).view(np.uint8).data)
        else:
            text = part if isinstance(part, str) else json.dumps(part, default=vars)
            state.update(text.encode() + b"\0")
    return state.hexdigest()[:32]
