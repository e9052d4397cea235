"""Refuses work that would not fit in memory, before anything is allocated."""

from medbench.core.errors import FitError

# Fixed, so that a spec works or fails alike on every machine.
_MAX_GIB = 4
_NUMBERS_A_GIB = 2**30 // 8


def fits_in_memory(numbers: int) -> bool:
    return numbers <= _MAX_GIB * _NUMBERS_A_GIB


def check_memory(numbers: int, what: str, remedy: str) -> None:
    """Refuses work that holds too many float64 `numbers` at once, temporaries included."""
    if not fits_in_memory(numbers):
        raise FitError(
            f"{what} needs too much memory: about {numbers // _NUMBERS_A_GIB + 1:,} GiB, and the"
            f" limit is {_MAX_GIB}. {remedy}"
        )
