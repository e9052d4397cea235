"""Tells a real category from numbers or dates that could not be read."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.cells.numbers import UNDECIDED, number, numbers_among, readings
from medbench.data.cells.text_values import as_text
from medbench.data.cells.units import at_limit, folded_unit, quantity
from medbench.data.remedies import Remedy, drop_or_keep, dropping, stop
from medbench.data.table import Cells, Table

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"""(?: \d{{4}}[-/.年]\s?\d\d?[-/.月]\s?\d\d?日? | \d\d?[-/.]\s?\d\d?[-/.]\s?(?:\d{{4}}|\d\d)
        | (?:19|20)\d\d[-/]\d\d | \d\d?(?:st|nd|rd|th)?[-/ .]*{_MONTH}[-/ ,]*\d{{2,4}}
        | {_MONTH}[-/ ]*(?:\d\d?(?:st|nd|rd|th)?[-/ ,]+)?\d{{2,4}} )
        (?:[T ,]+\d\d?:\d\d.*)? | \d\d?:\d\d(?::\d\d)?(?:\s?[ap]m)?""",
    re.VERBOSE | re.IGNORECASE,
)
_MEASUREMENT = re.compile(r"[<>≤≥~=$€£¥( ]*[+-]?\d[\d.,]*\s*(?:[^\d\s.,+-].{0,11})?")
_CENSORING = ("<", ">", "≤", "≥")
_CODE = re.compile(r"[A-Za-z]{1,2}\d[\w.]*|\d+[A-Fa-f]\d*")
# A record's number, such as 24B100007 or 1234/21, and two readings, such as 124/69.
_SERIAL = re.compile(r"(?=.*\d{4})\d+[A-Za-z/_]+\d[\w/-]*|\d{5,}[A-Z]")
_PAIR = re.compile(r"\d[\d.,]*\s*[/\\x×']\s*\d[\d.,]*\D*")
# Two digits, as in 07, are how days and ages are often typed.
_PADDED = re.compile(r"\0 *(0\d\d[\d.]*) *(?=\0)")
# A column of up to this many whole numbers, such as stages, reads well as a category.
_FEW = 10
# The most odd cells that a line of the spec is made to list, and the largest share of a column
# that it blanks, other than in words for "not known".
_MAX_SPELLINGS, _MAX_BLANKED = 60, 0.2
# Codes have at most this many levels, and a word must be in this many rows to be one of them.
_MAX_LEVELS, _MIN_LEVEL = 40, 3
# More words than this after numbers are no units, but text: 12 High Street, or 174 Breast.
_MAX_UNITS = 6
UNKNOWN = re.compile(
    r"(?i)[\W_]+|#.*|x+|n\.?[/ ]?[adkr]\.?|unk\w*\.?|miss\w*|refused|declined|pending|invalid|error"
    r"|(?:not|no|do not|don.?t)[ _-]\w[\w ]*|unbekannt|k\.a\.|未知|未测|不详|không rõ"
)
_BEST_CORRECT = "Best correct those cells."
# The code of a stop at measurements that no line of a spec can save.
UNREADABLE = "unreadable"


def diagnose(levels: Sequence[str]) -> Literal["dates", "numbers"] | None:
    """What a column that is not all numbers seems meant to be, if not a category."""
    if 2 * sum(bool(_DATE.fullmatch(level)) for level in levels) > len(levels):
        return "dates"
    plain = numbers_among(levels)
    measured = sum(bool(_MEASUREMENT.fullmatch(x) or readings(x) or quantity(x)) for x in levels)
    censored = any(level.startswith(_CENSORING) for level in levels)
    if len(plain) == len(levels):
        return "numbers"
    are_serial = 2 * sum(bool(_SERIAL.fullmatch(level)) for level in levels) > len(levels)
    if are_serial or (2 * len(plain) < len(levels) and len(_units(levels)) > _MAX_UNITS):
        return None
    if 2 * measured >= len(levels) and (
        measured > _FEW or any(value % 1 for value in plain) or (censored and len(plain) > 1)
    ):
        return "numbers"
    return None


def _units(texts: Sequence[str]) -> dict[str, str]:
    """The first text with each unit. A unit's digits do not count, as in 5 ft 10."""
    found = ((x.unit, text) for text in reversed(texts) if (x := quantity(text)) and x.unit)
    return {folded_unit(re.sub(r"\d", "", unit)): text for unit, text in found}


def date_problem(name: str, example: str) -> Finding:
    return stop(
        "dates",
        f"Column '{name}' holds dates.",
        *drop_or_keep(name, "to use it as it is"),
        detail=f"One is '{example}'. To use them, turn them into a number such as age or days.",
    )


