"""Cells as numbers, in either decimal mark."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from medbench.core.arrays import Floats
from medbench.data.cells.text_values import half_width
from medbench.data.table import Cells

# The decimal mark of a file in which 1,234 could be either kind of number.
UNDECIDED = "?"


def _pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands} '\u00a0\u202f]\d{{3}})+|\d+)"
    return re.compile(rf"[+\-−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {
    mark: str.maketrans({**dict.fromkeys(other + " '\u00a0\u202f"), mark: ".", "−": "-"})
    for mark, other in (".,", ",.")
}
_FOREIGN = {".": "_", ",": "_.", UNDECIDED: "_.,"}
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


def readings(text: str) -> dict[str, float]:
    """The cell's value under each decimal mark that can explain it."""
    text = half_width(text.strip())
    if _INFINITY.fullmatch(text):
        return dict.fromkeys(_NUMBER, float(text))
    return {
        mark: float(text.translate(_TO_PLAIN[mark]))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }


def any_number(text: str) -> float | None:
    """The cell's value under either mark. 1,234 is read as over a thousand."""
    return next(iter(readings(text).values()), None)


def numbers_among(texts: Iterable[str]) -> list[float]:
    return [value for text in texts if (value := any_number(text)) is not None]


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that more cells can only be read with."""
    votes = {".": 0, ",": 0}
    for text in cells:
        if ("." in text or "," in text) and len(by_mark := readings(text)) == 1:
            votes[next(iter(by_mark))] += 1
            if abs(votes["."] - votes[","]) >= 500:
                break
    return UNDECIDED if votes["."] == votes[","] else max(votes, key=votes.__getitem__)


def number(text: str, mark: str) -> float | None:
    by_mark = readings(text)
    if mark != UNDECIDED:
        return by_mark.get(mark)
    values = set(by_mark.values())
    return values.pop() if len(values) == 1 else None


def plain_numbers(texts: list[str], mark: str, missing: frozenset[str]) -> Floats | None:
    """The numbers by Python's parser, which is the fastest; None wherever that could misread."""
    joined = "\0".join(texts)
    if any(character in joined for character in _FOREIGN[mark]):
        return None
    plain = joined.replace(",", ".").split("\0") if mark == "," and texts else texts
    with suppress(ValueError):
        return np.array(plain, dtype=np.float64)
    with suppress(ValueError):
        return np.array([np.nan if x.strip() in missing else x for x in plain], dtype=np.float64)
    return None


def as_numbers(cells: Cells, mark: str, missing: frozenset[str]) -> Floats | None:
    """The cells as numbers, with NaN where missing; None if another cell is not a number."""
    if cells.dtype.kind != "O":
        return cells.astype(np.float64, copy=False)
    if len(cells) > 1000 and as_numbers(cells[:100], mark, missing) is None:
        return None
    texts: list[str] = cells.tolist()
    if (plain := plain_numbers(texts, mark, missing)) is not None:
        return plain
    values: dict[str, float | None] = {}
    for text in dict.fromkeys(texts):
        values[text] = np.nan if text.strip() in missing else number(text, mark)
        if values[text] is None:
            return None
    return np.array([values[text] for text in texts])
