"""The request that a reader gets, and the errors for one that it cannot meet."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from importlib import import_module
from typing import IO, Any, NamedTuple

from medbench.core.errors import DataError, listing, suggestion
from medbench.core.findings import Finding, StopError
from medbench.core.names import matching
from medbench.data.limits import Limits
from medbench.data.source import File
from medbench.data.table import Table

UNKNOWN_CODE_PAGE = "Its text is in an unknown code page. Add `encoding`, such as cp1252 or cp1251."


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

    def with_header(self, line: int, **changes: Any) -> "Request":
        return self._replace(file=replace(self.file, header=line), **changes)


Reader = Callable[[IO[bytes], Request], Table]


def reading_stop(origin: str, code: str, cause: str, advice: str, **fix: Any) -> StopError:
    """A stop at a file that needs the keys in `fix` to be read rightly."""
    return StopError(origin, [Finding(code, f"{cause} {advice}", "stop", fix, cause)])


def samples_are_columns(origin: str, cause: str) -> StopError:
    return reading_stop(origin, "transposed", cause, "Add `transpose: true`.", transpose=True)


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
