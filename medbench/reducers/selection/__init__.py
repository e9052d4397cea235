"""Selectors built on information, correlation and neighbours."""

from medbench.core.reducer import Reducer

REDUCERS: dict[str, type[Reducer]] = {}