def number_problem(table: Table, name: str, missing: frozenset[str]) -> Finding:
    counts = Counter(text for text in as_text(table[name]) if text.strip() not in missing)
    unread = [text for text in counts if number(text, table.decimal) is None]
    found = _quoted(table, name, unread)
    drop = dropping(name)
    as_gaps = Remedy({"missing": {name: tuple(x.strip() for x in unread)}}, "to read them as gaps")
    meant = [text for text in unread if not UNKNOWN.fullmatch(text.strip())]
    n_meant = sum(counts[text] for text in meant)
    few = len(unread) <= _MAX_SPELLINGS and n_meant <= _MAX_BLANKED * counts.total()
    remedies = [as_gaps, drop] if few and len(unread) < len(counts) else [drop]
    if all(readings(text) for text in unread):
        cause = f"Column '{name}' has {found}, where the decimal mark is unclear."
        remedies.insert(0, _either_mark(name))
        if table.decimal == UNDECIDED and all(len(readings(text)) > 1 for text in unread):
            remedies = [
                Remedy({"decimal": ","}, "if 1,234 is a little over one"),
                Remedy({"decimal": "."}, "if 1,234 is over a thousand"),
            ]
        return stop("numbers", cause, *remedies)
    cause = f"Column '{name}' looks numeric but has {found}."
    as_codes = Remedy({"categorical": (name,)}, "if its values are codes (in training)")
    if bounds := [text for text in unread if at_limit(text) != text]:
        # Read as gaps, a column's most extreme values would be imputed as typical ones.
        cause = f"Column '{name}' has {_quoted(table, name, bounds)}, past a limit of detection."
        as_limits = Remedy({"detection_limits": (name,)}, "to read each as its limit")
        return stop("numbers", cause, as_limits, drop, as_codes)
    detail = _BEST_CORRECT
    n_pairs = sum(bool(_PAIR.fullmatch(text.strip())) for text in counts)
    if 2 * n_pairs > len(counts):
        cause = f"Column '{name}' has two numbers in a cell: {found}."
        detail = "Best split it into two columns."
    elif 1 < len(units := _units(unread)) <= _MAX_UNITS:
        cause = f"Column '{name}' seems to mix units, as in {_quoted(table, name, units.values())}."
        detail = "Best convert them to one."
    # A word that many rows share, among few whole numbers, is one more level.
    are_levels = len(counts) <= _MAX_LEVELS and not any(x % 1 for x in numbers_among(counts))
    is_common = any(
        counts[text] >= max(_MIN_LEVEL, counts.total() / len(counts) / 4) for text in meant
    )
    # Beside decimal commas, the codes that have a point are unread too.
    are_codes = all(_CODE.fullmatch(text.strip()) or readings(text) for text in unread)
    if (are_levels and is_common) or are_codes:
        return stop("codes", cause, as_codes, *remedies, detail=detail)
    is_measured = 2 * (n_pairs + sum(bool(quantity(text)) for text in counts)) > len(counts)
    code = UNREADABLE if is_measured and remedies == [drop] else "numbers"
    return stop(code, cause, *remedies, as_codes, detail=detail)


def mark_problem(table: Table, name: str, values: Floats) -> Finding | None:
    """2,345 among numbers such as 2.351 is a slip of the decimal mark, and not thousands."""
    cells = table[name]
    if cells.dtype.kind != "O" or not (large := np.abs(values) >= 1000).any():
        return None
    plain = np.abs(values[~large & (values == values)])
    odd = np.abs(values[large])
    if not len(plain) or np.median(odd) < 10 * plain.max():
        return None
    slips = [text for text in dict.fromkeys(cells[large]) if len(set(readings(text).values())) > 1]
    if not slips or not plain.min() / 2 <= np.median(odd) / 1000 <= 2 * plain.max():
        return None
    found = _quoted(table, name, slips)
    return stop(
        "numbers",
        f"Column '{name}' mixes two decimal marks.",
        _either_mark(name),
        Remedy({"keep": (name,)}, "if they are thousands"),
        detail=f"It has {found}, which as thousands would lie far from the others.",
    )


def zeros_problem(name: str, cells: Cells) -> Finding | None:
    """Two cells, such as 0117 and 117, that differ by leading zeros alone may be two codes."""
    texts: list[str] = cells.tolist() if cells.dtype.hasobject else []
    padded = {text.lstrip("0"): text for text in _PADDED.findall("\0".join(["", *texts, ""]))}
    for text in map(str.strip, dict.fromkeys(texts)) if padded else ():
        if (bare := text.lstrip("0")) and padded.get(bare, text) != text:
            return stop(
                "codes",
                f"Column '{name}' has both '{padded[bare]}' and '{text}'.",
                Remedy({"categorical": (name,)}, "if they are different codes"),
                Remedy({"numeric": (name,)}, "if they are the same number"),
            )
    return None


def size_problem(table: Table, name: str, rows: Ints) -> Finding:
    spellings = tuple(dict.fromkeys(as_text(table[name][rows])))[:20]
    cause = f"Column '{name}' has an infinity or a value past 1e100 ({table.where(rows)})."
    as_gaps = Remedy({"missing": {name: spellings}}, "to read them as gaps")
    return stop("numbers", cause, as_gaps, dropping(name), detail=_BEST_CORRECT)


def _either_mark(name: str) -> Remedy:
    return Remedy({"mixed_decimals": (name,)}, "if both marks make fractions")


def _quoted(table: Table, name: str, odd: Collection[str]) -> str:
    """The first few odd texts of a column, and where they all are."""
    wanted, shown = set(odd), [f"'{text[:40]}'" for text in odd]
    rows = np.flatnonzero([text in wanted for text in as_text(table[name])])
    return f"{listing(shown, 4)} ({table.where(rows)})"
