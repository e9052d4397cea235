"""The request that a reader gets, and the errors for one that it cannot meet."""

from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from medbench.core.errors import DataError, listing, suggestion
from medbench.core.findings import Finding, StopError
from medbench.core.names import matching
from medbench.data.limits import Limits
from medbench.data.source import File


class Request(NamedTuple):
    file: File
    # Names that the header is expected to hold.
    hints: Sequence[str] = ()
    transpose: bool = False
    # Patterns, in lower case, of the columns that are wanted as text, and as numbers.
    verbatim: Sequence[str] = ()
    numeric: Sequence[str] = ()
    limits: Limits = Limits()

    @property
    def origin(self) -> str:
        return "The DataFrame" if self.file.path is None else self.file.path.name

    def wants_text(self, name: str) -> bool:
        return _matches(name, self.verbatim)

    def wants_numbers(self, name: str) -> bool:
        return _matches(name, self.numeric) and not self.wants_text(name)

    def check_variable(self, names: Collection[str], tables: Sequence[str]) -> None:
        """Stops unless `variable` is one of the `names`, or there is just one table."""
        wanted = self.file.variable
        if wanted is None and len(tables) > 1:
            raise DataError(f"Add `variable`: one of {listing(tables)}.")
        if wanted is not None and wanted not in names:
            raise DataError(f"It has no variable '{wanted}'. {suggestion(wanted, names)}")

    def stop(self, code: str, cause: str, advice: str, **fix: Any) -> StopError:
        return StopError(self.origin, [Finding(code, f"{cause} {advice}", "stop", fix, cause)])


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return name.casefold() in patterns or any(matching(x, [name]) for x in patterns if "*" in x)


def optional_library(name: str, purpose: str, extra: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise DataError(
            f"{purpose} needs the `{extra}` extra. Run `pip install {name}`, or"
            f' `pip install ".[{extra}]"` in a clone of medbench.'
        ) from None
