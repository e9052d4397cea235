"""A command's output tables, as DataFrames."""

from pathlib import Path
from typing import TYPE_CHECKING

from medbench.report.sheet import Sheet

if TYPE_CHECKING:
    from pandas import DataFrame


class Tables:
    """Tables, each an attribute and an item. pandas loads only when one is asked for."""

    def __init__(self, folder: Path, sheets: dict[str, Sheet]) -> None:
        self.folder, self._sheets = folder, sheets

    def __getattr__(self, table: str) -> "DataFrame":
        # Through `vars`, since copying or unpickling asks for attributes before any is set.
        if table not in vars(self).get("_sheets", ()):
            raise AttributeError(f"These results have no table '{table}'.")
        return vars(self).setdefault(table, self._sheets[table].frame())

    def __getitem__(self, table: str) -> "DataFrame":
        return getattr(self, table)

    def __dir__(self) -> list[str]:
        return [x for x in {*vars(self), *self._sheets} if not x.startswith("_")]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self.folder}: {', '.join(self._sheets)}>"
