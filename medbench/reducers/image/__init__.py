"""Features of image patches."""

from medbench.core.reducer import Reducer

REDUCERS: dict[str, type[Reducer]] = {}
