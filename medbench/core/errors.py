"""Errors whose message is meant for the user, and is shown without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class MedbenchError(ValueError):
    """An error that the user can put right."""


class SpecError(MedbenchError):
    """An error in the spec."""


class DataError(MedbenchError):
    """An error in a data file, which cannot be read as the spec describes it."""


class UnavailableError(MedbenchError):
    """A failure to fetch a catalogue dataset."""


class FitError(MedbenchError):
    """A method's failure on the rows that it was given."""


class RunError(MedbenchError):
    """A failure of the machine that cut a run short. The finished tasks are kept."""


def listing(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The nearest valid name, or the choices when none is near."""
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(name.casefold()[:200], by_folded, n=1)
    if nearest:
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from: {listing(list(by_folded.values()), 25)}." if by_folded else ""
